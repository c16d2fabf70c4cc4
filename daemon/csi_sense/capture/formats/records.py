"""Reads the same field of many binary records at once."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from csi_sense.capture.frames import runs_of

Bytes = NDArray[np.uint8]
Offsets = NDArray[np.int64]


def rows_at(buffer: Bytes, start: Offsets, size: int) -> Bytes:
    """A copy of the `size` bytes at each start."""
    from_any_byte: Bytes = np.ndarray(
        (max(len(buffer) - size + 1, 0), size), np.uint8, buffer, strides=(1, 1)
    )
    return from_any_byte[start]


def fields_at(buffer: Bytes, start: Offsets, layout: np.dtype[Any]) -> NDArray[Any]:
    return rows_at(buffer, start, layout.itemsize).view(layout)[:, 0]


def numbers_at(buffer: Bytes, at: Offsets, kind: str) -> NDArray[Any]:
    """Past the buffer's end they are junk, which the caller's check of sizes must outvote."""
    count = len(buffer) - np.dtype(kind).itemsize + 1
    unaligned: NDArray[Any] = np.ndarray(count, kind, buffer, strides=(1,))
    return unaligned[np.minimum(at, count - 1)]


def layout_of(size: int, **fields: tuple[int, str]) -> np.dtype[Any]:
    """A record of `size` bytes, from the offset and type of the fields that matter."""
    offsets, formats = zip(*fields.values(), strict=True)
    return np.dtype({"names": list(fields), "offsets": offsets, "formats": formats, "itemsize": size})


def address_field(offset: int) -> tuple[int, str]:
    """The eight bytes that end with the address at this offset. `addresses` drops the first two."""
    return offset - 2, ">u8"


def addresses(field: NDArray[np.uint64]) -> NDArray[np.uint64]:
    return np.asarray(field & np.uint64(2**48 - 1))


def kinds_of(keys: NDArray[Any]) -> Iterator[tuple[Any, NDArray[np.intp]]]:
    """Each key, with the rows that have it."""
    if len(keys) and (keys == keys[0]).all():
        yield keys[0].item(), np.arange(len(keys))
        return
    order = np.argsort(keys, kind="stable")
    for run in runs_of(keys[order]):
        yield keys[order[run.start]].item(), order[run]
