"""Saves frames as they come, as a recording with its notes."""

from __future__ import annotations

import itertools
import shutil
import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import BinaryIO

from csi_sense.capture.frames import Frames, SignalClock
from csi_sense.capture.recordings import notes_path, write_notes
from csi_sense.capture.writer import FILE_HEADER, pcap_records
from csi_sense.errors import CsiSenseError, explained

KEPT_FREE_BYTES = 200 * 2**20


class Recorder:
    """Whatever ends the recording, the frames so far stay. Without any, no file is made."""

    def __init__(self, folder: Path, notes: Mapping[str, str], suffix: str = "") -> None:
        """The file is named by the time, and then `suffix`."""
        self.path: Path | None = None
        self.clock = SignalClock()
        self._folder, self._notes = folder, notes
        self._name = time.strftime("%Y%m%d-%H%M%S") + suffix
        self._file: BinaryIO | None = None

    def add(self, frames: Frames) -> None:
        with explained(f"{self._folder}"):
            self._folder.mkdir(parents=True, exist_ok=True)
            if shutil.disk_usage(self._folder).free < KEPT_FREE_BYTES:
                raise CsiSenseError(f"stopped, to leave {KEPT_FREE_BYTES >> 20} MB of the disk free")
            self._file = self._file or self._begin()
            self._file.write(pcap_records(frames))
            self._file.flush()
        self.clock.advance(frames)

    def close(self) -> None:
        if self._file:
            self._file.close()

    def _begin(self) -> BinaryIO:
        names = itertools.chain([self._name], (f"{self._name}-{number}" for number in itertools.count(1)))
        paths = (self._folder / f"{name}.pcap" for name in names)
        path = next(path for path in paths if not (path.exists() or notes_path(path).exists()))
        write_notes(path, self._notes)
        file = path.open("xb")
        file.write(FILE_HEADER)
        self.path = path
        return file


def recorders_for(receivers: Sequence[str], folder: Path, notes: Mapping[str, str]) -> dict[str, Recorder]:
    """Each receiver gets its own file, since two may hear one sender."""
    if len(receivers) == 1:
        return {receivers[0]: Recorder(folder, notes)}
    return {name: Recorder(folder, {**notes, "receiver": name}, f"-{name}") for name in receivers}
