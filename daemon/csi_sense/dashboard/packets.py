"""The last minutes of each followed link, to draw and to teach from. Gathered while the page is in use."""

import threading
import time
from collections import Counter, deque
from collections.abc import Sequence
from contextlib import suppress

from csi_sense.capture.frames import Frames
from csi_sense.dashboard.waterfall import Picture, Waterfall
from csi_sense.errors import CsiSenseError
from csi_sense.ipc.client import Client
from csi_sense.ipc.status import Status
from csi_sense.ipc.tap import Heard, Tap
from csi_sense.names import parse_address
from csi_sense.pipeline.health import LinkHealth
from csi_sense.pipeline.hops import HopCutter
from csi_sense.pipeline.links import split
from csi_sense.pipeline.settings import LinkChoice

KEPT_S = 600.0
"""It also listens for this long after the last visit."""
KEPT_BYTES = 64 * 2**20
"""For all links."""
ASK_EVERY_S = 2.0


class _HeldLink:
    def __init__(self, health: LinkHealth) -> None:
        self.health, self.waterfall = health, Waterfall()
        self.kept: deque[Frames] = deque()
        self._cutter, self._bytes = HopCutter(), 0

    def hear(self, frames: Frames, most_bytes: float) -> None:
        if not (name := self.health.link):
            return
        choice = LinkChoice(self.health.receiver, parse_address(name.sender))
        for hop in self._cutter.feed(frames):
            for link, packets in split(hop, Counter(), choice).items():
                if link.name() == name:
                    self.waterfall.add(hop.end, link, packets)
                    self.kept.append(packets.frames)
                    self._bytes += packets.frames.nbytes
            # Those from before a step back of the clock go too.
            while self.kept and (
                self._bytes > most_bytes or not 0 <= hop.end - self.kept[0].time[0] <= KEPT_S
            ):
                self._bytes -= self.kept.popleft().nbytes


class Packets:
    def __init__(self, client: Client) -> None:
        self._client, self._lock = client, threading.Lock()
        self._links: dict[tuple[str, int], _HeldLink] = {}
        self._wanted_until = self._asked = 0.0
        self._listener: threading.Thread | None = None

    def wake(self) -> None:
        self._wanted_until = time.monotonic() + KEPT_S
        if not (self._listener and self._listener.is_alive()):
            self._listener = threading.Thread(target=self._listen, daemon=True)
            self._listener.start()

    def close(self) -> None:
        self._wanted_until = 0
        if self._listener:
            self._listener.join()

    def follow(self, statuses: Sequence[Status]) -> None:
        """The links that the daemon follows."""
        with self._lock:
            self._asked, links = time.monotonic(), {}
            for status in statuses:
                for place, health in enumerate(status.health.links):
                    held = links[status.name, place] = self._links.get((status.name, place)) or _HeldLink(
                        health
                    )
                    held.health = health if health.link else held.health
            self._links = links

    def between(self, room: str, start: float, end: float) -> dict[int, list[Frames]]:
        """By the link's place in the room's list."""
        with self._lock:
            kept = {place: list(held.kept) for (name, place), held in self._links.items() if name == room}
        return {place: within(batches, start, end) for place, batches in kept.items()}

    def picture(self, room: str, place: int, seen: float, now: float) -> Picture:
        with self._lock:
            held = self._links.get((room, place))
            return (held.waterfall if held else Waterfall()).since(seen, now)

    def _listen(self) -> None:
        with Tap(self._client.sockets, decisions=False) as tap:
            while time.monotonic() < self._wanted_until:
                if time.monotonic() > self._asked + ASK_EVERY_S:
                    self._asked = time.monotonic()
                    with suppress(CsiSenseError):
                        self.follow(self._client.statuses())
                if isinstance(message := tap.get(0.25), Heard):
                    self._hear(message)
        self.follow([])

    def _hear(self, message: Heard) -> None:
        with self._lock:
            for held in self._links.values():
                if held.health.receiver == message.receiver:
                    held.hear(message.frames, KEPT_BYTES / len(self._links))


def within(batches: Sequence[Frames], start: float, end: float) -> list[Frames]:
    touched = (frames for frames in batches if frames.time[0] <= end and frames.time[-1] >= start)
    return list(filter(len, (frames[(frames.time >= start) & (frames.time <= end)] for frames in touched)))
