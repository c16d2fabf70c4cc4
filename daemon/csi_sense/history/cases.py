"""What a room's history holds against its settings and for them, and how each case fares under others."""

import math
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field

from csi_sense.errors import CsiSenseError
from csi_sense.history.archive import Archive
from csi_sense.history.clip_files import read_clip
from csi_sense.history.clips import AFTER_S, Clip
from csi_sense.history.review import Stretches
from csi_sense.ipc.history import Episode, Kind
from csi_sense.pipeline import Classes, Decision, Model, Pipeline, Sensing
from csi_sense.pipeline.together import Together, file_links

MOST_REPLAYED = 100
"""Of each kind of case, the newest. The others go by the strength that was measured at the time."""
WALK_FROM = 1.0
WALK_MOVES_FOR_S = 2.0
"""An unmarked trigger is taken for a walk if it has that strength, and lasts this long."""
DROPPED_WITHIN_S = 120.0
"""A miss this soon after the room cleared is the hold's fault."""


class Replayer:
    def __init__(self, model: Model, classes: Classes | None, alias: Callable[[int], int] | None) -> None:
        self._model, self._classes, self._alias = model, classes, alias

    def decisions(self, clip: Clip, sensing: Sensing) -> list[Decision]:
        """None if the clip cannot be read."""
        with suppress(CsiSenseError):
            links = list(read_clip(clip).values())
            pipeline = Pipeline(
                self._model, self._classes, sensing, self._alias, links=file_links(len(links))
            )
            return [each for each in Together(links).through(pipeline) if each.motion is not None]
        return []


@dataclass
class Case:
    start: float
    unreplayed: float
    """A strength that its clips may not show."""
    clips: list[Clip] = field(default_factory=list)
    replayed: float = 0.0
    """The most that they do show."""

    @property
    def strength(self) -> float:
        return max(self.unreplayed, self.replayed)

    def triggers(self, replayer: Replayer, sensing: Sensing) -> bool:
        decisions = (each for clip in self.clips for each in replayer.decisions(clip, sensing))
        return self.unreplayed > sensing.threshold or any(each.motion for each in decisions)


@dataclass
class Cases:
    false: list[Case] = field(default_factory=list)
    missed: list[Case] = field(default_factory=list)
    walks: list[Case] = field(default_factory=list)
    others: list[Case] = field(default_factory=list)
    """Unmarked triggers that were too slight or short to be sure of."""
    holds_s: list[float] = field(default_factory=list)
    """For each time that a person who kept still was dropped, the hold that would have lasted."""
    blind: int = 0
    """Misses while there was no signal."""
    clear_minutes: list[float] = field(default_factory=list)
    """The most movement in each minute that raised nothing."""


def gather(
    archive: Archive, room: str, since: float, recent: Sequence[Episode], replayer: Replayer, sensing: Sensing
) -> Cases:
    kinds = [Kind.MOTION, Kind.PRESENCE, Kind.SIGNAL, Kind.NOBODY, Kind.MISSED]
    past: dict[Kind, list[Episode]] = {kind: [] for kind in kinds}
    for episode in archive.episodes(since, math.inf, room, kinds, recent):
        past[episode.kind].append(episode)
    changes = archive.episodes(0, math.inf, room, [Kind.SETTINGS], recent)
    clips = {clip.start: clip for clip in archive.clips.between(since, math.inf, room)}
    cases = Cases()

    def then(key: str, time: float) -> float:
        earlier = (each.settings[key] for each in reversed(changes) if each.start <= time)
        return next(earlier, sensing.adjustable[key])

    def replayed(case: Case, own: Sequence[Clip]) -> Case:
        for clip in own:
            if decisions := replayer.decisions(clip, sensing):
                case.clips.append(clip)
                case.replayed = max(case.replayed, *(each.strength or 0 for each in decisions))
        return case

    nobody = Stretches(past[Kind.NOBODY])
    left = dict.fromkeys((True, False), MOST_REPLAYED)
    for motion in reversed(past[Kind.MOTION]):
        case, is_false = Case(motion.start, motion.strength or 0), nobody.overlap(room, *[motion.start] * 2)
        moved_s = motion.end - motion.start - then("motion_off_delay_s", motion.start)
        if not is_false and (case.strength < WALK_FROM or moved_s < WALK_MOVES_FOR_S):
            cases.others.append(case)
            continue
        if motion.start in clips and left[is_false]:
            left[is_false] -= 1
            # A replay starts cold, so a false trigger must be gone by both measures. A walk must replay.
            if replayed(case, [clips[motion.start]]).clips and not is_false and moved_s <= AFTER_S:
                case.unreplayed = 0
        (cases.false if is_false else cases.walks).append(case)

    for mark in past[Kind.MISSED]:
        if _blind_s(past[Kind.SIGNAL], mark) > 0.5 * (mark.end - mark.start):
            cases.blind += 1
            continue
        if dropped := _dropped(past[Kind.PRESENCE], mark):
            cleared, for_s = dropped
            cases.holds_s.append(then("presence_hold_s", cleared) + for_s)
            continue
        own = [clip for start, clip in clips.items() if mark.overlaps(*clip.span)][-MOST_REPLAYED:]
        measured = max((each.movement or 0 for each in archive.trace(mark.start, mark.end, room)), default=0)
        case = replayed(Case(mark.start, 0), own)
        # The trace has whole minutes, so motion just outside the mark would pass for the missed person.
        if not case.clips and not _raised_nearby(past[Kind.MOTION], mark):
            case.unreplayed = measured
        cases.missed.append(case)

    occupied = Stretches([*past[Kind.PRESENCE], *past[Kind.MOTION], *past[Kind.MISSED]])
    cases.clear_minutes = [
        minute.movement
        for minute in archive.trace(since, math.inf, room)
        if minute.movement is not None and not occupied.overlap(room, minute.start, minute.end)
    ]
    return cases


def _dropped(visits: Sequence[Episode], mark: Episode) -> tuple[float, float] | None:
    """When the room cleared too soon, and for how long it stayed clear. The longest time, of several."""
    gaps = [
        (visit.end, min(following, mark.end) - visit.end)
        for visit, following in zip(visits, [*(each.start for each in visits[1:]), math.inf], strict=False)
        if mark.start - DROPPED_WITHIN_S <= visit.end < mark.end - 1 and following > mark.start
    ]
    return max(gaps, key=lambda gap: gap[1], default=None)


def _blind_s(outages: Sequence[Episode], mark: Episode) -> float:
    return sum(max(min(each.end, mark.end) - max(each.start, mark.start), 0) for each in outages)


def _raised_nearby(motions: Sequence[Episode], mark: Episode) -> bool:
    inside = any(each.overlaps(mark.start, mark.end) for each in motions)
    return not inside and any(each.overlaps(mark.start - 60, mark.end + 60) for each in motions)
