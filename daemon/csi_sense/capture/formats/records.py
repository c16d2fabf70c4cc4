"""Reads the same field of many binary records at once."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from csi_sense.capture.frames import ANONYMOUS, Frames, Placed, in_arrival_order, runs_of
from csi_sense.capture.tally import Tally

Bytes = NDArray[np.uint8]
Offsets = NDArray[np.int64]
MAC_HEADER_BYTES = 24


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


def layout_of(size: int, /, **fields: tuple[int, str]) -> np.dtype[Any]:
    """A record of `size` bytes, from the offset and type of the fields that matter."""
    offsets, formats = zip(*fields.values(), strict=True)
    return np.dtype({"names": list(fields), "offsets": offsets, "formats": formats, "itemsize": size})


def address_field(offset: int) -> tuple[int, str]:
    """The eight bytes that end with the address at this offset. `addresses` drops the first two."""
    return offset - 2, ">u8"


def addresses(field: NDArray[np.uint64]) -> NDArray[np.uint64]:
    return np.asarray(field & np.uint64(2**48 - 1))


def mac_header(buffer: Bytes, start: Offsets, size: NDArray[np.integer]) -> dict[str, NDArray[Any]]:
    """The columns of `Frames` that come from the 802.11 frames here. They may be missing."""
    present = size >= MAC_HEADER_BYTES
    return {
        "frame_control": numbers_at(buffer, start, "u1") * present,
        "sender": np.where(present, addresses(numbers_at(buffer, start + 8, ">u8")), np.uint64(ANONYMOUS)),
        "sequence": numbers_at(buffer, start + 22, "<u2") * present,
    }


def kinds_of(keys: NDArray[Any]) -> Iterator[tuple[Any, NDArray[np.intp]]]:
    """Each key, with the rows that have it."""
    if len(keys) and (keys == keys[0]).all():
        yield keys[0].item(), np.arange(len(keys))
        return
    order = np.argsort(keys, kind="stable")
    for run in runs_of(keys[order]):
        yield keys[order[run.start]].item(), order[run]


def placed(packets: NDArray[np.intp], frames: Frames) -> Placed:
    """For frames of which each of these packets gave as many."""
    return np.repeat(packets, len(frames) // len(packets)), frames


def counted(parts: Sequence[Placed], tally: Tally) -> list[Frames]:
    """In arrival order."""
    tally.frames += sum(len(frames) for _, frames in parts)
    return [frames for _, frames in in_arrival_order(parts)]


def bit_fields(packed: Bytes, first_bit: NDArray[Any], bits: int) -> NDArray[np.int16]:
    """The signed numbers that begin at these bits of each row. Each must lie within two bytes."""
    rows, size = packed.shape
    word_at_any_byte: NDArray[np.int16] = np.ndarray((rows, size - 1), "<i2", packed, strides=(size, 1))
    words: NDArray[np.int16] = word_at_any_byte.take(first_bit // 8, axis=1)
    # Up to the word's top and back, which extends the sign.
    words <<= (16 - bits - first_bit % 8).astype(np.int16)
    words >>= 16 - bits
    return words
