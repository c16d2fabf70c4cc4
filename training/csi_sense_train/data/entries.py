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
        files: list[list[Frames]] = []
        for entry in group:
            if entry.is_whole:
                yield entry, [read_csi(path) for path in paths]
            else:
                files = files or [list(joined(read_csi(path))) for path in paths]
                yield entry, [_span(entry, batches) for batches in files]


def _span(entry: Entry, batches: list[Frames]) -> list[Frames]:
    origin = batches[0].time[0]
    start, end = origin + entry.start_s, origin + (entry.end_s or np.inf)
    parts = [frames[(frames.time >= start) & (frames.time < end)] for frames in batches]
    if not any(parts):
        length_s = batches[-1].time[-1] - origin
        raise CsiSenseError(
            f"{entry.recording} has no frames in the span from {entry.start_s:g} s; it lasts {length_s:.1f} s"
        )
    return [frames for frames in parts if len(frames)]
