"""What the page shows, gathered from the daemon by one thread however many browsers watch."""

import base64
import threading
from collections import deque
from dataclasses import dataclass
from typing import Any

import msgspec

from csi_sense.calibration.history import History
from csi_sense.capture.frames import Frames
from csi_sense.config.keys import Config
from csi_sense.dashboard import waterfall
from csi_sense.errors import CsiSenseError
from csi_sense.ipc.client import Client
from csi_sense.ipc.status import Status
from csi_sense.ipc.tap import Decided, Heard, Tap
from csi_sense.names import parse_address
from csi_sense.pipeline.hops import HOP_S
from csi_sense.radio.listening import countdown

STATUS_EVERY_S = 0.25
TIMELINE_S = 600.0


@dataclass
class Span:
    start: float
    end: float
    activity: str


class Timeline:
    def __init__(self) -> None:
        self.spans: deque[Span] = deque()

    def add(self, end: float, activity: str) -> None:
        if self.spans and end < self.spans[-1].end:  # The Pi's clock was set back.
            self.spans.clear()
        last = self.spans[-1] if self.spans else None
        if last and last.activity == activity and end - last.end < 2 * HOP_S:
            last.end = end
        else:
            self.spans.append(Span(end - HOP_S, end, activity))
        while self.spans[0].end < end - TIMELINE_S:
            self.spans.popleft()


class RoomFeed:
    def __init__(self, config: Config) -> None:
        self.client = Client(config.sockets)
        self._receiver = config.all_rooms[0].receivers[0]
        self._lock = threading.Lock()
        self._history = History(config.sensing.sender)

    def hear(self, frames: Frames) -> None:
        with self._lock:
            self._history.add(frames)

    def takes(self, start: float, end: float) -> list[tuple[str, list[Frames]]]:
        """For each link that has that stretch, its receiver and its frames. Raises if none has."""
        with self._lock:
            if end < (self._history.oldest or 0):  # Fast links fill the memory before the timeline ends.
                raise CsiSenseError("those packets are no longer held: pick a later span")
            return [(self._receiver, self._history.span(start, end))]


class Feed:
    def __init__(self, config: Config) -> None:
        self.client = Client(config.sockets)
        self._lock = threading.Lock()
        self.room = RoomFeed(config)
        self._waterfall = waterfall.Waterfall()
        self._timeline = Timeline()
        self.status: Status | None = None
        self._problem = "connecting to the daemon"

    def gather(self, stop: threading.Event) -> None:
        try:
            with Tap(self.client.sockets) as tap:
                while not stop.is_set():
                    self._ask_status()
                    for message in map(tap.get, countdown(STATUS_EVERY_S)):
                        if message is not None:
                            self._take(message)
        finally:  # A frozen page must not pass for a live one.
            self.status, self._problem = None, "the dashboard has stopped following the daemon: restart it"

    def snapshot(self, rows_seen: int) -> dict[str, Any]:
        with self._lock:
            return {
                "status": msgspec.to_builtins(self.status),
                "problem": self._problem,
                "timeline": [vars(span).copy() for span in self._timeline.spans],
                "timeline_s": TIMELINE_S,
                "waterfall": {
                    "count": self._waterfall.count,
                    "columns": waterfall.COLUMNS,
                    "rows": base64.b64encode(self._waterfall.since(rows_seen)).decode(),
                },
            }

    def _ask_status(self) -> None:
        try:
            self.status, self._problem = self.client.status(), ""
        except CsiSenseError as error:
            self.status, self._problem = None, str(error)

    def _take(self, message: Heard | Decided) -> None:
        with self._lock:
            if isinstance(message, Decided):
                self._timeline.add(message.decision.time, message.decision.activity)
            else:
                link = self.status and self.status.health.link
                self.room.hear(message.frames)
                self._waterfall.add(message.frames, parse_address(link.sender) if link else None)
