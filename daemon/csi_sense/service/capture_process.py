"""The capture process. It only receives and forwards, so a slow moment in the daemon loses nothing.

When the daemon falls behind, sending blocks, and the kernel drops and counts what no longer fits.
"""

from __future__ import annotations

import errno
import os
import signal
import threading
import time
import traceback
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import msgspec
import zmq

from csi_sense.capture.files import read_csi
from csi_sense.capture.frames import Frames, in_pieces
from csi_sense.capture.packets import find_frames
from csi_sense.capture.playback import paced
from csi_sense.capture.sockets import Receiver, open_socket
from csi_sense.capture.sources import CaptureFile, Interface, Source, Udp
from csi_sense.capture.tally import Tally
from csi_sense.capture.wire import pack
from csi_sense.errors import CsiSenseError
from csi_sense.ipc.children import accept_order

HEARTBEAT_S = 3.0
RETRY_S = 1.0
QUEUED_BATCHES = 8
CAUSES = {errno.ENODEV: "there is no such interface", errno.ENETDOWN: "the interface is down"}

Message = tuple[dict[str, Any], Sequence[Frames]]


def socket_arguments(source: Interface | Udp) -> tuple[str, tuple[str, int] | None]:
    return (source.name, None) if isinstance(source, Interface) else ("", (source.host, source.port))


def from_socket(source: Interface | Udp, tally: Tally) -> Iterator[Message]:
    while True:
        try:
            with open_socket(*socket_arguments(source)) as opened:
                receiver = Receiver(opened)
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


def forward(name: str, source: Source, inlet: str) -> None:
    tally = Tally()
    assert isinstance(source, CaptureFile | Interface | Udp)
    messages = (
        from_capture(source.path, tally) if isinstance(source, CaptureFile) else from_socket(source, tally)
    )
    daemon: zmq.Socket[bytes] = zmq.Context.instance().socket(zmq.PUSH)
    daemon.sndhwm, daemon.sndbuf = QUEUED_BATCHES, 2**20
    daemon.connect(inlet)
    try:
        for note, batches in messages:
            daemon.send(pack({**note, "receiver": name, "skipped": tally.skipped}, batches))
    except Exception:
        traceback.print_exc()
        os._exit(1)
    threading.Event().wait()


def main() -> None:
    order = accept_order()
    for name, source in msgspec.convert(order["sources"], dict[str, Source]).items():
        threading.Thread(target=forward, args=(name, source, order["daemon"]), daemon=True).start()
    # The daemon ends this process, once it has read everything.
    signal.pause()


if __name__ == "__main__":
    main()
