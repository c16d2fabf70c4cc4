"""Presence as a visit: somebody comes in by moving, and is there until the room is as it was."""

import statistics
from collections.abc import Callable
from dataclasses import dataclass, field

from csi_sense.pipeline.empty_room import EmptyRoom, Remembered, alike
from csi_sense.pipeline.fusion import Seen
from csi_sense.pipeline.hops import HOP_S
from csi_sense.pipeline.links import Link
from csi_sense.pipeline.motion import MotionDetector
from csi_sense.pipeline.reasons import Reason
from csi_sense.pipeline.ring import SPAN_S
from csi_sense.pipeline.sensor import Evidence
from csi_sense.pipeline.signs import Listen, Sign, Weight, signs_in
from csi_sense.pipeline.stillness import BandShape, Stillness
from csi_sense.pipeline.tuning import PRESENCE

LISTEN_EVERY_HOPS = round(PRESENCE.listen_every_s / HOP_S)


@dataclass(slots=True)
class _Listener:
    """What one link has heard since the last movement."""

    link: Link
    stillness: Stillness = field(default_factory=Stillness)
    signs: list[Sign] = field(default_factory=list)
    in_doubt: bool = False
    """The band is as it was at a time when somebody may have been there."""
    absent_s: float = 0.0


class PresenceTracker:
    def __init__(self, empty_room: EmptyRoom, as_recorded: Callable[[Link], Link]) -> None:
        """`as_recorded` gives the name under which a link's empty shapes are kept."""
        self.present: bool | None = None
        self.reason = Reason.LISTENING
        self.taught_empty: Callable[[Link], list[BandShape]] = lambda link: []
        self._empty_room, self._as_recorded = empty_room, as_recorded
        self._listeners: dict[int, _Listener] = {}
        self._time = 0.0
        self._since_life_s = self._since_likely_s = self._recognised_s = self._moved_s = 0.0

    def resume(self, seen: Seen, blind_s: float) -> None:
        """With the first evidence after a time without any, in which somebody may have come."""
        brief = blind_s <= PRESENCE.brief_gap_s
        if self.present is False:
            sure = brief and all(map(self._looks_empty, seen.values()))
        else:
            sure = brief or (self.present is True and blind_s <= PRESENCE.lifeless_s)
        if not sure:
            self.present, self._listeners = None, {}
            self._since_life_s = self._since_likely_s = 0
        elif not brief:
            for listener in self._listeners.values():
                listener.stillness = Stillness()

    def _looks_empty(self, seen: Evidence) -> bool:
        known = self._known_on(seen.link)
        return any(each.shape.distance(seen.fingerprint) <= PRESENCE.glance for each in known)

    def _known_on(self, link: Link) -> list[Remembered]:
        taught = [Remembered(link, shape, 0) for shape in self.taught_empty(link)]
        return [*self._empty_room.on(self._as_recorded(link)), *taught]

    def clear(self) -> None:
        """The user says that nobody is there."""
        self.present, self.reason, self._listeners = False, Reason.QUIET, {}

    def update(
        self, time: float, seen: Seen, motion: MotionDetector, recognised: bool, hold_s: float
    ) -> None:
        # The timers run through brief gaps, and wait through longer ones.
        elapsed_s, self._time = time - self._time, time
        elapsed_s = elapsed_s if 0 < elapsed_s <= PRESENCE.brief_gap_s else HOP_S
        self._since_life_s += elapsed_s
        self._since_likely_s += elapsed_s
        self._recognised_s = self._recognised_s + HOP_S if recognised else 0
        if motion.moving:
            self.present, self._listeners = True, {}
            self._moved_s += HOP_S
            self._since_life_s = self._since_likely_s = 0
            return
        # Until then, the tail of the last movement is still in the window.
        if motion.still_s > SPAN_S:
            self._hear(seen)
        if motion.on:
            self.present = True
        elif self.present:
            self._stay_or_leave(hold_s)
        elif self.present is None:
            self._settle(hold_s)

    def _hear(self, seen: Seen) -> None:
        for place in self._listeners.keys() - seen.keys():
            self._listeners[place].absent_s += HOP_S
            if self._listeners[place].absent_s > PRESENCE.brief_gap_s:
                del self._listeners[place]
        for place, evidence in seen.items():
            if place not in self._listeners:
                self._listeners[place] = _Listener(evidence.link)
            listener = self._listeners[place]
            if listener.link != evidence.link:
                listener.link, listener.stillness = evidence.link, Stillness()
            listener.absent_s = 0
            listener.stillness.add(evidence)
            if listener.stillness.hops % LISTEN_EVERY_HOPS == 0:
                self._listen(listener)

    @property
    def _in_doubt(self) -> bool:
        return any(listener.in_doubt for listener in self._listeners.values())

    def _listen(self, listener: _Listener) -> None:
        stillness = listener.stillness
        shape = stillness.shape()
        known = self._known_on(listener.link)
        listen = Listen(
            shape,
            latest_movement=max(list(stillness.movements)[-LISTEN_EVERY_HOPS:]),
            usual_movement=statistics.median(stillness.movements),
            knows_empty=any(self.present or not each.doubtful for each in known),
            same_as=alike(known, shape),
            recognised=self._recognised_s >= PRESENCE.recognised_s,
        )
        listener.signs = signs_in(listen)
        # Whoever was there before would not be in the very same pose after walking about.
        walked = self._moved_s >= PRESENCE.shortest_walk_s
        listener.in_doubt = bool(listen.same_as and listen.same_as.may_be_somebody and not walked)
        for sign in listener.signs:
            if sign.weight >= Weight.LIKELY:
                self._since_likely_s = 0
            if sign.weight is Weight.LIFE:
                self._since_life_s = 0
        if self.present:
            return
        self._moved_s = 0
        if self._came_in_unseen(listen, known):
            self.present = True
        elif stillness.seconds >= PRESENCE.shortest_listen_s:
            self._learn(self._as_recorded(listener.link), listen)

    def _learn(self, link: Link, listen: Listen) -> None:
        """A new shape is furniture only in a room that is clear, and has not lately shown life."""
        lifeless = self.present is False and self._since_likely_s > PRESENCE.longest_listen_s
        # Over a restart, a sitter whose shape is near the empty one must not become part of it.
        unchanged = listen.same_as and (listen.as_when_empty or listen.same_as.doubtful)
        if lifeless or unchanged or not listen.knows_empty:
            self._empty_room.learn(link, listen.shape, PRESENCE.listen_every_s, self.present is None)

    def _came_in_unseen(self, listen: Listen, known: list[Remembered]) -> bool:
        """As over a restart. A rhythm alone may be next door, and a new shape alone a chair."""
        if listen.same_as or all(each.may_be_somebody for each in known):
            return False
        own_rhythm = PRESENCE.over_empty_rhythm * max(each.shape.breath_clarity for each in known)
        return listen.shape.breath_clarity >= max(PRESENCE.arriving_breath_clarity, own_rhythm)

    def _reason_to_wait(self, hold_s: float) -> Reason | None:
        if self._since_life_s > max(hold_s, PRESENCE.lifeless_s):
            return None
        if signs := [sign for listener in self._listeners.values() for sign in listener.signs]:
            return max(signs, key=lambda sign: sign.weight).reason
        return Reason.HOLD if self._since_likely_s <= hold_s else None

    def _stay_or_leave(self, hold_s: float) -> None:
        if reason := self._reason_to_wait(hold_s):
            self.reason = reason
        elif self._in_doubt:
            self.present, self.reason = None, Reason.UNEXPLAINED_RHYTHM
        else:
            self.present, self.reason = False, Reason.QUIET

    def _settle(self, hold_s: float) -> None:
        """Nobody was seen coming in, so no sign makes the room occupied, but each keeps it unknown."""
        reason = self._reason_to_wait(max(hold_s, PRESENCE.longest_listen_s))
        listened_s = max((listener.stillness.seconds for listener in self._listeners.values()), default=0)
        if listened_s < PRESENCE.shortest_listen_s:
            self.reason = Reason.LISTENING
        elif self._in_doubt or reason is Reason.BREATHING:
            self.reason = Reason.UNEXPLAINED_RHYTHM
        elif reason:
            self.reason = Reason.LISTENING if reason is Reason.HOLD else reason
        else:
            self.present, self.reason = False, Reason.QUIET
