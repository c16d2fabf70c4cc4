"""The reason and the last movement, slowed down, since Home Assistant stores every change."""

import math
from datetime import UTC, datetime

from csi_sense.pipeline.decisions import Decision
from csi_sense.pipeline.reasons import Reason

REASON, LAST_MOVEMENT = "reason", "last_movement"
EVERY_S = 60.0


class Explanations:
    def __init__(self) -> None:
        self.states = {REASON: Reason.NO_PACKETS.value}
        """By topic. Until something moves, the broker keeps the last movement of the run before."""
        self._switches: tuple[bool | None, bool | None] | None = None
        self._moved: float | None = None
        self._told = dict.fromkeys((REASON, LAST_MOVEMENT), -math.inf)

    def forget_last_movement(self) -> None:
        """Home Assistant shows this payload as unknown."""
        self._moved, self._told[LAST_MOVEMENT] = None, -math.inf
        self.states[LAST_MOVEMENT] = "None"

    def note(self, decision: Decision) -> bool:
        """Whether `states` may have changed."""
        time, switches = decision.time, (decision.motion, decision.presence)
        due = {leaf for leaf, told in self._told.items() if abs(time - told) >= EVERY_S}
        if decision.motion:
            self._moved = time
        news = {}
        if decision.reason != self.states[REASON] and (switches != self._switches or REASON in due):
            news[REASON] = decision.reason.value
        if self._moved is not None and LAST_MOVEMENT in due:
            news[LAST_MOVEMENT] = datetime.fromtimestamp(self._moved, UTC).isoformat(timespec="seconds")
            self._moved = None
        self._switches = switches
        self._told |= dict.fromkeys(news, time)
        self.states |= news
        return bool(news)
