"""What a data set lists: who did what, in which file and when."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from itertools import groupby
from operator import attrgetter
from pathlib import Path

import numpy as np

from csi_sense.capture.files import read_csi
from csi_sense.capture.frames import Frames, joined
from csi_sense.errors import CsiSenseError


@dataclass(frozen=True)
class Entry:
    paths: tuple[Path, ...]
    """One for each receiver."""
    label: str
    factors: Mapping[str, str] = field(default_factory=dict)
    """Such as room, person and day."""
    start_s: float = 0
    """From the file's first frame."""
    end_s: float | None = None
    source: Path = Path()
    """The manifest or folder that lists it."""

    @property
    def recording(self) -> Path:
        return self.paths[0]

    @property
    def is_whole(self) -> bool:
        return not self.start_s and self.end_s is None


def with_frames(entries: Iterable[Entry]) -> Iterator[tuple[Entry, list[Iterable[Frames]]]]:
    """Each entry with the frames of each of its receivers. A file is read once for all its spans."""
    for paths, group in groupby(entries, attrgetter("paths")):
        files: list[_File] = []
        for entry in group:
            if entry.is_whole:
                yield entry, [read_csi(path) for path in paths]
            else:
                files = files or list(map(_File, paths))
                yield entry, [file.span(entry.start_s, entry.end_s or np.inf) for file in files]


class _File:
    def __init__(self, path: Path) -> None:
        self._path, self._batches = path, list(joined(read_csi(path)))
        origin = self._batches[0].time[0]
        self._seconds = [np.maximum.accumulate(frames.time - origin) for frames in self._batches]

    def span(self, start_s: float, end_s: float) -> list[Frames]:
        parts = [
            frames[slice(*seconds.searchsorted([start_s, end_s]))]
            for frames, seconds in zip(self._batches, self._seconds, strict=True)
        ]
        if not any(parts):
            raise CsiSenseError(
                f"{self._path} has no frames in the span from {start_s:g} s; "
                f"it lasts {self._seconds[-1][-1]:.1f} s"
            )
        return [frames for frames in parts if len(frames)]
