"""The present, as the page polls it."""

from typing import Literal

from msgspec import Struct

from csi_sense.dashboard import teaching
from csi_sense.dashboard.feed import Feed
from csi_sense.dashboard.past import Span, span_of
from csi_sense.dashboard.waterfall import Picture
from csi_sense.errors import CsiSenseError
from csi_sense.history.retuning import sensing_of
from csi_sense.ipc.status import Status
from csi_sense.pipeline.coverage import too_slow
from csi_sense.pipeline.decisions import Decision
from csi_sense.pipeline.health import LinkHealth
from csi_sense.pipeline.reasons import Reason

LATELY_S = 90.0
"""The page reads the disk more often than this."""


class Glance(Struct):
    name: str
    decision: Decision | None = None
    problems: int = 0


class Verdict(Struct):
    grade: Literal["good", "fair", "bad"]
    text: str


class Live(Struct, kw_only=True):
    room: str
    now: float
    rooms: list[Glance]
    waterfall: Picture
    problem: str | None = None
    status: Status | None = None
    threshold: float | None = None
    movement: float | None = None
    verdicts: list[Verdict] = []
    recent: list[Span] = []
    teaching: dict[str, object] | None = None


async def live(feed: Feed, name: str | None, waterfall_seen: float) -> Live:
    """Of that room, or of the first if there is none such."""
    try:
        statuses, problem = {each.name: each for each in await feed.statuses()}, None
    except CsiSenseError as error:
        statuses, problem = {}, str(error)
    room = feed.rooms.get(name or "") or next(iter(feed.rooms.values()))
    if not (status := statuses.get(room.name)):
        waterfall = feed.packets.picture(room.name, 0, waterfall_seen, room.now())
        rooms = list(map(Glance, feed.rooms))
        return Live(room=room.name, now=room.now(), rooms=rooms, waterfall=waterfall, problem=problem)
    recent, links = await room.recent(), status.health.links
    lead = next((place for place, each in enumerate(links) if each.link == status.health.link), 0)
    lately = [each for each in recent.ended if each.end > recent.now - LATELY_S]
    return Live(
        room=room.name,
        now=room.now(),
        rooms=[Glance(each.name, each.decision, len(each.health.problems)) for each in statuses.values()],
        waterfall=feed.packets.picture(room.name, lead, waterfall_seen, room.now()),
        problem=None if status.signal else f"no signal in {room.name}: {status.why_no_signal()}",
        status=status,
        threshold=sensing_of(status).threshold,
        movement=status.decision.strength if status.decision else None,
        verdicts=[_verdict(link, status) for link in links],
        recent=list(map(span_of, (*lately, *recent.ongoing))),
        teaching=teaching.shown(status),
    )


def _verdict(link: LinkHealth, status: Status) -> Verdict:
    if not link.blind:
        slow = too_slow(link.packet_rate)
        return Verdict("fair", f"usable: {slow}") if slow else Verdict("good", "good")
    if link.blind.reason is Reason.WARMING_UP:
        return Verdict("fair", link.blind.reason)
    if link.blind.fix:
        return Verdict("bad", f"{link.blind.reason}: {link.blind.explained}")
    cause = "check its receiver and its sender" if status.signal else status.why_no_signal()
    return Verdict("bad", f"{link.blind.reason}: {cause}")
