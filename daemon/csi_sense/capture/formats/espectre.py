"""ESPectre's .npz recordings."""

from __future__ import annotations

import io
import math
import zipfile
import zlib
from collections.abc import Iterator
from tokenize import TokenError
from typing import Any

import numpy as np
from numpy.typing import NDArray

from csi_sense.capture.clocks import RadioClock
from csi_sense.capture.formats import esp32
from csi_sense.capture.formats.records import counted
from csi_sense.capture.frames import Frames
from csi_sense.capture.streams import Stream
from csi_sense.capture.tally import UNKNOWN_LAYOUT
from csi_sense.errors import CsiSenseError

ZIP_MAGIC = b"PK\x03\x04"
LARGEST_BYTES = 2**27
"""Of the file, and of its CSI unpacked: nearly three hours at 100 frames a second."""
BATCH_FRAMES = 4096
CLOCKS = ("wifi_rx_ts_us", "device_ticks_us")
AN_ARRAY = "an array does not tell its rate and layout; give them to `csi-sense import`"
DAMAGE = (
    *(zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError),
    *(TokenError, SyntaxError, LookupError, ValueError, TypeError, OverflowError),
)
"""What zipfile may raise, and what NumPy may for an array's header."""


def recognises(stream: Stream) -> bool:
    return stream.peek(4) == ZIP_MAGIC


def read(stream: Stream) -> Iterator[Frames]:
    buffers, time = _load(_whole(stream))
    for first in range(0, len(buffers), BATCH_FRAMES):
        rows = slice(first, first + BATCH_FRAMES)
        parts = list(esp32.decode(buffers[rows], channel=0, time=time[rows]))
        stream.tally.skip(UNKNOWN_LAYOUT, 0 if parts else len(buffers[rows]))
        yield from counted(parts, stream.tally)


def _whole(stream: Stream) -> io.BytesIO:
    """A zip file is read from its end."""
    content = io.BytesIO()
    while chunk := stream.read_chunk():
        if content.tell() + content.write(chunk) > LARGEST_BYTES:
            raise CsiSenseError(f"it is too large for a recording of ESPectre's, and {AN_ARRAY}")
    return content


def _load(content: io.BytesIO) -> tuple[NDArray[np.integer], NDArray[np.float64]]:
    try:
        with zipfile.ZipFile(content) as archive:
            names = {name.removesuffix(".npy") for name in archive.namelist()}
            if "csi_data" not in names or not names & {"duration_ms", *CLOCKS}:
                raise CsiSenseError(AN_ARRAY)
            buffers = _array(archive, "csi_data")
            if buffers.ndim != 2 or buffers.dtype.kind != "i" or not buffers.size:
                raise CsiSenseError(AN_ARRAY)
            for name in filter(names.__contains__, CLOCKS):
                if (stamps := _array(archive, name)).shape == buffers.shape[:1] and stamps.any():
                    return buffers, RadioClock().times(stamps.astype(np.int64))
            # Early recordings tell only how long they took.
            if not 0 < (seconds := _array(archive, "duration_ms").item() / 1000) < 2**31:
                raise ValueError("bad duration")
            return buffers, np.linspace(0, seconds, len(buffers), endpoint=False)
    except DAMAGE as error:
        raise CsiSenseError(f"the zip file is damaged or cut off ({error})") from error


def _array(archive: zipfile.ZipFile, name: str) -> NDArray[Any]:
    """Unlike `np.load`, this allocates nothing on a header's word."""
    with archive.open(f"{name}.npy") as member:
        np.lib.format.read_magic(member)
        shape, by_columns, dtype = np.lib.format.read_array_header_1_0(member)
        if dtype.kind not in "iuf" or not 0 <= (size := math.prod(shape) * dtype.itemsize) <= LARGEST_BYTES:
            raise ValueError(f"{name} is too large, or not of numbers")
        return np.frombuffer(member.read(size), dtype).reshape(shape, order="F" if by_columns else "C")
