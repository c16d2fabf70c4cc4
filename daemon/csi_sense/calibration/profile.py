"""The profile file: a zip of the raw takes, and a cache of what was learnt from them.

profile.json            the manifest: see `contents`
takes/<id>.pcap         one link's packets
seen/<id>.msgpack       a take's windows      } valid only for the model and
taught.msgpack          the fitted classes    } release named in `fitted_with`
"""

from __future__ import annotations

import shutil
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import IO, BinaryIO, Protocol

import msgspec
import numpy as np

from csi_sense.calibration.contents import VERSION, Contents, Manifest, Take
from csi_sense.calibration.examples import SeenTake
from csi_sense.calibration.packing import packed, unpacked
from csi_sense.calibration.progress import MOST_LABELS
from csi_sense.capture.files import read_stream
from csi_sense.capture.frames import Frames
from csi_sense.capture.tally import Tally
from csi_sense.capture.writer import FILE_HEADER
from csi_sense.errors import CsiSenseError, explained
from csi_sense.names import parse_label
from csi_sense.pipeline.model import EMBEDDING_SIZE, Model
from csi_sense.pipeline.taught import Taught

MANIFEST, TAUGHT = "profile.json", "taught.msgpack"
LARGEST_MANIFEST_BYTES = 2**22
LARGEST_CACHE_BYTES = 2**25
LARGEST_TAKES_BYTES = 2**29
PIECE_BYTES = 2**17
FAULTS = (zipfile.BadZipFile, zlib.error, OSError, EOFError, RuntimeError, ArithmeticError)
WRONG_CONTENTS = (msgspec.DecodeError, ValueError, LookupError, TypeError, AttributeError)


class DamagedProfileError(CsiSenseError):
    """The file is not a whole profile."""


class Members(Protocol):
    """Where a profile that is being written gets its takes from."""

    def holding(self, take: Take) -> Iterable[tuple[str, IO[bytes]]]:
        """The name and content of each of that take's members."""


def packets_name(take: Take) -> str:
    return f"takes/{take.id}.pcap"


def seen_name(take: Take) -> str:
    return f"seen/{take.id}.msgpack"


def write_profile(
    file: BinaryIO, manifest: Manifest, taught: Taught | None = None, members: Members | None = None
) -> None:
    with zipfile.ZipFile(file, "w") as archive:
        archive.writestr(MANIFEST, msgspec.json.format(msgspec.json.encode(manifest), indent=1))
        if taught:
            archive.writestr(TAUGHT, packed(taught))
        for take in {take.id: take for take in manifest.contents.takes}.values():
            for name, content in members.holding(take) if members else ():
                with content, archive.open(name, "w") as member:
                    shutil.copyfileobj(content, member, PIECE_BYTES)


class _Version(msgspec.Struct):
    version: int


class _FirstManifest(msgspec.Struct):
    seconds: dict[str, list[float]]
    """By label, the signal in each take."""


class ProfileReader:
    """A profile of version 1 reads as one whose takes have no link yet, and that has not been fitted."""

    def __init__(self, path: Path, archive: zipfile.ZipFile) -> None:
        self.path, self._archive = path, archive
        self._first_names: dict[str, str] = {}
        members = archive.infolist()
        # Stored as they are, members cannot unpack to more than the file's own size.
        if any(member.compress_type != zipfile.ZIP_STORED for member in members):
            raise ValueError("it was repacked")
        if sum(member.file_size for member in members) > 2 * LARGEST_TAKES_BYTES:
            raise ValueError("it is too large")
        text = self._read(MANIFEST, LARGEST_MANIFEST_BYTES)
        version = msgspec.json.decode(text, type=_Version).version
        if version > VERSION:
            raise CsiSenseError(
                f"{path} was made by a newer release of csi-sense and is left untouched; "
                "upgrade, or move the file away"
            )
        self.manifest = msgspec.json.decode(text, type=Manifest) if version == VERSION else self._first(text)
        labels = self.manifest.contents.labels
        if len(labels) > MOST_LABELS or not all(map(_is_label, labels)):
            raise ValueError("bad labels")

    def _first(self, text: bytes) -> Manifest:
        seconds = msgspec.json.decode(text, type=_FirstManifest).seconds
        saved_at = self.path.stat().st_mtime
        takes: list[Take] = []
        for label, lengths in seconds.items():
            for number, length in enumerate(lengths):
                take = Take(
                    f"{len(takes):016x}", label, None, "earlier release", "", 0, saved_at, 0, 0, length
                )
                self._first_names[take.id] = f"takes/{label}/{number}.pcap"
                takes.append(take)
        # In version 1, two labels or more were the only classes.
        contents = Contents(tuple(takes), has_defaults=len(seconds) < 2)
        change = "a change made with an earlier release"
        return Manifest(1, msgspec.convert(msgspec.to_builtins(contents), Contents), change)

    def _read(self, name: str, largest_bytes: int) -> bytes:
        if self._archive.getinfo(name).file_size > largest_bytes:
            raise ValueError(f"{name} is too large")
        return self._archive.read(name)

    def guarded(self) -> AbstractContextManager[None]:
        return _as_damage(self.path)

    def verify(self) -> None:
        """Every member against its checksum."""
        with self.guarded():
            if damaged := self._archive.testzip():
                raise ValueError(f"{damaged} has a wrong checksum")

    def size(self, name: str) -> int:
        with self.guarded():
            return self._archive.getinfo(name).file_size

    def open(self, name: str) -> IO[bytes]:
        with self.guarded():
            return self._archive.open(name)

    def taught(self, model: Model) -> Taught:
        with self.guarded():
            taught: Taught = unpacked(self._read(TAUGHT, LARGEST_CACHE_BYTES), Taught)
            if not set(taught.labels) <= set(self.manifest.contents.labels):
                raise ValueError("its classes are not its labels")
            with np.errstate(all="raise"):
                taught.check(EMBEDDING_SIZE, len(model.classes.defaults))
            return taught

    def seen(self, take: Take, model: Model) -> SeenTake | None:
        with self.guarded():
            seen: SeenTake | None = unpacked(
                self._read(seen_name(take), LARGEST_CACHE_BYTES), SeenTake | None
            )
            if seen:
                seen.check(model)
            return seen

    def frames(self, take: Take) -> Iterator[Frames]:
        with self.guarded(), self._archive.open(self._first_names.get(take.id, packets_name(take))) as member:
            yield from stored_frames(member)


def stored_frames(member: IO[bytes]) -> Iterator[Frames]:
    """Only what we write ourselves is read: a gzip could unpack to any size."""
    if member.read(4) != FILE_HEADER[:4]:
        raise ValueError("a take is not a plain pcap")
    member.seek(0)
    try:
        yield from read_stream(member, Tally(), PIECE_BYTES)  # type: ignore[arg-type]
    except CsiSenseError as error:
        raise ValueError(f"a take: {error}") from error


def _is_label(text: str) -> bool:
    try:
        return parse_label(text) == text
    except CsiSenseError:
        return False


@contextmanager
def _as_damage(path: Path) -> Iterator[None]:
    try:
        yield
    except (*FAULTS, *WRONG_CONTENTS) as error:
        raise DamagedProfileError(
            f"the profile {path} is damaged ({str(error)[:80]!r}); "
            "go back with `csi-sense calibrate --undo`, or start over with --reset"
        ) from error


@contextmanager
def open_profile(path: Path) -> Iterator[ProfileReader]:
    with explained(f"cannot read the profile {path}"):
        file = path.open("rb")
    with file:
        with _as_damage(path):
            reader = ProfileReader(path, zipfile.ZipFile(file))
        try:
            yield reader
        except (zipfile.BadZipFile, EOFError):  # From a member that `open` handed out.
            with _as_damage(path):
                raise
