"""Cuts the seconds around a start of motion, or a near miss, from one room's links. It does no I/O."""

from collections import defaultdict, deque
from dataclasses import dataclass, field

from csi_sense.capture.frames import Frames
from csi_sense.history.clips import AFTER_S, BEFORE_S, Merit
from csi_sense.pipeline.decisions import Decision
from csi_sense.pipeline.hops import HOP_S

MOST_HOPS = 256
"""Of a link. Frames run ahead of the decisions only when a capture comes in large batches."""
WEAK_UNDER = 2.0
NEAR_MISS_FROM = 0.5
"""Both in thresholds."""
SHORT_UNDER_S = 2.0


@dataclass
class Footage:
    room: str
    start: float
    """Of the motion or the near miss."""
    merits: list[Merit]
    """The reasons to keep it, the best first."""
    links: dict[int, list[Frames]] = field(default_factory=dict)
    """By the link's place in the room's list."""


class Clipper:
    def __init__(self, room: str) -> None:
        self._room = room
        self._heard: dict[int, deque[Frames]] = defaultdict(lambda: deque(maxlen=MOST_HOPS))
        self._footage: Footage | None = None
        self._before: Decision | None = None
        self._excess: list[float] = []
        """The movement since the start, in thresholds."""

    def hear(self, place: int, frames: Frames) -> None:
        self._heard[place].append(frames)

    def note(self, decision: Decision, threshold: float) -> Footage | None:
        """The footage that this decision completes."""
        excess = (decision.strength or 0) / threshold
        if (merits := self._merits(decision, excess)) is not None:
            self._footage, self._excess = Footage(self._room, decision.time, merits), []
        self._before, done = decision, None
        if self._footage:
            self._excess.append(excess)
            if decision.motion is None or not 0 <= decision.time - self._footage.start < AFTER_S:
                done = self.cut()
        self._drop_before((self._footage.start if self._footage else decision.time) - BEFORE_S)
        return done

    def cut(self) -> Footage | None:
        """The footage under way, as far as it has come."""
        footage, self._footage = self._footage, None
        if footage is None:
            return None
        if Merit.NEAR_MISS not in footage.merits:
            moving_s = HOP_S * sum(excess > 1 for excess in self._excess)
            weak = max(self._excess) < WEAK_UNDER or moving_s < SHORT_UNDER_S
            footage.merits.append(Merit.WEAK if weak else Merit.WALK)
        first, last = footage.start - BEFORE_S, footage.start + AFTER_S
        for place, hops in self._heard.items():
            if within := [frames for frames in hops if first <= frames.time[0] <= last]:
                footage.links[place] = within
        return footage

    def _merits(self, decision: Decision, excess: float) -> list[Merit] | None:
        """Those known at its start, if footage starts here. Motion takes over from a near miss."""
        before, footage = self._before, self._footage
        if decision.motion and not (before and before.motion):
            if footage and Merit.NEAR_MISS not in footage.merits:
                return None
            return [] if before and before.presence else [Merit.FIRST]
        if not footage and not decision.presence and not decision.motion and excess > NEAR_MISS_FROM:
            return [Merit.NEAR_MISS]
        return None

    def _drop_before(self, time: float) -> None:
        for hops in self._heard.values():
            # Frames from before a step back of the clock would never grow old.
            while hops and not time <= hops[0].time[0] <= hops[-1].time[0]:
                hops.popleft()
