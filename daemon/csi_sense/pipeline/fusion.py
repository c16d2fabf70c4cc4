"""Joins a room's links: which of their hops belong together, and what their movement adds up to."""

import math
from collections import deque
from collections.abc import Iterable, Iterator, Mapping, Sequence

import numpy as np

from csi_sense.capture.frames import Frames
from csi_sense.pipeline.hops import HOP_S, at_hop_ends
from csi_sense.pipeline.sensor import Evidence
from csi_sense.pipeline.tuning import FUSION

Seen = dict[int, Evidence]
"""By the link's place in the room's list. A blind link abstains."""


def sight(evidence: Evidence) -> float:
    """How well a link can tell a body from its own noise, up to 1."""
    return math.pow(min(evidence.spectrum.rate_hz / FUSION.full_sight_hz, 1), FUSION.sight_power)


def fused_movement(links: Sequence[tuple[float, float]]) -> float:
    """From each link's movement and sight. This is Stouffer's sum, which keeps noise at one link's level.

    So a link alone must show a little more than it would in a room of its own, and links that agree less.
    """
    if len(links) == 1:
        return links[0][0]
    power = sum(weight * movement**2 for movement, weight in links)
    return math.sqrt(power / math.hypot(*(weight for _, weight in links)))


class Aligner:
    """Receivers deliver the same hop one after another. A room waits one hop for those that kept up."""

    def __init__(self, links: int) -> None:
        self._pending: list[deque[tuple[float, Evidence | None]]] = [deque(maxlen=8) for _ in range(links)]
        self._latest: dict[int, float] = {}
        """The end of each running link's last hop."""
        self._done = -math.inf

    @property
    def running(self) -> bool:
        return bool(self._latest)

    def stop(self, place: int) -> Iterator[tuple[float, Seen]]:
        """That link's packets have ended, so nobody waits for it."""
        self._latest.pop(place, None)
        return self._complete()

    def add(self, place: int, end: float, evidence: Evidence | None) -> Iterator[tuple[float, Seen]]:
        """The hops that this completes."""
        self._pending[place].append((end, evidence))
        self._latest[place] = end
        if max(self._latest.values()) < self._done:
            self._done = min(self._done, end - HOP_S)  # The clock may have stepped back.
        return self._complete()

    def _complete(self) -> Iterator[tuple[float, Seen]]:
        while ends := [end for hops in self._pending for end, _ in hops if end > self._done]:
            end = min(ends)
            awaited = self._done in self._latest.values()
            if awaited and max(self._latest.values()) <= end:
                return
            self._done = end
            yield end, self._take(end)

    def _take(self, end: float) -> Seen:
        seen: Seen = {}
        for place, hops in enumerate(self._pending):
            while hops and hops[0][0] <= end:
                own_end, evidence = hops.popleft()
                if evidence and end - own_end <= FUSION.stale_after_s:
                    seen[place] = evidence
        return seen


def in_step(recordings: Mapping[str, Iterable[Frames]]) -> Iterator[tuple[str, Frames]]:
    """The frames of receivers that recorded at once, by hops in order of time, as they would come live."""
    streams = {receiver: at_hop_ends(batches) for receiver, batches in recordings.items()}
    heads = {receiver: head for receiver, stream in streams.items() if (head := next(stream, None))}
    while heads:
        receiver = min(heads, key=lambda receiver: np.floor(heads[receiver].time[0] / HOP_S))
        yield receiver, heads[receiver]
        if head := next(streams[receiver], None):
            heads[receiver] = head
        else:
            del heads[receiver]
