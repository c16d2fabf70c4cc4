"""Takes that clients send in pieces. They wait on the disk, where they cost the daemon no memory."""

import hashlib
import tempfile
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO, Any

from csi_sense.calibration.profile import LARGEST_TAKES_BYTES
from csi_sense.errors import CsiSenseError, explained

MOST_PARCELS = 4


@dataclass
class Parcel:
    file: IO[bytes]
    digest: Any = field(default_factory=hashlib.sha256)


class Parcels:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._waiting: dict[str, Parcel] = {}

    def add(self, name: str, piece: bytes) -> None:
        try:
            with explained(f"cannot keep the takes in {self._folder}"):
                self._append(name, piece)
        except CsiSenseError:
            self._drop(name)
            raise

    def _append(self, name: str, piece: bytes) -> None:
        if name not in self._waiting:
            if len(self._waiting) == MOST_PARCELS:
                self._drop(next(iter(self._waiting)))
            self._waiting[name] = Parcel(tempfile.TemporaryFile(buffering=0, dir=self._folder))  # noqa: SIM115
        parcel = self._waiting[name]
        if parcel.file.tell() > LARGEST_TAKES_BYTES:
            raise CsiSenseError(f"a profile holds {LARGEST_TAKES_BYTES >> 20} MB at most; name fewer labels")
        parcel.digest.update(piece)
        # Unbuffered, a write to a disk that is nearly full stops short without an error.
        while piece := piece[parcel.file.write(piece) :]:
            pass

    def _drop(self, name: str) -> None:
        if parcel := self._waiting.pop(name, None):
            parcel.file.close()

    def take(self, name: str) -> Parcel:
        """The caller closes its file."""
        if name not in self._waiting:
            raise CsiSenseError("the takes did not reach the daemon; it may have restarted")
        return self._waiting.pop(name)
