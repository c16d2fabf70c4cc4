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
from csi_sense.capture.sockets import PacketSocket
from csi_sense.capture.sources import CaptureFile, Interface, Source, Udp
from csi_sense.capture.tally import OTHER_TRAFFIC, Tally
from csi_sense.capture.wire import unpack
from csi_sense.errors import CsiSenseError
from csi_sense.ipc.addresses import CAPTURE, address
from csi_sense.ipc.children import start_child, stop_child
from csi_sense.service.capture_process import HEARTBEAT_S, QUEUED_BATCHES, Note, Report

log = logging.getLogger(__name__)

HUNG_AFTER_S = 4 * HEARTBEAT_S
RESTART_PAUSE_S = 2.0
USELESS_IN_A_ROW = 200
"""So many packets or lines without a frame are more than a board prints when it starts."""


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
    _skipped_at_last_frame: Counter[str] = field(default_factory=Counter)
    _received_at_last_report: int = 0

    @property
    def skipped(self) -> Counter[str]:
        return self.skipped_before + Counter(self.skipped_now)

    @property
    def silent_s(self) -> float:
        return time.monotonic() - self.last_frame

    def note(self, report: Report) -> None:
        self.skipped_now = report.skipped
        if report.new_drops:
            self.dropped += report.new_drops
            log.warning("Overloaded: %d packets were dropped", report.new_drops)
        self._blame(report.problem or self._why_all_is_skipped())

    def count(self, frames: int) -> None:
        """Frames end a problem at once: the next report may come after the decisions that they bring."""
        self.received += frames
        self.last_frame = time.monotonic()
        self._blame(None)

    def _blame(self, cause: str | None) -> None:
        problem = cause and f"cannot receive on {self.source}: {cause}"
        if problem != self.problem:
            self.problem = problem
            log.warning("%s", f"Waiting: {problem}" if problem else f"Receiving on {self.source} again")

    def _why_all_is_skipped(self) -> str | None:
        """Such as a wrong baud rate, or a board whose address has changed."""
        if self.received > self._received_at_last_report:
            self._received_at_last_report, self._skipped_at_last_frame = self.received, self.skipped
            return None
        lately = self.skipped - self._skipped_at_last_frame
        del lately[OTHER_TRAFFIC]
        return Tally(skipped=lately).why_no_frames() if lately.total() >= USELESS_IN_A_ROW else None


class Delivery(NamedTuple):
    receiver: str
    batches: list[Frames]
    frames_before: int


def _refuse_what_cannot_work(source: Source) -> None:
    """An interface or address that is missing may still come; the rest needs a person."""
    if not isinstance(source, Interface | Udp):
        return
    try:
        PacketSocket(source).close()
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
        self._order = {"daemon": inlet, "sources": msgspec.to_builtins(list(sources.values()))}
        self._start()

    def receive(self) -> list[Delivery]:
        """Call it when the socket is readable."""
        plain, batches = unpack(self.socket.recv(copy=False).buffer)
        note, names = msgspec.convert(plain, Note), list(self.receivers)
        self._heard, self.ended = time.monotonic(), note.ended
        deliveries: dict[int, Delivery] = {}
        for frames, shares in zip(batches, note.shares, strict=True):
            for number, first, end in shares:
                state = self.receivers[names[number]]
                delivery = deliveries.setdefault(number, Delivery(names[number], [], state.received))
                delivery.batches.append(frames if len(shares) == 1 else frames[first:end])
                state.count(end - first)
        for state, report in zip(self.receivers.values(), note.reports, strict=False):
            if self.ended and report.problem:
                raise CsiSenseError(report.problem)
            state.note(report)
        return list(deliveries.values())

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
