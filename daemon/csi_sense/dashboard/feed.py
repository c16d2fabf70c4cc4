"""What the page can know of the daemon, asked once however many browsers watch."""

import asyncio
import math
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from typing import Generic, TypeVar

from csi_sense.capture.frames import Frames, SignalClock
from csi_sense.config.keys import Config
from csi_sense.dashboard.packets import Packets, within
from csi_sense.errors import CsiSenseError
from csi_sense.history.archive import Archive
from csi_sense.history.clip_files import read_clip
from csi_sense.ipc.client import Client
from csi_sense.ipc.history import Recent
from csi_sense.ipc.status import Status

FRESH_S = 0.2
WAIT_S = 0.5
STALE_S = 2.0
NO_ANSWER = "the daemon does not answer; see `journalctl -u csi-sensed`"
SHORTEST_TAKE_S = 3.0
MOST_CLIPS_A_TAKE = 20

Answer = TypeVar("Answer")


class Question(Generic[Answer]):
    """A frozen daemon must show at once, so nobody waits for it for long."""

    def __init__(self, ask: Callable[[], Answer]) -> None:
        self._ask = ask
        self._asking: asyncio.Task[None] | None = None
        self._outcome: Answer | CsiSenseError = CsiSenseError(NO_ANSWER)
        self._answered = -math.inf

    async def answer(self) -> Answer:
        if not self._asking or (self._asking.done() and time.monotonic() > self._answered + FRESH_S):
            self._asking = asyncio.create_task(self._put())
        with suppress(TimeoutError):
            await asyncio.wait_for(asyncio.shield(self._asking), WAIT_S)
        if time.monotonic() > self._answered + STALE_S:
            raise CsiSenseError(NO_ANSWER)
        if isinstance(self._outcome, CsiSenseError):
            raise CsiSenseError(str(self._outcome))
        return self._outcome

    async def _put(self) -> None:
        try:
            self._outcome = await asyncio.to_thread(self._ask)
        except CsiSenseError as error:
            self._outcome = error
        self._answered = time.monotonic()


@dataclass
class RoomFeed:
    name: str
    client: Client
    config: Config
    archive: Archive
    packets: Packets

    def __post_init__(self) -> None:
        self._recent, self._ahead_s = Question(self.client.recent), 0.0

    def now(self) -> float:
        return time.time() + self._ahead_s

    async def recent(self) -> Recent:
        """Empty if the daemon does not answer."""
        try:
            recent = await self._recent.answer()
        except CsiSenseError:
            return Recent(self.now(), [], [])
        # The room has a clock of its own while a capture stands in for its receiver.
        ahead_s = recent.now - time.time()
        self._ahead_s = ahead_s if abs(ahead_s) > 2 * STALE_S else 0
        return recent

    def frames(self, start: float, end: float, least_s: float) -> dict[int, list[Frames]]:
        """Of each link that has so much signal in that stretch: from memory, or else from clips."""
        found = self.packets.between(self.name, start, end)
        stored: dict[int, list[Frames]] = {}
        for clip in islice(self.archive.clips.between(start, end, self.name), MOST_CLIPS_A_TAKE):
            for place, batches in read_clip(clip).items():
                so_far = stored.setdefault(place, [])
                so_far += within(batches, so_far[-1].time[-1] + 1e-4 if so_far else start, end)
        longest = {
            place: max(found.get(place, []), stored.get(place, []), key=_signal_s)
            for place in sorted({*found, *stored})
        }
        return {place: batches for place, batches in longest.items() if _signal_s(batches) >= least_s}

    def takes(self, start: float, end: float) -> list[tuple[str, list[Frames]]]:
        """For each link that has that stretch, its receiver and its frames."""
        frames = self.frames(start, end, SHORTEST_TAKE_S)
        links = self.client.status().health.links if frames else []
        if takes := [(link.receiver, frames[place]) for place, link in enumerate(links) if place in frames]:
            return takes
        raise CsiSenseError(
            f"pick at least {SHORTEST_TAKE_S:.0f} s of signal that is held: from a clip, or from the last "
            "minutes with this page open"
        )


class Feed:
    def __init__(self, config: Config) -> None:
        self._config, self._client = config, Client(config.sockets)
        self.archive, self.packets = Archive(config.state_dir), Packets(self._client)
        self._statuses = Question(self._client.statuses)
        self.rooms: dict[str, RoomFeed] = {}
        self._know([room.name for room in config.all_rooms])

    async def statuses(self) -> list[Status]:
        self.packets.wake()
        statuses = await self._statuses.answer()
        self.packets.follow(statuses)
        self._know([status.name for status in statuses])
        return statuses

    def _know(self, names: list[str]) -> None:
        """The daemon may have been restarted with other rooms."""
        self.rooms = {name: self.rooms.get(name) or self._room(name) for name in names}

    def _room(self, name: str) -> RoomFeed:
        return RoomFeed(name, Client(self._config.sockets, name), self._config, self.archive, self.packets)


def _signal_s(batches: list[Frames]) -> float:
    clock = SignalClock()
    for frames in batches:
        clock.advance(frames)
    return clock.seconds
