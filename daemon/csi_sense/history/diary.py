"""Turns one room's decisions into episodes and a trace. It does no I/O and reads no clock."""

import math
from collections import deque
from collections.abc import Callable

from msgspec.structs import replace

from csi_sense.history.entries import MINUTE_S, Entry, Minute
from csi_sense.ipc.history import SENSED, Episode, Kind
from csi_sense.pipeline.decisions import UNKNOWN, Decision
from csi_sense.pipeline.health import LinkHealth, PipelineHealth
from csi_sense.pipeline.reasons import Reason

JUMP_S = 30.0
"""Decisions further apart are on different clocks, and no episode spans them."""
RECENT_S = 600.0
MOST_RECENT = 200
MOST_UNSAVED = 5000


class Diary:
    def __init__(self, room: str, checkup: Callable[[], PipelineHealth]) -> None:
        self.last_trigger: Episode | None = None
        self._room, self._checkup = room, checkup
        self._ongoing: dict[Kind, Episode] = {}
        self._ended: deque[Episode] = deque(maxlen=MOST_RECENT)
        self._unsaved: deque[Entry] = deque(maxlen=MOST_UNSAVED)
        self._minute: Minute | None = None
        self._time = -math.inf

    def note(self, decision: Decision, threshold: float) -> None:
        time, strength = decision.time, decision.strength
        if strength is None:
            self.note_blind(time, decision.reason)
            return
        self._advance(time, strength)
        self._end(Kind.SIGNAL, time)
        if (named := self._ongoing.get(Kind.ACTIVITY)) and named.label != decision.activity:
            self._end(Kind.ACTIVITY, time)
        self._follow(Kind.MOTION, bool(decision.motion), decision, threshold)
        self._follow(Kind.PRESENCE, bool(decision.presence), decision, threshold)
        self._follow(Kind.ACTIVITY, decision.activity != UNKNOWN, decision, threshold)

    def note_blind(self, time: float, reason: Reason) -> None:
        last_seen = self._advance(time, None)
        if Kind.SIGNAL not in self._ongoing:
            self._end_all()
            self._ongoing[Kind.SIGNAL] = Episode(last_seen, self._room, Kind.SIGNAL, last_seen, reason.value)
        lost = self._ongoing[Kind.SIGNAL]
        _extend(lost, time, reason)
        causes = lost.reasons_s.keys() - {Reason.WARMING_UP}
        lost.reason = max(causes, key=lost.reasons_s.__getitem__, default=lost.reason)

    def add(self, episode: Episode) -> None:
        """One that is over."""
        self._ended.append(episode)
        self._unsaved.append(episode)

    def unsaved(self) -> list[Entry]:
        """What is new since the last call, with copies of what goes on."""
        entries = [*self._unsaved, *self.ongoing()]
        self._unsaved.clear()
        if minute := self._minute:
            minute.packet_rate = min(minute.packet_rate, round(self._checkup().packet_rate))
            entries.append(replace(minute))
        return entries

    def ongoing(self) -> list[Episode]:
        return [replace(each, reasons_s=dict(each.reasons_s)) for each in self._ongoing.values()]

    def ended_lately(self) -> list[Episode]:
        return [each for each in self._ended if each.end > self._time - RECENT_S]

    def _advance(self, time: float, strength: float | None) -> float:
        """Returns the time up to which the room was known before."""
        if abs(time - self._time) > JUMP_S:
            self._end_all()
            self._time = time
        before, self._time = min(self._time, time), time
        minute, start = self._minute, int(time // MINUTE_S) * MINUTE_S
        # A decision that comes a little late must not wipe the minute before.
        if minute is None or start > minute.start or time < minute.start - JUMP_S:
            if minute:
                self._unsaved.append(minute)
            minute = self._minute = Minute(start, self._room, 0, None, round(self._checkup().packet_rate))
        minute.covered_s = max(minute.covered_s, math.ceil(time - minute.start))
        if strength is not None:
            minute.movement = max(minute.movement or 0, strength)
        return before

    def _follow(self, kind: Kind, on: bool, decision: Decision, threshold: float) -> None:
        if not on:
            self._end(kind, decision.time)
            return
        episode = self._ongoing.get(kind) or self._begin(kind, decision, threshold)
        episode.strength = max(episode.strength or 0, decision.strength or 0)
        if kind is Kind.PRESENCE:
            _extend(episode, decision.time, decision.reason)
        else:
            episode.end = max(episode.end, decision.time)

    def _begin(self, kind: Kind, decision: Decision, threshold: float) -> Episode:
        episode = Episode(decision.time, self._room, kind, decision.time, decision.reason.value)
        if kind is Kind.ACTIVITY:
            episode.label = decision.activity
        else:
            links = self._checkup().links
            episode.links = {_name(link): link.movement for link in links if link.movement is not None}
            episode.threshold = round(threshold, 3)
        if kind is Kind.MOTION:
            self.last_trigger = episode
        self._ongoing[kind] = episode
        return episode

    def _end(self, kind: Kind, time: float | None = None) -> None:
        if episode := self._ongoing.pop(kind, None):
            episode.end = episode.end if time is None else max(time, episode.start)
            self.add(episode)

    def _end_all(self) -> None:
        for kind in SENSED:
            self._end(kind)


def _extend(episode: Episode, time: float, reason: Reason) -> None:
    if time > episode.end:
        so_far = episode.reasons_s.get(reason.value, 0)
        episode.reasons_s[reason.value] = round(so_far + time - episode.end, 2)
        episode.end = time


def _name(link: LinkHealth) -> str:
    """With only the end of the address, since a router's whole one can locate the home."""
    sender = f"..{link.link.sender[-5:]}" if link.link else ""
    return "/".join(filter(None, (link.receiver, sender)))
