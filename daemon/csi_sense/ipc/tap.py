"""The daemon's stream of frames and decisions, for any number of listeners. A slow one only loses its own."""

from __future__ import annotations

import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple, Self

import msgspec
import numpy as np
import zmq

from csi_sense.capture.frames import Frames, SignalClock
from csi_sense.capture.wire import pack, unpack
from csi_sense.errors import CsiSenseError
from csi_sense.ipc.addresses import TAP, address
from csi_sense.ipc.client import Client
from csi_sense.pipeline.decisions import Decision
from csi_sense.pipeline.links import chosen
from csi_sense.pipeline.settings import LinkChoice

FRAMES, DECISION = b"frames", b"decision"
# The daemon holds little for a listener that has stalled; one that is merely busy queues on its own side.
QUEUED_BY_DAEMON = 128
QUEUED_BY_LISTENER = 256
PATIENCE_S = 6.0


class Heard(NamedTuple):
    receiver: str
    frames: Frames


class Decided(NamedTuple):
    room: str
    decision: Decision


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

    def send_frames(self, receiver: str, batches: Sequence[Frames], frames_before: int) -> None:
        if FRAMES in self._wanted:
            self.socket.send_multipart(
                [FRAMES, pack({"receiver": receiver, "before": frames_before}, batches)]
            )

    def send_decision(self, room: str, decision: Decision) -> None:
        if DECISION in self._wanted:
            self.socket.send_multipart([DECISION, msgspec.json.encode((room, decision))])


class Tap:
    """A listener's end, for one thread. It reconnects by itself when the daemon restarts."""

    def __init__(self, sockets: Path, frames: bool = True, decisions: bool = True) -> None:
        self.lost = 0
        """Frames missed because this listener was too slow."""
        self._expected: dict[str, int] = {}
        self._batches: deque[Heard] = deque()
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

    def get(self, timeout_s: float) -> Heard | Decided | None:
        """The next batch of frames or decision; None if nothing comes in time."""
        if not self._batches:
            if not self._socket.poll(int(timeout_s * 1000)):
                return None
            kind, message = self._socket.recv_multipart()
            if kind == DECISION:
                return msgspec.json.decode(message, type=Decided)
            note, batches = unpack(memoryview(message))
            receiver, frames_before = note["receiver"], note["before"]
            self._batches.extend(Heard(receiver, frames) for frames in batches)
            self.lost += max(frames_before - self._expected.get(receiver, frames_before), 0)
            self._expected[receiver] = frames_before + sum(map(len, batches))
        return self._batches.popleft()


def record(
    tap: Tap, client: Client, seconds: float, progress: Callable[[float], object], link: LinkChoice
) -> Iterator[Frames]:
    """The next so many seconds of signal. If it stops, or only trickles, the error says why."""
    return (frames for _, frames in record_links(tap, client, seconds, progress, [link]))


def record_links(
    tap: Tap, client: Client, seconds: float, progress: Callable[[float], object], links: Sequence[LinkChoice]
) -> Iterator[Heard]:
    """Like `record`, until one of the links' receivers has given that much."""
    clocks, counted_s = {link.receiver: SignalClock() for link in links}, 0.0
    deadline = time.monotonic() + PATIENCE_S
    while (left_s := deadline - time.monotonic()) > 0:
        if not isinstance(message := tap.get(left_s), Heard) or message.receiver not in clocks:
            continue
        receiver, frames = message
        senders = [chosen(frames, link).sender for link in links if link.receiver == receiver]
        frames = frames[np.isin(frames.sender, np.concatenate(senders))]
        counts = clocks[receiver].advance(frames)
        progress(done_s := max(clock.seconds for clock in clocks.values()))
        if len(frames):
            yield Heard(receiver, frames[: int(np.searchsorted(counts, seconds)) + 1])
        if done_s >= seconds:
            return
        if done_s > counted_s + 0.5:
            counted_s, deadline = done_s, time.monotonic() + PATIENCE_S
    raise CsiSenseError(client.status().why_no_signal())
