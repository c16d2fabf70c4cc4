"""A frame as DCT coefficients across the band: the smooth ones are echoes, the rough ones the radio."""

from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from csi_sense.pipeline.bands import shapes

Floats = NDArray[np.floating[Any]]
"""Single precision wherever there are many."""

COLUMNS = 240
# A coefficient for every eight bins reaches echoes of 200 ns, which is as far as a body in the room shows.
BINS_PER_SMOOTH_COEFFICIENT = 8
ROUGH_COEFFICIENTS = 48


@dataclass(frozen=True, slots=True, eq=False)
class Basis:
    live: NDArray[np.intp]
    dct: Floats
    """Live bins to coefficients, smoothest first. A row's length is the RMS of what it describes."""
    smooth: int
    """How many of the coefficients carry movement."""
    columns: Floats
    """Smooth coefficients to the window's columns."""


@cache
def basis_for(bins: int, shape: int) -> Basis:
    live = np.flatnonzero(shapes(bins)[shape].live)
    count = len(live)
    smooth = max(7, count // BINS_PER_SMOOTH_COEFFICIENT)
    position = (live - live[0] + 0.5) / (live[-1] - live[0] + 1)
    cosines = np.cos(np.pi * np.outer(position, np.arange(min(count, 1 + smooth + ROUGH_COEFFICIENTS))))
    # Dead bins leave the cosines slightly skew. The first is the gain, which says nothing of the room.
    q, r = np.linalg.qr(cosines)
    unit = (q * np.sign(np.diag(r)))[:, 1:]
    at = np.linspace(0, count - 1, COLUMNS)
    columns = np.array([np.interp(at, np.arange(count), cosine) for cosine in unit.T[:smooth]])
    scale = np.sqrt(count)
    return Basis(live, (unit / scale).astype(np.float32), smooth, (columns * scale).astype(np.float32))


def squared_lengths(rows: Floats) -> Floats:
    return np.asarray(np.einsum("ij,ij->i", rows, rows))


def middle(values: Floats) -> float:
    """The upper median; np.median costs ten times as much on arrays this small."""
    return float(np.partition(values, len(values) // 2)[len(values) // 2])


def centred(rows: Floats) -> Floats:
    """Less their mean, which np.mean takes three times as long over."""
    return np.asarray(rows - np.full(len(rows), 1 / len(rows), rows.dtype) @ rows)
