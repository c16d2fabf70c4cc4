"""History, as the page draws it and acts on it."""

import shlex
from collections.abc import Callable

from msgspec import Struct

from csi_sense.dashboard.feed import Feed, RoomFeed
from csi_sense.dashboard.fields import Fields, number
from csi_sense.dashboard.waterfall import ROWS_KEPT, ROWS_PER_S, Picture, picture_of
from csi_sense.errors import CsiSenseError
from csi_sense.history import retuning
from csi_sense.history.clips import AFTER_S, BEFORE_S, Clip
from csi_sense.history.entries import DAY_S
from csi_sense.history.review import explained
from csi_sense.history.tuning import proposal_for, sensitivity_at
from csi_sense.ipc.client import Adjust
from csi_sense.ipc.history import VERDICTS, Episode, Kind, Recent

LONGEST_VIEW_DAYS = 8
SILENT_AFTER_S = 20.0
"""The disk is never so far behind a daemon that runs."""


class Span(Struct, array_like=True, gc=False):
    kind: Kind
    start: float
    end: float
    label: str
    why: str


class Past(Struct):
    spans: list[Span]
    trace: list[tuple[int, int, float | None, int]]
    """Each minute's start, seconds, movement and packet rate."""
    keep_days: float


class Evidence(Struct):
    picture: Picture | None
    replay: str | None
    """The command for the clip that starts there."""


def span_of(episode: Episode) -> Span:
    return Span(episode.kind, episode.start, episode.end, episode.label, explained(episode))


def _view(fields: Fields) -> tuple[float, float]:
    start, end = number(fields, "start"), number(fields, "end")
    if not 0 <= end - start <= LONGEST_VIEW_DAYS * DAY_S:
        raise CsiSenseError(f"ask for {LONGEST_VIEW_DAYS} days at most")
    return start, end


def past(room: RoomFeed, fields: Fields, recent: Recent) -> Past:
    (start, end), archive = _view(fields), room.archive
    episodes = archive.episodes(start, end, room.name, recent=[*recent.ended, *recent.ongoing])
    trace = archive.trace(start, end, room.name) if end - start < 2 * DAY_S else []  # A week draws none.
    return Past(
        [span_of(each) for each in episodes if each.kind is not Kind.SETTINGS or each.earlier],
        [(each.start, each.covered_s, each.movement, each.packet_rate) for each in trace],
        room.config.history.keep_days,
    )


def strips(feed: Feed, fields: Fields) -> list[tuple[str, str, float, float]]:
    """The little that the cards of all rooms draw."""
    (start, end), archive = _view(fields), feed.archive
    episodes = archive.episodes(start, end, kinds=[Kind.MOTION, Kind.PRESENCE, Kind.SIGNAL])
    spans = [(each.room, each.kind.value, each.start, each.end) for each in episodes]
    for room in list(feed.rooms):
        trace = archive.trace(start, end, room)
        gaps = [(start, trace[0].start), (trace[-1].end, end)] if trace else [(start, end)]
        spans += [(room, Kind.SIGNAL.value, *gap) for gap in gaps if gap[1] - gap[0] > SILENT_AFTER_S]
    return sorted(spans)


def evidence(room: RoomFeed, fields: Fields, recent: Recent) -> Evidence:
    start = number(fields, "start")
    clip = next(
        (each for each in room.archive.clips.between(start, start, room.name) if each.start == start), None
    )
    end = min(max(number(fields, "end"), start + AFTER_S), start - BEFORE_S + ROWS_KEPT / ROWS_PER_S)
    links = room.frames(start - BEFORE_S, end, least_s=1)
    picture = picture_of(next(iter(links.values()))) if links else None
    return Evidence(picture, _replay_command(room, clip, recent) if clip else None)


def _replay_command(room: RoomFeed, clip: Clip, recent: Recent) -> str:
    """With the sensitivity of that time, and the room's profile."""
    words = ["csi-sense", "replay", *clip.files.values()]
    if len(clip.files) > 1:
        words.append("--together")
    unsaved = [*recent.ended, *recent.ongoing]
    for motion in room.archive.episodes(clip.start, clip.start, room.name, [Kind.MOTION], unsaved):
        if motion.start == clip.start and motion.threshold:
            words += ["--sensitivity", f"{sensitivity_at(motion.threshold):g}"]
    for each in room.config.all_rooms:
        if each.name == room.name and each.profile.exists():
            words += ["--profile", str(each.profile.absolute())]
    return shlex.join(words)


def _mark(room: RoomFeed, fields: Fields) -> object:
    if (verdict := fields.get("verdict")) not in (*VERDICTS, None):
        raise CsiSenseError("a mark says nobody or missed")
    return room.client.mark(verdict, number(fields, "start"), number(fields, "end"))


def _adjust(by: str) -> Callable[[RoomFeed, Fields], object]:
    return lambda room, fields: room.client.ask(
        Adjust({key: str(value) for key, value in fields.items()}, by), type(None)
    )


ACTIONS: dict[str, Callable[[RoomFeed, Fields], object]] = {
    "mark": _mark,
    "adjust": _adjust("user"),
    "tune": lambda room, _: proposal_for(room.config, room.client, room.now() - retuning.LOOKS_BACK_S),
    "apply-tuning": _adjust(retuning.BY_TUNE),
    "undo-tuning": lambda room, _: retuning.undo(room.config, room.client),
}
