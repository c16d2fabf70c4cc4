"""Describes a frame by its ripples across the band: slow ones are short echoes, fast ones the receiver's."""

from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from csi_sense.pipeline.bands import shapes

Floats = NDArray[np.floating[Any]]
"""Single precision wherever there are many."""

COLUMNS = 240
# A ripple for every eight bins reaches echoes of 200 ns, which is as far as a body in the room shows.
BINS_PER_SMOOTH_RIPPLE = 8
ROUGH_RIPPLES = 48


@dataclass(frozen=True, slots=True, eq=False)
class Basis:
    live: NDArray[np.intp]
    ripples: Floats
    """Live bins to coefficients, smoothest first. A row's length is the RMS of what it describes."""
    smooth: int
    """How many of the coefficients carry movement."""
    columns: Floats
    """Smooth coefficients to the window's columns."""


@cache
def basis_for(bins: int, shape: int) -> Basis:
    live = np.flatnonzero(shapes(bins)[shape].live)
    count = len(live)
    smooth = max(7, count // BINS_PER_SMOOTH_RIPPLE)
    position = (live - live[0] + 0.5) / (live[-1] - live[0] + 1)
    cosines = np.cos(np.pi * np.outer(position, np.arange(min(count, 1 + smooth + ROUGH_RIPPLES))))
    # Dead bins leave the cosines slightly skew. The first is the gain, which says nothing of the room.
    q, r = np.linalg.qr(cosines)
    unit = (q * np.sign(np.diag(r)))[:, 1:]
    at = np.linspace(0, count - 1, COLUMNS)
    columns = np.array([np.interp(at, np.arange(count), ripple) for ripple in unit.T[:smooth]])
    scale = np.sqrt(count)
    return Basis(live, (unit / scale).astype(np.float32), smooth, (columns * scale).astype(np.float32))
