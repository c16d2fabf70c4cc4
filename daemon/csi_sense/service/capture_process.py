"""The capture process. It only receives and forwards, so a slow moment in the daemon loses nothing.

Each message is a JSON note (skips so far, new drops, any problem), then the frames. When the daemon falls
behind, sending blocks, and the kernel drops and counts what no longer fits.
"""

from __future__ import annotations

import errno
import signal
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import zmq

from csi_sense.capture.files import read_csi
from csi_sense.capture.frames import Frames, in_pieces
from csi_sense.capture.packets import Tally, find_frames
from csi_sense.capture.playback import paced
from csi_sense.capture.sockets import Receiver, open_socket
from csi_sense.capture.wire import pack
from csi_sense.errors import CsiSenseError
from csi_sense.ipc.children import accept_order

HEARTBEAT_S = 3.0
RETRY_S = 1.0
QUEUED_BATCHES = 8
CAUSES = {errno.ENODEV: "there is no such interface", errno.ENETDOWN: "the interface is down"}

Message = tuple[dict[str, Any], Sequence[Frames]]


def from_socket(interface: str, listen: tuple[str, int] | None, tally: Tally) -> Iterator[Message]:
    while True:
        try:
            with open_socket(interface, listen) as source:
                receiver = Receiver(source)
                packets = receiver.receive(0)
                while True:
                    yield {"dropped": receiver.new_drops()}, find_frames(packets, tally) if packets else []
                    packets = receiver.receive(HEARTBEAT_S)
        except OSError as error:
            # Reloading the Wi-Fi driver takes the interface away for a while.
            yield {"problem": CAUSES.get(error.errno or 0, error.strerror)}, []
            time.sleep(RETRY_S)


def from_capture(path: str, tally: Tally) -> Iterator[Message]:
    """A saved file plays at the pace it was recorded; a pipe is read as it comes."""
    yield {}, []
    try:
        batches = in_pieces(read_csi(path, tally))
        for frames in paced(batches) if path != "-" and Path(path).is_file() else batches:
            yield {}, [frames]
        yield {"ended": True}, []
    except CsiSenseError as error:
        yield {"ended": True, "problem": str(error)}, []


def main() -> None:
    order, tally = accept_order(), Tally()
    if order["input"]:
        messages = from_capture(order["input"], tally)
    else:
        messages = from_socket(order["interface"], order["listen"], tally)
    with zmq.Context() as context, context.socket(zmq.PUSH) as daemon:
        daemon.sndhwm, daemon.sndbuf = QUEUED_BATCHES, 2**20
        daemon.connect(order["daemon"])
        for note, batches in messages:
            daemon.send(pack({**note, "skipped": tally.skipped}, batches))
        # The daemon ends this process, once it has read everything.
        signal.pause()


if __name__ == "__main__":
    main()
