"""What is stored. A later entry takes the place of an earlier one with the same key."""

from collections.abc import Mapping

from msgspec import Struct

from csi_sense.ipc.history import Episode, Key, Kind

MINUTE_S = 60
HOUR_S = 3600
DAY_S = 86400
WEEK_S = 7.0 * DAY_S
TRACE = "trace"
NOT_RUNNING, STALLED = "daemon not running", "daemon stalled"
CHANGED_ON_DISK = "The profile changed on disk."


class Minute(Struct, array_like=True, tag="minute", gc=False):
    """One point of a room's trace."""

    start: int
    room: str
    covered_s: int
    """How far into the minute the daemon had come."""
    movement: float | None
    """The most. None where the room was blind throughout."""
    packet_rate: int
    """The lowest."""

    @property
    def key(self) -> Key:
        return self.start, self.room, TRACE

    @property
    def end(self) -> float:
        return self.start + self.covered_s


class Gone(Struct, array_like=True, tag="gone"):
    key: Key


Entry = Episode | Minute | Gone


def settings_change(
    room: str, time: float, before: Mapping[str, float], after: Mapping[str, float], by: str
) -> Episode | None:
    changed = [key for key in after if before.get(key) != after[key]]
    if not changed:
        return None
    earlier = {key: before[key] for key in changed if key in before}
    told = (
        f"{key} {earlier[key]:g} to {after[key]:g}" if key in earlier else f"{key} {after[key]:g}"
        for key in changed
    )
    return Episode(
        time, room, Kind.SETTINGS, time, ", ".join(told), by, settings=dict(after), earlier=earlier
    )
