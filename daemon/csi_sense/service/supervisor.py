"""The daemon's side of the capture process: it takes its batches, keeps its counts, and restarts it."""

from __future__ import annotations

import errno
import logging
import time
from collections import Counter
from typing import Any

import zmq

from csi_sense.capture.frames import Frames
from csi_sense.capture.sockets import open_socket
from csi_sense.capture.wire import unpack
from csi_sense.config.keys import Config
from csi_sense.errors import CsiSenseError
from csi_sense.ipc.addresses import CAPTURE, address
from csi_sense.ipc.children import start_child, stop_child
from csi_sense.service.capture_process import HEARTBEAT_S, QUEUED_BATCHES

log = logging.getLogger(__name__)

HUNG_AFTER_S = 4 * HEARTBEAT_S
RESTART_PAUSE_S = 2.0


class CaptureSupervisor:
    def __init__(self, context: zmq.Context[Any], config: Config, capture_file: str | None) -> None:
        self.received = self.dropped = self.restarts = 0
        self.problem: str | None = None
        self.ended = False
        """A capture file or pipe has been read to its end."""
        listen = config.listen and (config.listen.host, config.listen.port)
        if capture_file:
            self.source = "standard input" if capture_file == "-" else capture_file
        else:
            self.source = f"UDP {config.listen}" if listen else config.interface
            self._refuse_what_cannot_work(config.interface, listen)
        self.socket = context.socket(zmq.PULL)
        self.socket.rcvhwm = QUEUED_BATCHES
        self.socket.bind(inlet := address(config.sockets, CAPTURE))
        self._order = {
            "daemon": inlet,
            "input": capture_file,
            "interface": config.interface,
            "listen": listen,
        }
        self._skipped_before: Counter[str] = Counter()
        self._skipped: dict[str, int] = {}
        self._start()

    def _refuse_what_cannot_work(self, interface: str, listen: tuple[str, int] | None) -> None:
        """An interface or address that is missing may still come; the rest needs a person."""
        try:
            open_socket(interface, listen).close()
        except OSError as error:
            if error.errno == errno.EPERM and not listen:
                raise CsiSenseError(
                    f"reading {interface} needs CAP_NET_RAW: use the service, sudo, --listen or --input"
                ) from None
            if error.errno not in (errno.ENODEV, errno.EADDRNOTAVAIL):
                raise CsiSenseError(f"cannot receive on {self.source}: {error.strerror}") from None

    @property
    def skipped(self) -> Counter[str]:
        return self._skipped_before + Counter(self._skipped)

    def receive(self) -> list[Frames]:
        note, batches = unpack(self.socket.recv(copy=False).buffer)
        self._heard, self._skipped, self.ended = time.monotonic(), note["skipped"], "ended" in note
        self.received += sum(map(len, batches))
        if dropped := note.get("dropped"):
            self.dropped += dropped
            log.warning("Overloaded: %d packets were dropped", dropped)
        if self.ended and "problem" in note:
            raise CsiSenseError(note["problem"])
        problem = f"cannot receive on {self.source}: {note['problem']}" if "problem" in note else None
        if problem != self.problem:
            self.problem = problem
            log.warning("%s", f"Waiting: {problem}" if problem else f"Receiving on {self.source} again")
        return batches

    def attend(self) -> None:
        now, died = time.monotonic(), self.process.poll() is not None
        if self._order["input"]:
            if died:
                raise CsiSenseError(f"the capture process died, and {self.source} cannot be taken up again")
        elif now > self._started + RESTART_PAUSE_S and (died or now > self._heard + HUNG_AFTER_S):
            if self.socket.poll(0):
                return  # It is the daemon that was held up.
            log.warning("The capture process %s; starting another", "died" if died else "hangs")
            self.close()
            self._skipped_before, self._skipped = self.skipped, {}
            self.restarts += 1
            self._start()

    def close(self) -> None:
        stop_child(self.process)

    def _start(self) -> None:
        self.process = start_child("csi_sense.service.capture_process", self._order)
        self._started = self._heard = time.monotonic()
