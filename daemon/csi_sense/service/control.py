"""The daemon's end of the control socket: a JSON request, perhaps with takes, and a JSON answer."""

from __future__ import annotations

import json
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import zmq

from csi_sense.errors import CsiSenseError
from csi_sense.ipc.addresses import CONTROL, address
from csi_sense.ipc.client import LARGEST_REQUEST_BYTES

LARGEST_JSON_BYTES = 2**16

Answer = Callable[[dict[str, Any], bytes], dict[str, Any]]


def parse_request(parts: Sequence[bytes]) -> tuple[dict[str, Any], bytes]:
    try:
        if len(parts) in (1, 2) and len(parts[0]) <= LARGEST_JSON_BYTES:
            return {**json.loads(parts[0])}, b"".join(parts[1:])
    except (ValueError, TypeError, RecursionError):
        pass
    raise CsiSenseError("a request is one JSON object of 64 kB at most")


class ControlServer:
    def __init__(self, context: zmq.Context[Any], sockets: Path, answer: Answer) -> None:
        self._answer = answer
        # Unlike REP, a ROUTER never waits for a client that has gone.
        self.socket = context.socket(zmq.ROUTER)
        self.socket.maxmsgsize, self.socket.rcvhwm, self.socket.sndhwm = LARGEST_REQUEST_BYTES, 2, 8
        self.socket.bind(address(sockets, CONTROL))

    def serve(self) -> None:
        """Call it when the socket is readable."""
        client, *parts = self.socket.recv_multipart()
        try:
            answer = self._answer(*parse_request(parts[1:]))
        except CsiSenseError as error:
            answer = {"error": str(error)}
        self.socket.send_multipart([client, b"", json.dumps(answer).encode()])
