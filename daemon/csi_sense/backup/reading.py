"""Unpacks a backup into a scratch folder, and checks it there."""

import shutil
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import msgspec

from csi_sense.backup import layout
from csi_sense.backup.layout import CONFIG, HISTORY, MANIFEST, PROFILE, STATE, VERSION, Manifest
from csi_sense.calibration.profile import FAULTS, WRONG_CONTENTS, DamagedProfileError, open_profile
from csi_sense.errors import CsiSenseError, explained
from csi_sense.history.snapshots import check_snapshot
from csi_sense.names import parse_name
from csi_sense.storage import make_folder, replacing

LARGEST_MANIFEST_BYTES = 2**16
MOST_MEMBERS = 4096


class _Version(msgspec.Struct):
    version: int


class Backup:
    def __init__(self, archive: zipfile.ZipFile, with_undo_steps: bool) -> None:
        self._archive = archive
        members = archive.infolist()
        if len(members) > MOST_MEMBERS or archive.getinfo(MANIFEST).file_size > LARGEST_MANIFEST_BYTES:
            raise ValueError("it is too large")
        # Stored side by side, members cannot unpack to more than the file's own size.
        if any(member.compress_type != zipfile.ZIP_STORED for member in members):
            raise ValueError("it was repacked")
        if sum(member.file_size for member in members) > archive.start_dir:
            raise ValueError("its parts overlap")
        text = archive.read(MANIFEST)
        if msgspec.json.decode(text, type=_Version).version > VERSION:
            raise CsiSenseError("it was made by a newer release of csi-sense; upgrade first")
        self.manifest = msgspec.json.decode(text, type=Manifest)
        parse_name(self.manifest.name)
        self.members = [name for name in archive.namelist() if name != MANIFEST]
        for name in [*self.members, *self.manifest.added_to_config_folder]:
            is_state = name.startswith(STATE) and layout.is_state(name.removeprefix(STATE), with_undo_steps)
            if not (is_state or name in (HISTORY, CONFIG) or layout.is_beside_config(name)):
                raise ValueError(f"{name!r} does not belong in it")
        if damaged := archive.testzip():
            raise ValueError(f"{damaged} is damaged")

    def read(self, member: str, largest_bytes: int) -> bytes:
        with self._archive.open(member) as file:
            return file.read(largest_bytes)

    def unpack(self, folder: Path) -> None:
        for name in self.members:
            for parent in reversed(Path(name).parents):
                make_folder(folder / parent)
            with self._archive.open(name) as member, replacing(folder / name) as file:
                shutil.copyfileobj(member, file)


@contextmanager
def open_backup(path: Path, with_undo_steps: bool = False) -> Iterator[Backup]:
    with explained(f"{path}"):
        file = path.open("rb")
    with file:
        with explained(f"{path}"):
            try:
                backup = Backup(zipfile.ZipFile(file), with_undo_steps)
            except (*FAULTS, *WRONG_CONTENTS) as error:
                raise CsiSenseError(f"not a whole backup of csi-sense ({str(error)[:80]})") from error
        yield backup


def check_profile(path: Path) -> None:
    with open_profile(path) as profile:
        profile.verify()


def check_unpacked(folder: Path, members: list[str]) -> None:
    if STATE + "identity" in members and not (folder / STATE / "identity").stat().st_size:
        raise CsiSenseError("its identity is empty")
    if HISTORY in members:
        check_snapshot(folder / HISTORY)
    for name in members:
        if name.startswith(STATE) and name.endswith(f"/{PROFILE}"):
            try:
                check_profile(folder / name)
            except DamagedProfileError as error:
                raise CsiSenseError(f"its {name.removeprefix(STATE)} is damaged") from error
