"""Feeds a pipeline the recordings of one room's receivers, in the order in which they would come live."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, pairwise

import numpy as np

from csi_sense.capture.frames import Frames
from csi_sense.pipeline.decisions import Decision
from csi_sense.pipeline.hops import HOP_S
from csi_sense.pipeline.settings import FILE_MARK, UNNAMED, LinkChoice
from csi_sense.pipeline.streaming import Pipeline

SAME_CLOCK_WITHIN_S = 600.0
DATES_FROM_S = 1e9
"""Earlier times count from a board's start, and say nothing of another board's."""


def file_links(count: int, sender: int | None = None) -> list[LinkChoice]:
    """A link for each of so many recordings."""
    if count == 1:
        return [LinkChoice(UNNAMED, sender)]
    return [LinkChoice(f"{FILE_MARK}{number + 1}", sender) for number in range(count)]


class Together:
    def __init__(self, recordings: Sequence[Iterable[Frames]]) -> None:
        self._recordings = recordings
        self.shifted: list[int] = []
        """The places of the recordings that had a clock of their own, and were moved to the first's start."""

    def through(self, pipeline: Pipeline) -> Iterator[Decision]:
        """`pipeline` has `file_links`."""
        if len(self._recordings) == 1:
            return chain.from_iterable(map(pipeline.feed, self._recordings[0]))
        return chain.from_iterable(pipeline.feed(frames, receiver) for receiver, frames in self._in_step())

    def _in_step(self) -> Iterator[tuple[str, Frames]]:
        links = file_links(len(self._recordings))
        streams = {links[place].receiver: _at_hop_ends(batches) for place, batches in self._on_one_clock()}
        heads = {receiver: next(stream) for receiver, stream in streams.items()}
        while heads:
            receiver = min(heads, key=lambda receiver: heads[receiver].time[0] // HOP_S)
            yield receiver, heads[receiver]
            if head := next(streams[receiver], None):
                heads[receiver] = head
            else:
                del heads[receiver]

    def _on_one_clock(self) -> Iterator[tuple[int, Iterator[Frames]]]:
        first_start: float | None = None
        for place, recording in enumerate(self._recordings):
            batches = filter(len, recording)
            if (head := next(batches, None)) is None:
                continue
            start = float(head.time[0])
            if first_start is None or _same_clock(start, first_start):
                first_start = start if first_start is None else first_start
                yield place, chain([head], batches)
            else:
                self.shifted.append(place)
                yield place, _shifted(chain([head], batches), first_start - start)


def _same_clock(start: float, other: float) -> bool:
    return min(start, other) >= DATES_FROM_S and abs(start - other) <= SAME_CLOCK_WITHIN_S


def _shifted(batches: Iterable[Frames], by_s: float) -> Iterator[Frames]:
    return (frames.shifted(by_s) for frames in batches)


def _at_hop_ends(batches: Iterable[Frames]) -> Iterator[Frames]:
    """The same frames, in pieces that each lie within one hop."""
    for frames in batches:
        edges = np.flatnonzero(np.diff(frames.time // HOP_S)) + 1
        for first, end in pairwise([0, *edges.tolist(), len(frames)]):
            yield frames[first:end]
