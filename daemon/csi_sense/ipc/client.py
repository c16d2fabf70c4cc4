"""Talk to the running daemon. Free of numpy, so that `csi-sense status` starts quickly."""

from __future__ import annotations

import json
import socket
import time
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

import zmq

from csi_sense.calibration.progress import DEFAULT_DELAY_S, DEFAULT_SECONDS, Change, Progress
from csi_sense.errors import CsiSenseError
from csi_sense.ipc.addresses import CONTROL, address, socket_path
from csi_sense.pipeline.reasons import Reason

if TYPE_CHECKING:
    from csi_sense.calibration.profile import Take, Takes

ANSWER_S = 5.0
POLL_S = 0.2
LARGEST_REQUEST_BYTES = 2**28


class NotRunningError(CsiSenseError):
    """No daemon listens in the socket folder."""


class Client:
    """Each call makes its own connection, so threads may share a client and it outlives restarts."""

    def __init__(self, sockets: Path) -> None:
        self.sockets = sockets

    def running(self) -> bool:
        try:
            self._knock()
        except NotRunningError:
            return False
        return True

    def status(self) -> dict[str, Any]:
        return self._ask({"ask": "status"})

    def adjust(self, **values: float) -> None:
        """Set `sensitivity`, `motion_off_delay_s` or `presence_hold_s`. It lasts over restarts."""
        self._ask({"ask": "adjust", "values": values})

    def start(self, change: Change, takes: Takes | None = None) -> int:
        """Have the daemon change its profile. Returns the job's number at once."""
        parts = []
        if takes is not None:
            from csi_sense.calibration.profile import pack_takes

            parts = [pack_takes(takes)]
            if len(parts[0]) > LARGEST_REQUEST_BYTES:
                raise CsiSenseError(
                    f"the daemon takes {LARGEST_REQUEST_BYTES >> 20} MB at a time; name fewer labels"
                )
        return int(self._ask({"ask": "change", **asdict(change)}, *parts)["job"])

    def calibrate(
        self,
        labels: Sequence[str],
        seconds: float = DEFAULT_SECONDS,
        delay_s: float = DEFAULT_DELAY_S,
        attended: bool = True,
    ) -> int:
        return self.start(Change("record", tuple(labels), seconds, delay_s, attended))

    def correct(self, label: str, take: Take) -> int:
        """Add a take to a label, keeping those it has."""
        (label,) = Change.parse({"action": "correct", "labels": [label]}).labels
        return self.start(Change("correct"), {label: [take]})

    def remove(self, labels: Sequence[str]) -> int:
        return self.start(Change("remove", tuple(labels)))

    def reset(self) -> int:
        return self.start(Change("reset"))

    def undo(self) -> int:
        return self.start(Change("undo"))

    def cancel(self) -> bool:
        """Whether there was anything to cancel."""
        return bool(self._ask({"ask": "cancel"})["cancelled"])

    def progress(self, job: int) -> Progress:
        return Progress(**self._ask({"ask": "progress", "job": job}))

    def follow(self, job: int) -> Iterator[Progress]:
        while not (progress := self.progress(job)).finished:
            yield progress
            time.sleep(POLL_S)
        yield progress

    def _knock(self) -> None:
        """ZeroMQ would wait in silence; a plain connection says at once why there is no answer."""
        try:
            with socket.socket(socket.AF_UNIX) as probe:
                probe.settimeout(ANSWER_S)
                probe.connect(socket_path(self.sockets, CONTROL))
        except PermissionError:
            raise CsiSenseError(
                f"you may not use {self.sockets}; run `sudo adduser $USER csi-sense`, then log in again"
            ) from None
        except BlockingIOError:
            pass  # It is there, but behind with its connections.
        except OSError:
            raise NotRunningError(
                f"the daemon is not running (no socket in {self.sockets}); "
                "start it with `sudo systemctl start csi-sensed` or `csi-sense run`"
            ) from None

    def _ask(self, request: dict[str, Any], *parts: bytes) -> dict[str, Any]:
        self._knock()
        line: zmq.Socket[bytes] = zmq.Context.instance().socket(zmq.REQ)
        with line:
            line.linger = 0
            line.connect(address(self.sockets, CONTROL))
            line.send_multipart([json.dumps(request).encode(), *parts])
            if not line.poll(int(ANSWER_S * 1000)):
                raise CsiSenseError(
                    f"the daemon did not answer in {ANSWER_S:.0f} s; see `journalctl -u csi-sensed`"
                )
            answer: dict[str, Any] = json.loads(line.recv())
        if "error" in answer:
            raise CsiSenseError(answer["error"])
        return answer


def why_no_signal(status: dict[str, Any]) -> str:
    """The likeliest reason why a daemon with this status has nothing to sense with."""
    health, sender = status["health"], status["sensing"]["sender"]
    if problem := status["capture"]["problem"]:
        cause = problem
    elif not health["frames_received"]:
        cause = f"no CSI packets have arrived on {status['source']}"
    elif health["silent_s"] > 3:
        cause = f"no CSI packets have arrived on {status['source']} for {health['silent_s']:.0f} s"
    elif (blind := health["blind"]) and blind["reason"] not in (Reason.NO_PACKETS, Reason.WARMING_UP):
        cause = blind["explained"]
    else:
        cause = "CSI arrives, but too little is usable" + (
            f" from the pinned sender {sender}" if sender else ""
        )
    return f"{cause}; run `csi-sense doctor`"
