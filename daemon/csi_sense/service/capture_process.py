"""The capture process. It only receives and forwards, so a slow moment in the daemon loses nothing.

When the daemon falls behind, sending blocks, and the kernel drops and counts what no longer fits.
"""

from __future__ import annotations

import signal
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import msgspec
import zmq

from csi_sense.capture.files import read_csi
from csi_sense.capture.frames import Frames, in_pieces
from csi_sense.capture.listening import Listener, Share
from csi_sense.capture.playback import paced
from csi_sense.capture.receivers import LiveSource, Receiver
from csi_sense.capture.sources import CaptureFile, Source
from csi_sense.capture.tally import Tally
from csi_sense.capture.wire import pack
from csi_sense.errors import CsiSenseError
from csi_sense.ipc.children import accept_order

HEARTBEAT_S = 3.0
REPORT_S = 1.0
QUEUED_BATCHES = 8


class Report(NamedTuple):
    """How one receiver is doing."""

    skipped: dict[str, int]
    new_drops: int = 0
    problem: str | None = None


class Note(msgspec.Struct, array_like=True):
    """What goes with some batches. Receivers are known by their place in the order."""

    shares: list[list[Share]] = []
    """For each batch."""
    reports: list[Report] = []
    """For each receiver, now and then."""
    ended: bool = False


Message = tuple[Note, Sequence[Frames]]


def from_radios(sources: Sequence[LiveSource]) -> Iterator[Message]:
    receivers = [Receiver(source, Tally()) for source in sources]
    listener, report_due = Listener(receivers), 0.0
    while True:
        heard = listener.hear(HEARTBEAT_S if report_due else 0)
        note = Note([shares for _, shares in heard])
        if time.monotonic() >= report_due:
            report_due = time.monotonic() + REPORT_S
            note.reports = [Report(each.tally.skipped, each.new_drops(), each.problem) for each in receivers]
        if heard or note.reports:
            yield note, [frames for frames, _ in heard]


def from_capture(path: str) -> Iterator[Message]:
    """A saved file plays at the pace it was recorded; a pipe is read as it comes."""
    tally, problem = Tally(), None
    try:
        batches = in_pieces(read_csi(path, tally))
        for frames in paced(batches) if path != "-" and Path(path).is_file() else batches:
            yield Note([[Share(0, 0, len(frames))]], [Report(tally.skipped)]), [frames]
    except CsiSenseError as error:
        problem = str(error)
    yield Note(reports=[Report(tally.skipped, problem=problem)], ended=True), []


def main() -> None:
    order = accept_order()
    sources = msgspec.convert(order["sources"], list[Source])
    live = [source for source in sources if not isinstance(source, CaptureFile)]
    messages = from_capture(sources[0].path) if isinstance(sources[0], CaptureFile) else from_radios(live)
    daemon: zmq.Socket[bytes] = zmq.Context.instance().socket(zmq.PUSH)
    daemon.sndhwm, daemon.sndbuf = QUEUED_BATCHES, 2**20
    daemon.connect(order["daemon"])
    for note, batches in messages:
        daemon.send(pack(note, batches), copy=False)
    # The daemon ends this process, once it has read everything.
    signal.pause()


if __name__ == "__main__":
    main()
