"""A client's end of the control socket: a typed request for one room, and its answer."""

import socket
from pathlib import Path
from typing import TypeVar

import msgspec
import zmq

from csi_sense.errors import CsiSenseError
from csi_sense.ipc.addresses import CONTROL, address, socket_path

ANSWER_S = 5.0
LARGEST_REQUEST_BYTES = 2**19
DONE, REFUSED = b"done", b"refused"
OTHER_RELEASE = "the daemon is of another release; restart it if you have just upgraded"

Answer = TypeVar("Answer")


class NotRunningError(CsiSenseError):
    """No daemon listens in the socket folder."""


class Request(msgspec.Struct, frozen=True, tag=True):
    """It travels after the room's name, and before any bytes that go with it."""


class Line:
    """Each call makes its own connection, so threads may share a line and it outlives restarts."""

    def __init__(self, sockets: Path, room: str | None = None) -> None:
        """Without `room`, the daemon must have only one."""
        self.sockets, self.room = sockets, room

    def running(self) -> bool:
        try:
            self._knock()
        except NotRunningError:
            return False
        return True

    def ask(self, request: Request, answer: type[Answer], attached: bytes = b"") -> Answer:
        self._knock()
        line: zmq.Socket[bytes] = zmq.Context.instance().socket(zmq.REQ)
        with line:
            line.linger = 0
            line.connect(address(self.sockets, CONTROL))
            room = (self.room or "").encode(errors="replace")
            line.send_multipart([room, msgspec.json.encode(request), attached])
            if not line.poll(int(ANSWER_S * 1000)):
                raise CsiSenseError(
                    f"the daemon did not answer in {ANSWER_S:.0f} s; see `journalctl -u csi-sensed`"
                )
            outcome, *content = line.recv_multipart()
        if outcome == REFUSED:
            raise CsiSenseError(content[0].decode())
        try:
            return msgspec.json.decode(b"".join(content), type=answer)
        except msgspec.DecodeError:
            raise CsiSenseError(OTHER_RELEASE) from None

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
