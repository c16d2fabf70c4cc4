"""Read capture files and streams of any format, told apart by content, in bounded memory."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from io import BufferedIOBase
from pathlib import Path
from typing import cast

from csi_sense.capture.formats import atheros, espectre, feitcsi, intel, logs, pcap, pcapng, picoscenes
from csi_sense.capture.frames import Frames
from csi_sense.capture.streams import CHUNK_BYTES, Stream
from csi_sense.capture.tally import Tally
from csi_sense.errors import CsiSenseError, explained

FORMATS = (pcap, pcapng, espectre, picoscenes, feitcsi, atheros, intel)
"""Each has `recognises(stream)` and `read(stream)`. The surest signs come first."""
ARRAY_MAGICS = (b"\x93NUMPY", b"MATLAB")


def read_capture(
    path: Path | str, tally: Tally | None = None, progress: Callable[[int], object] | None = None
) -> Iterator[Frames]:
    """Every CSI frame of a file ("-" is standard input), about a megabyte at a time.

    `tally` collects what was skipped, and `progress` is told how many more bytes of the file are done.
    """
    with explained(f"{path}"), sys.stdin.buffer if str(path) == "-" else Path(path).open("rb") as file:
        done = 0
        for frames in read_stream(cast(BufferedIOBase, file), tally or Tally()):
            yield frames
            if progress and file.seekable():
                progress(file.tell() - done)
                done = file.tell()


def read_csi(
    path: Path | str, tally: Tally | None = None, progress: Callable[[int], object] | None = None
) -> Iterator[Frames]:
    """Like `read_capture`, but a file without any CSI is an error that says what it holds instead."""
    tally = tally or Tally()
    yield from read_capture(path, tally, progress)
    if not tally.frames:
        raise CsiSenseError(f"{path}: no CSI frames: {tally.why_no_frames()}")


def holds_csi(path: Path) -> bool:
    with suppress(CsiSenseError):
        return any(read_capture(path))
    return False


def read_stream(file: BufferedIOBase, tally: Tally, chunk_bytes: int = CHUNK_BYTES) -> Iterator[Frames]:
    stream = Stream(file, tally, chunk_bytes)
    if not stream.peek(1):
        raise CsiSenseError("the capture is empty (0 bytes)")
    if stream.peek(6) in ARRAY_MAGICS:
        raise CsiSenseError(espectre.AN_ARRAY)
    # A serial log has no sign of its own: it may begin with any noise.
    found = next((each for each in FORMATS if each.recognises(stream)), logs)
    yield from filter(len, found.read(stream))
