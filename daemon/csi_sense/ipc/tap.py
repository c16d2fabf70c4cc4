"""The daemon's stream of frames and decisions, for any number of listeners. A slow one only loses its own."""

from __future__ import annotations

import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any, Self

import zmq

from csi_sense.capture.frames import Frames, SignalClock, first_seconds
from csi_sense.capture.wire import pack, unpack
from csi_sense.errors import CsiSenseError
from csi_sense.ipc.addresses import TAP, address
from csi_sense.ipc.client import Client, why_no_signal

FRAMES, DECISION = b"frames", b"decision"
# The daemon holds little for a listener that has stalled; one that is merely busy queues on its own side.
QUEUED_BY_DAEMON = 32
QUEUED_BY_LISTENER = 64
PATIENCE_S = 6.0


class Outlet:
    """The daemon's end. While nobody listens it does no work."""

    def __init__(self, context: zmq.Context[Any], sockets: Path) -> None:
        self.socket = context.socket(zmq.XPUB)
        self.socket.sndhwm = QUEUED_BY_DAEMON
        self.socket.bind(address(sockets, TAP))
        self._wanted: set[bytes] = set()

    def note_listener(self) -> None:
        """ZeroMQ reports the first listener to a kind of message, and the leaving of the last."""
        news = self.socket.recv()
        if (kind := news[1:]) in (FRAMES, DECISION):
            (self._wanted.add if news[0] else self._wanted.discard)(kind)

    def send_frames(self, batches: Sequence[Frames], frames_before: int) -> None:
        if FRAMES in self._wanted:
            self.socket.send_multipart([FRAMES, pack({"before": frames_before}, batches)])

    def send_decision(self, decision: dict[str, Any]) -> None:
        if DECISION in self._wanted:
            self.socket.send_multipart([DECISION, pack(decision, [])])


class Tap:
    """A listener's end, for one thread. It reconnects by itself when the daemon restarts."""

    def __init__(self, sockets: Path, frames: bool = True, decisions: bool = True) -> None:
        self.lost = 0
        """Frames missed because this listener was too slow."""
        self._expected: int | None = None
        self._batches: deque[Frames] = deque()
        self._socket: zmq.Socket[bytes] = zmq.Context.instance().socket(zmq.SUB)
        self._socket.setsockopt(zmq.LINGER, 0)
        self._socket.setsockopt(zmq.RCVHWM, QUEUED_BY_LISTENER)
        for kind, wanted in ((FRAMES, frames), (DECISION, decisions)):
            if wanted:
                self._socket.subscribe(kind)
        self._socket.connect(address(sockets, TAP))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._socket.close()

    def get(self, timeout_s: float) -> Frames | dict[str, Any] | None:
        """The next batch of frames or decision; None if nothing comes in time."""
        if not self._batches:
            if not self._socket.poll(int(timeout_s * 1000)):
                return None
            kind, message = self._socket.recv_multipart()
            note, batches = unpack(memoryview(message))
            if kind == DECISION:
                return note
            self._batches.extend(batches)
            frames_before = note["before"]
            if self._expected is not None:
                self.lost += max(frames_before - self._expected, 0)
            self._expected = frames_before + sum(map(len, self._batches))
        return self._batches.popleft()


def record(
    tap: Tap, client: Client, seconds: float, progress: Callable[[float], object], sender: int | None = None
) -> Iterator[Frames]:
    """The next so many seconds of signal. If it stops, or only trickles, the error says why."""

    def heard() -> Iterator[Frames]:
        clock, counted_s = SignalClock(), 0.0
        deadline = time.monotonic() + PATIENCE_S
        while (left_s := deadline - time.monotonic()) > 0:
            if isinstance(frames := tap.get(left_s), Frames):
                frames = frames if sender is None else frames[frames.sender == sender]
                clock.advance(frames)
                progress(clock.seconds)
                if len(frames):
                    yield frames
                if clock.seconds > counted_s + 0.5:
                    counted_s, deadline = clock.seconds, time.monotonic() + PATIENCE_S
        raise CsiSenseError(why_no_signal(client.status()))

    return first_seconds(heard(), seconds)
