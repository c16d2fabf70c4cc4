"""History, as the page draws it and acts on it."""

from collections.abc import Callable

from msgspec import Struct

from csi_sense.dashboard.feed import Feed, RoomFeed
from csi_sense.dashboard.fields import Fields, number
from csi_sense.dashboard.waterfall import ROWS_KEPT, ROWS_PER_S, Picture, picture_of
from csi_sense.errors import CsiSenseError
from csi_sense.history import retuning
from csi_sense.history.clips import AFTER_S, BEFORE_S
from csi_sense.history.entries import DAY_S
from csi_sense.history.review import explained
from csi_sense.history.tuning import proposal_for
from csi_sense.ipc.client import Adjust
from csi_sense.ipc.history import VERDICTS, Episode, Kind, Recent

LONGEST_VIEW_DAYS = 8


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
    files: list[str]
    """Of the clip that starts there."""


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
    episodes = feed.archive.episodes(*_view(fields), kinds=[Kind.MOTION, Kind.PRESENCE, Kind.SIGNAL])
    return [(each.room, each.kind, each.start, each.end) for each in episodes]


def evidence(room: RoomFeed, fields: Fields) -> Evidence:
    start = number(fields, "start")
    clip = next(
        (each for each in room.archive.clips.between(start, start, room.name) if each.start == start), None
    )
    end = min(max(number(fields, "end"), start + AFTER_S), start - BEFORE_S + ROWS_KEPT / ROWS_PER_S)
    links = room.frames(start - BEFORE_S, end, least_s=1)
    picture = picture_of(next(iter(links.values()))) if links else None
    return Evidence(picture, list(clip.files.values()) if clip else [])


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
