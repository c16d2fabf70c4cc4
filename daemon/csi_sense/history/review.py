"""Episodes as users see them: explained, and with their marks and clips."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import accumulate, pairwise

from msgspec import Struct

from csi_sense.errors import CsiSenseError
from csi_sense.history.archive import Archive
from csi_sense.history.times import duration
from csi_sense.ipc.client import Client
from csi_sense.ipc.history import Episode, Kind, Recent


class Reviewed(Struct, gc=False):
    """A line of `csi-sense history --json`."""

    room: str
    kind: Kind
    start: float
    end: float
    reason: str
    label: str | None
    ongoing: bool
    strength: float | None
    threshold: float | None
    links: dict[str, float]
    reasons_s: dict[str, float]
    mark: str | None
    clips: list[str]
    """One capture a link."""


def explained(episode: Episode | Reviewed) -> str:
    if episode.kind is Kind.MOTION and episode.strength and episode.threshold:
        best = max(episode.links, key=episode.links.__getitem__, default=None)
        where = f", most on {best}" if len(episode.links) > 1 else ""
        return f"{episode.reason} of up to {episode.strength / episode.threshold:.1f}× the threshold{where}"
    if episode.kind is Kind.ACTIVITY:
        return f"{episode.label} ({episode.reason})"
    if episode.kind is Kind.SETTINGS:
        return f"{episode.reason}, by {episode.label}"
    lasting = [
        f"{reason} {duration(seconds)}" for reason, seconds in episode.reasons_s.items() if seconds >= 1
    ]
    return ", ".join(lasting) if len(lasting) > 1 else episode.reason


class Stretches:
    """Says quickly whether any of many episodes overlaps a time."""

    def __init__(self, episodes: Iterable[Episode]) -> None:
        by_room = defaultdict(list)
        for episode in sorted(episodes, key=lambda episode: episode.start):
            by_room[episode.room].append(episode)
        self._starts = {room: [each.start for each in own] for room, own in by_room.items()}
        self._reach = {room: list(accumulate((e.end for e in own), max)) for room, own in by_room.items()}

    def overlap(self, room: str, start: float, end: float) -> bool:
        begun = bisect_right(self._starts.get(room, []), end)
        return bool(begun) and self._reach[room][begun - 1] >= start


def reviewed(
    archive: Archive,
    start: float,
    end: float,
    room: str | None,
    kinds: Collection[Kind],
    recents: Sequence[Recent] = (),
) -> list[Reviewed]:
    ongoing = {each.key for recent in recents for each in recent.ongoing}
    unsaved = [each for recent in recents for each in (*recent.ended, *recent.ongoing)]
    episodes = archive.episodes(start, end, room, kinds, unsaved)
    triggered = (Kind.MOTION, Kind.PRESENCE)
    earliest = min((each.start for each in episodes if each.kind in triggered), default=end)
    nobody = Stretches(archive.episodes(earliest, end, room, [Kind.NOBODY]))
    clips = {(clip.room, clip.start): clip for clip in archive.clips.between(earliest, end, room)}

    def review(episode: Episode) -> Reviewed:
        is_trigger = episode.kind in triggered
        clip = clips.get((episode.room, episode.start)) if is_trigger else None
        is_false = is_trigger and nobody.overlap(episode.room, episode.start, episode.start)
        return Reviewed(
            room=episode.room,
            kind=episode.kind,
            start=episode.start,
            end=episode.end,
            reason=episode.reason,
            label=episode.label or None,
            ongoing=episode.key in ongoing,
            strength=episode.strength,
            threshold=episode.threshold,
            links=episode.links,
            reasons_s=episode.reasons_s,
            mark=Kind.NOBODY.value if is_false else None,
            clips=list(clip.files.values()) if clip else [],
        )

    return list(map(review, episodes))


def by_the_week(
    archive: Archive,
    start: float,
    end: float,
    room: str | None,
    kinds: Collection[Kind],
    recents: Sequence[Recent],
) -> Iterator[Reviewed]:
    """As `reviewed`, for any length of time in little memory."""
    edges = [edge for edge in archive.weeks() if start < edge < end]
    for first, last in pairwise([start, *edges, end]):
        for episode in reviewed(archive, first, last, room, kinds, recents):
            if first == start or episode.start > first:
                yield episode


def ask_recent(client: Client) -> list[Recent]:
    """Of the client's room, or of every room. None at all if the daemon does not answer."""
    with suppress(CsiSenseError):
        return [Client(client.sockets, status.name).recent() for status in client.statuses()]
    return []
