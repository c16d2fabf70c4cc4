"""Files that survive a kill or a power cut, shared by the service and the users in its group."""

import fcntl
import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from csi_sense.errors import CsiSenseError

FILE_MODE = 0o660
FOLDER_MODE = 0o770


def _hand_to_folder_owner(path: Path) -> None:
    """What `sudo csi-sense ...` leaves in the service's folder must stay open to the service."""
    if os.geteuid() == 0 and (folder := path.parent.stat()).st_uid != 0:
        os.chown(path, folder.st_uid, folder.st_gid, follow_symlinks=False)


def make_folder(folder: Path) -> None:
    with suppress(FileExistsError):
        folder.mkdir(parents=True)
        _hand_to_folder_owner(folder)
        # A hardened service may not ask for the set-group bit, but its umask already gives this mode.
        if (mode := folder.stat().st_mode) & 0o777 != FOLDER_MODE:
            folder.chmod(mode & stat.S_ISGID | FOLDER_MODE)


@contextmanager
def opened_folder(folder: Path) -> Iterator[int]:
    descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY)
    try:
        yield descriptor
    finally:
        os.close(descriptor)


@contextmanager
def locked(folder: Path, otherwise: str) -> Iterator[None]:
    """Hold a folder against other processes. The kernel lets go when this one dies."""
    with opened_folder(folder) as descriptor:
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise CsiSenseError(otherwise) from None
        yield


@contextmanager
def replacing(path: Path, mode: int = FILE_MODE) -> Iterator[BinaryIO]:
    """A file that takes the place of `path` only once it is whole and on the disk."""
    # One fixed name, so that kills leave one stray file at most, and the next write removes it.
    draft = path.with_name(f".{path.name}.new")
    draft.unlink(missing_ok=True)
    try:
        with open(draft, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
            os.fchmod(file.fileno(), mode)
            _hand_to_folder_owner(draft)
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    except BaseException:
        with suppress(OSError):
            draft.unlink()
        raise
    with opened_folder(path.parent) as descriptor:
        os.fsync(descriptor)
