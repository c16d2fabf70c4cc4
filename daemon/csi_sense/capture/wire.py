"""A note and some frames as one ZeroMQ message: a JSON head, then the arrays' own bytes."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import msgspec
import numpy as np

from csi_sense.capture.frames import HEADER, Frames
from csi_sense.capture.grids import Grid

LENGTH_BYTES = ALIGNMENT = 8


class _Batch(msgspec.Struct, array_like=True):
    count: int
    grid: Grid
    sample_type: str


_decode_head = msgspec.json.Decoder(tuple[Any, list[_Batch]]).decode


def pack(note: object, batches: Sequence[Frames]) -> bytes:
    shapes = [_Batch(len(frames), frames.grid, frames.samples.dtype.str) for frames in batches]
    head = msgspec.json.encode([note, shapes], enc_hook=np.generic.item)
    parts: list[bytes | memoryview] = [len(head).to_bytes(LENGTH_BYTES), head, _padding(len(head))]
    for frames in batches:
        for column in frames.columns:
            parts += np.ascontiguousarray(column).data, _padding(column.nbytes)
    return b"".join(parts)


def _padding(size: int) -> bytes:
    return bytes(-size % ALIGNMENT)


def unpack(message: memoryview) -> tuple[Any, list[Frames]]:
    """The note is plain data, and the frames are views of the message."""
    at = LENGTH_BYTES + int.from_bytes(message[:LENGTH_BYTES])
    note, shapes = _decode_head(message[LENGTH_BYTES:at])

    def next_array(shape: int | tuple[int, int], dtype: np.dtype[Any] | str) -> Any:
        nonlocal at
        at += -at % ALIGNMENT
        array: Any = np.ndarray(shape, dtype, message, at)
        at += array.nbytes
        return array

    batches = []
    for batch in shapes:
        columns = [next_array(batch.count, dtype) for dtype in HEADER.values()]
        columns.append(next_array((batch.count, 2 * batch.grid.width), batch.sample_type))
        batches.append(Frames(batch.grid, *columns))
    return note, batches
