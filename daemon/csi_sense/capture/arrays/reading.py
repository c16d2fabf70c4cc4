"""An array or table as frames, by what its user tells of it."""

from __future__ import annotations

import math
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from csi_sense.capture.arrays.description import Arrangement, Description, shape_text
from csi_sense.capture.arrays.stores import MAGICS, Store, Stored, opened_store
from csi_sense.capture.arrays.tables import Table
from csi_sense.capture.files import holds_csi
from csi_sense.capture.frames import Frames
from csi_sense.errors import CsiSenseError, explained

PIECE_VALUES = 2**18
LISTED = 10

Piece = tuple[Arrangement, NDArray[Any], NDArray[Any] | None]
"""Rows of CSI with the axis of time first, and their stamps."""


def read_array(path: Path, told: Description, scratch: Path) -> Iterator[Frames]:
    with explained(f"{path}"):
        with path.open("rb") as file:
            beginning = file.read(16)
        is_table = not beginning.startswith(MAGICS)
        if is_table and holds_csi(path):
            raise CsiSenseError("it is a capture already, which `inspect` and `replay` read as it is")
        done = 0
        for arrangement, rows, stamps in (
            _of_table(path, told) if is_table else _of_store(path, beginning, told, scratch)
        ):
            yield arrangement.frames(rows, _times(told, stamps, range(done, done + len(rows))))
            done += len(rows)
        if not done:
            raise CsiSenseError("it has no frames")


def _times(told: Description, stamps: NDArray[Any] | None, rows: range) -> NDArray[np.float64]:
    if stamps is None or told.time_unit is None:
        return np.arange(rows.start, rows.stop, dtype=np.float64) / (told.rate_hz or 1)
    time = stamps.real * told.time_unit.seconds
    if not ((time >= 0) & (time < 2**32)).all():
        raise CsiSenseError(
            f"--time: in {told.time_unit}, its times are negative, missing or past the year 2106"
        )
    return np.asarray(time, np.float64)


def _of_table(path: Path, told: Description) -> Iterator[Piece]:
    if told.key:
        raise CsiSenseError("--key is for .npz and .mat files; a table has --columns")
    with path.open("rb") as file:
        table = Table(file, told.columns, told.time)
        told.insist_on_all(table.shape, table.is_complex)
        if not (told.layout or "").strip().lower().startswith("time"):
            raise CsiSenseError("--layout: a table has a row a frame, so time comes first")
        arrangement = Arrangement(told, table.shape)
        for rows, stamps in table.pieces():
            yield arrangement, rows, stamps


def _of_store(path: Path, beginning: bytes, told: Description, scratch: Path) -> Iterator[Piece]:
    if told.columns:
        raise CsiSenseError("--columns is for tables; an .npz or .mat file has --key")
    with opened_store(path, beginning, scratch) as store:
        others = [name for name in store if name != told.time]
        csi = _named(store, told.key or (others[0] if len(others) == 1 else None), "--key")
        told.insist_on_all(csi.shape, csi.kind == "c")
        arrangement = Arrangement(told, csi.shape)
        axis, count = arrangement.time_axis, csi.shape[arrangement.time_axis]
        stamps = _named(store, told.time, "--time") if told.time else None
        if stamps and not math.prod(stamps.shape) == max(stamps.shape, default=1) == count:
            raise CsiSenseError(f"--time: it is {shape_text(stamps.shape)}, for {count} frames")
        step = PIECE_VALUES * count // max(math.prod(csi.shape), 1) + 1
        for first in range(0, count, step):
            rows = slice(first, first + step)
            piece = np.moveaxis(_along(csi, axis, rows), axis, 0)
            yield arrangement, piece, stamps and _along(stamps, stamps.shape.index(count), rows).ravel()


def _named(store: Store, name: str | None, option: str) -> Stored:
    if name not in store:
        raise CsiSenseError(
            f"{option} must name one of its arrays: {', '.join(list(store)[:LISTED]) or 'none'}"
        )
    if (stored := store[name]()).kind not in "iufc":
        raise CsiSenseError(f"{option}: {name} is not an array of numbers")
    return stored


def _along(stored: Stored, axis: int, rows: slice) -> NDArray[Any]:
    return stored.read(tuple(rows if each == axis else slice(None) for each in range(len(stored.shape))))
