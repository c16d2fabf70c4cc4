"""The profile file: a zip of the raw takes, and a cache of the classes fitted to them.

profile.json              version, labels, and the report of the fit
takes/<label>/<n>.pcap    the followed link's packets
classes/<name>.npy        valid only for the model and release named in `fitted_with`
"""

from __future__ import annotations

import io
import json
import re
import zipfile
import zlib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray

from csi_sense.calibration.progress import MOST_LABELS
from csi_sense.capture.files import read_stream
from csi_sense.capture.frames import Frames, SignalClock
from csi_sense.capture.tally import Tally
from csi_sense.capture.writer import pcap_pieces
from csi_sense.errors import CsiSenseError, explained
from csi_sense.names import parse_label

VERSION = 1
LARGEST_MANIFEST_BYTES = 2**20
LARGEST_CLASSES_BYTES = 2**26
LARGEST_TAKES_BYTES = 2**29
NPY_HEADER = re.compile(
    rb"\x93NUMPY\x01\x00..\{'descr': '(?P<type>[<|][biufU]\d+)', "
    rb"'fortran_order': (?:False|(?P<fortran>True)), 'shape': \((?P<shape>[\d, ]*)\), \} *\n",
    re.DOTALL,
)

Take = Sequence[Frames]
Takes = Mapping[str, Sequence[Take]]
Arrays = Mapping[str, NDArray[Any]]


class DamagedProfileError(CsiSenseError):
    """The file is not a whole profile."""


@dataclass(frozen=True)
class Manifest:
    """The default is a profile with nothing in it."""

    seconds: dict[str, list[float]] = field(default_factory=dict)
    """By label, the signal in each take."""
    fitted_with: str = ""
    report: dict[str, Any] | None = None

    @property
    def labels(self) -> list[str]:
        return list(self.seconds)


def signal_seconds(take: Take) -> float:
    clock = SignalClock()
    for frames in take:
        clock.advance(frames)
    return clock.seconds


def write_profile(
    file: BinaryIO, takes: Takes, classes: Arrays, fitted_with: str = "", report: dict[str, Any] | None = None
) -> None:
    seconds = {label: [round(signal_seconds(take), 2) for take in group] for label, group in takes.items()}
    manifest = {"version": VERSION, **asdict(Manifest(seconds, fitted_with, report))}
    with zipfile.ZipFile(file, "w") as archive:
        archive.writestr("profile.json", json.dumps(manifest, indent=1))
        for name, array in classes.items():
            with archive.open(f"classes/{name}.npy", "w") as member:
                np.save(member, array, allow_pickle=False)
        for label, group in takes.items():
            for number, take in enumerate(group):
                with archive.open(f"takes/{label}/{number}.pcap", "w") as member:
                    member.writelines(pcap_pieces(take))


class ProfileReader:
    def __init__(self, archive: zipfile.ZipFile) -> None:
        self._archive = archive
        (member,) = self._members("profile.json", LARGEST_MANIFEST_BYTES)
        stored = json.loads(archive.read(member))
        if stored["version"] > VERSION:
            raise CsiSenseError(
                f"{archive.filename} was made by a newer release of csi-sense and is left untouched; "
                "upgrade, or move the file away"
            )
        seconds = {label: [float(take) for take in takes] for label, takes in stored["seconds"].items()}
        if len(seconds) > MOST_LABELS or not all(map(_is_label, seconds)):
            raise ValueError("bad labels")
        report = None if stored["report"] is None else {**stored["report"]}
        if report is not None:
            report["lines"] = [str(line) for line in report["lines"]]
        # Raises for a number that JSON cannot carry, such as 1e999.
        json.dumps([seconds, report], allow_nan=False)
        self.manifest = Manifest(seconds, str(stored["fitted_with"]), report)

    def _members(self, prefix: str, largest_bytes: int) -> list[zipfile.ZipInfo]:
        members = [member for member in self._archive.infolist() if member.filename.startswith(prefix)]
        if sum(member.file_size for member in members) > largest_bytes:
            raise ValueError(f"{prefix} is too large")
        # Stored as they are, members cannot unpack to more than the file's own size.
        if any(member.compress_type != zipfile.ZIP_STORED for member in members):
            raise ValueError(f"{prefix} was repacked")
        return members

    def classes(self) -> Arrays:
        members = self._members("classes/", LARGEST_CLASSES_BYTES)
        return {
            member.filename.removeprefix("classes/").removesuffix(".npy"): _array(self._archive.read(member))
            for member in members
        }

    def takes(self) -> Takes:
        self._members("takes/", 2 * LARGEST_TAKES_BYTES)  # With their packet headers.
        return {
            label: [self._take(f"takes/{label}/{number}.pcap") for number in range(len(seconds))]
            for label, seconds in self.manifest.seconds.items()
        }

    def _take(self, name: str) -> Take:
        with self._archive.open(name) as member:
            try:
                return list(read_stream(member, Tally()))  # type: ignore[arg-type]
            except CsiSenseError as error:
                raise ValueError(f"{name}: {error}") from error


def _is_label(text: str) -> bool:
    try:
        return parse_label(text) == text
    except CsiSenseError:
        return False


def _array(content: bytes) -> NDArray[Any]:
    """Unlike `np.load`, this evaluates no header, and allocates nothing on a header's word."""
    if not (header := NPY_HEADER.match(content)):
        raise ValueError("bad array")
    shape = [int(length) for length in header["shape"].replace(b",", b" ").split()]
    array = np.frombuffer(bytearray(content[header.end() :]), header["type"].decode())
    if array.dtype.kind == "f" and not np.isfinite(array).all():
        raise ValueError("bad numbers")
    return array.reshape(shape, order="F" if header["fortran"] else "C")


def pack_takes(takes: Takes) -> bytes:
    """Takes travel to the daemon as a profile without classes, which `open_profile` reads."""
    file = io.BytesIO()
    write_profile(file, takes, {})
    return file.getvalue()


@contextmanager
def open_profile(path: Path) -> Iterator[ProfileReader]:
    with explained(f"cannot read the profile {path}"):
        file = path.open("rb")
    faults = (zipfile.BadZipFile, zlib.error, OSError, EOFError, RuntimeError, ArithmeticError)
    wrong_contents = (ValueError, LookupError, TypeError, AttributeError)
    try:
        with file, zipfile.ZipFile(file) as archive:
            yield ProfileReader(archive)
    except (*faults, *wrong_contents) as error:
        raise DamagedProfileError(
            f"the profile {path} is damaged ({str(error)[:80]!r}); "
            "go back with `csi-sense calibrate --undo`, or start over with --reset"
        ) from error
