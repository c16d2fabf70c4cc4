"""Cuts the stream into quarter-second hops, so that nothing later sees how it was batched."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import pairwise

import numpy as np

from csi_sense.capture.frames import Frames
from csi_sense.capture.sources import BATCH_S

HOP_S = BATCH_S
SILENCE_S = 5.0
MAX_FRAMES_PER_HOP = 10_000


@dataclass(slots=True)
class Hop:
    end: float
    """Unix seconds, on a whole quarter: the capture process sends its batches just after each."""
    batches: list[Frames] = field(default_factory=list)
    count: int = 0
    """Frames seen; those past MAX_FRAMES_PER_HOP are not kept."""
    is_break: bool = False
    """Not a stretch of time but a marker: the packets stopped, or their clock stepped."""

    def add(self, frames: Frames) -> None:
        if (room := MAX_FRAMES_PER_HOP - self.count) > 0:
            self.batches.append(frames if len(frames) <= room else frames[:room])
        self.count += len(frames)


class HopCutter:
    def __init__(self) -> None:
        self._open: Hop | None = None
        self._last_time = 0.0

    def feed(self, frames: Frames) -> list[Hop]:
        """The hops that these frames complete."""
        if not len(frames):
            return []
        time = frames.time
        steps = time - np.concatenate(([self._last_time], time[:-1]))
        if steps.min() >= -HOP_S and steps.max() <= SILENCE_S:
            return self._extend(frames)
        starts = np.flatnonzero(~((steps >= -HOP_S) & (steps <= SILENCE_S))).tolist()
        done = self._extend(frames[: starts[0]]) if starts[0] else []
        for start, stop in pairwise([*starts, len(frames)]):
            done += self.interrupt() + self._extend(frames[start:stop])
        return done

    def interrupt(self) -> list[Hop]:
        """End the current run of packets; the next frame starts a new one."""
        last, self._open = self._open, None
        return [] if last is None else [last, Hop(self._last_time + SILENCE_S, is_break=True)]

    def _extend(self, frames: Frames) -> list[Hop]:
        hop = self._open or Hop((float(frames.time[0]) // HOP_S + 1) * HOP_S)
        # A packet stamped slightly out of order stays with its neighbours.
        time = np.maximum.accumulate(frames.time)
        done, start = [], 0
        while time[-1] >= hop.end > hop.end - HOP_S:
            stop = int(time.searchsorted(hop.end))
            if stop > start:
                hop.add(frames[start:stop])
            done.append(hop)
            hop, start = Hop(hop.end + HOP_S), stop
        hop.add(frames[start:] if start else frames)
        self._open, self._last_time = hop, float(frames.time[-1])
        return done


def all_hops(batches: Iterable[Frames]) -> Iterator[Hop]:
    """The hops of a whole recording."""
    cutter = HopCutter()
    for frames in batches:
        yield from cutter.feed(frames)
    yield from cutter.interrupt()
