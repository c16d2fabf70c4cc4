"""The daemon's side of the capture process: it takes its batches, keeps its counts, and restarts it."""

from __future__ import annotations

import errno
import logging
import time
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import msgspec
import zmq

from csi_sense.capture.frames import Frames
from csi_sense.capture.sockets import open_socket
from csi_sense.capture.sources import CaptureFile, Interface, Source, Udp
from csi_sense.capture.wire import unpack
from csi_sense.errors import CsiSenseError
from csi_sense.ipc.addresses import CAPTURE, address
from csi_sense.ipc.children import start_child, stop_child
from csi_sense.service.capture_process import HEARTBEAT_S, QUEUED_BATCHES, socket_arguments

log = logging.getLogger(__name__)

HUNG_AFTER_S = 4 * HEARTBEAT_S
RESTART_PAUSE_S = 2.0


@dataclass
class ReceiverState:
    source: Source
    received: int = 0
    dropped: int = 0
    problem: str | None = None
    last_frame: float = field(default_factory=time.monotonic)
    skipped_before: Counter[str] = field(default_factory=Counter)
    """By earlier capture processes."""
    skipped_now: dict[str, int] = field(default_factory=dict)

    @property
    def skipped(self) -> Counter[str]:
        return self.skipped_before + Counter(self.skipped_now)

    @property
    def silent_s(self) -> float:
        return time.monotonic() - self.last_frame


class Delivery(NamedTuple):
    receiver: str
    batches: list[Frames]
    frames_before: int


def _refuse_what_cannot_work(source: Source) -> None:
    """An interface or address that is missing may still come; the rest needs a person."""
    if not isinstance(source, Interface | Udp):
        return
    try:
        open_socket(*socket_arguments(source)).close()
    except OSError as error:
        if error.errno == errno.EPERM and isinstance(source, Interface):
            raise CsiSenseError(
                f"reading {source} needs CAP_NET_RAW: use the service, sudo, --listen or --input"
            ) from None
        if error.errno not in (errno.ENODEV, errno.EADDRNOTAVAIL):
            raise CsiSenseError(f"cannot receive on {source}: {error.strerror}") from None


class CaptureSupervisor:
    def __init__(self, context: zmq.Context[Any], sockets: Path, sources: Mapping[str, Source]) -> None:
        self.receivers = {name: ReceiverState(source) for name, source in sources.items()}
        self.restarts = 0
        self.ended = False
        """A capture file or pipe has been read to its end."""
        for source in sources.values():
            _refuse_what_cannot_work(source)
        self._file = next((source for source in sources.values() if isinstance(source, CaptureFile)), None)
        self.socket = context.socket(zmq.PULL)
        self.socket.rcvhwm = QUEUED_BATCHES
        self.socket.bind(inlet := address(sockets, CAPTURE))
        self._order = {"daemon": inlet, "sources": msgspec.to_builtins(sources)}
        self._start()

    def receive(self) -> list[Delivery]:
        """Call it when the socket is readable."""
        note, batches = unpack(self.socket.recv(copy=False).buffer)
        state = self.receivers[note["receiver"]]
        self._heard, state.skipped_now, self.ended = time.monotonic(), note["skipped"], "ended" in note
        if dropped := note.get("dropped"):
            state.dropped += dropped
            log.warning("Overloaded: %d packets were dropped", dropped)
        if self.ended and "problem" in note:
            raise CsiSenseError(note["problem"])
        problem = f"cannot receive on {state.source}: {note['problem']}" if "problem" in note else None
        if problem != state.problem:
            state.problem = problem
            log.warning("%s", f"Waiting: {problem}" if problem else f"Receiving on {state.source} again")
        if not batches:
            return []
        delivery = Delivery(note["receiver"], batches, state.received)
        state.received += sum(map(len, batches))
        state.last_frame = self._heard
        return [delivery]

    def attend(self) -> None:
        now, died = time.monotonic(), self.process.poll() is not None
        if self._file:
            if died:
                raise CsiSenseError(f"the capture process died, and {self._file} cannot be taken up again")
        elif now > self._started + RESTART_PAUSE_S and (died or now > self._heard + HUNG_AFTER_S):
            if self.socket.poll(0):
                return  # It is the daemon that was held up.
            log.warning("The capture process %s; starting another", "died" if died else "hangs")
            self.close()
            for state in self.receivers.values():
                state.skipped_before, state.skipped_now = state.skipped, {}
            self.restarts += 1
            self._start()

    def close(self) -> None:
        stop_child(self.process)

    def _start(self) -> None:
        self.process = start_child("csi_sense.service.capture_process", self._order)
        self._started = self._heard = time.monotonic()
