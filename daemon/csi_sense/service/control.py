"""The daemon's end of the control socket."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import msgspec
import zmq

from csi_sense.errors import CsiSenseError
from csi_sense.ipc.addresses import CONTROL, address
from csi_sense.ipc.client import AskHome, Flush, RoomRequest
from csi_sense.ipc.history import Erase
from csi_sense.ipc.line import DONE, LARGEST_REQUEST_BYTES, OTHER_RELEASE, REFUSED

LARGEST_JSON_BYTES = 2**16

AnyRequest = AskHome | Erase | Flush | RoomRequest
Answer = Callable[[str | None, AnyRequest, bytes], object]
"""From the room's name, the request and the bytes that go with it."""

_decoder: msgspec.json.Decoder[AnyRequest] = msgspec.json.Decoder(AnyRequest)


def parse_request(parts: Sequence[bytes]) -> tuple[str | None, AnyRequest, bytes]:
    if len(parts) != 3 or max(len(parts[0]), len(parts[1])) > LARGEST_JSON_BYTES:
        raise CsiSenseError("a request is a room, one JSON object of 64 kB at most, and its bytes")
    try:
        return parts[0].decode() or None, _decoder.decode(parts[1]), parts[2]
    except (ValueError, RecursionError) as error:
        raise CsiSenseError(f"{str(error)[:200]}: perhaps {OTHER_RELEASE}") from None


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
            reply = [DONE, msgspec.json.encode(self._answer(*parse_request(parts[1:])))]
        except CsiSenseError as error:
            reply = [REFUSED, str(error).encode(errors="replace")]
        self.socket.send_multipart([client, b"", *reply])
