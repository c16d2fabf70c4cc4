"""Joins a room's links: which of their hops belong together, and what their movement adds up to."""

import math
from collections import deque
from collections.abc import Collection, Iterator, Mapping
from typing import NamedTuple

from csi_sense.pipeline.hops import HOP_S
from csi_sense.pipeline.sensor import Evidence
from csi_sense.pipeline.tuning import FUSION, MOTION

Seen = dict[int, Evidence]
"""By the link's place in the room's list. A blind link abstains."""


def sight(evidence: Evidence) -> float:
    """How well a link can tell a body from its own noise, up to 1."""
    return math.pow(min(evidence.spectrum.rate_hz / FUSION.full_sight_hz, 1), FUSION.sight_power)


class Reading(NamedTuple):
    strength: float
    """A link's movement, which is 1 at its threshold."""
    sight: float


def fused_strength(readings: Collection[Reading]) -> float:
    """Links that agree add up as in Stouffer's sum, and one that sees nothing takes nothing away."""
    power = sum(each.sight * each.strength**2 for each in readings)
    agreed = math.sqrt(power / math.hypot(*(each.sight for each in readings)))
    return max(agreed, *(each.strength for each in readings))


class Corroboration:
    """Each link brings its own glitches. They are brief and strike one link, so a start needs more."""

    def __init__(self) -> None:
        self._shown_s: dict[int, float] = {}

    def backs(self, readings: Mapping[int, Reading], threshold: float) -> bool:
        """Whether movement in this hop may start motion. Call it for every hop."""
        self._shown_s = {
            place: self._shown_s.get(place, 0) + HOP_S
            for place, each in readings.items()
            if each.strength > MOTION.goes_on_from * threshold
        }
        *others, strongest = sorted(readings.values())
        if not others or strongest.strength > FUSION.sure_alone * threshold:
            return True
        lasting = max(self._shown_s.values(), default=0) >= FUSION.alone_for_s
        return lasting or fused_strength(others) > threshold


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
