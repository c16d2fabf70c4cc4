"""Which subcarriers a radio measures, and how they are spread over the bins that sensing works on."""

from __future__ import annotations

from collections.abc import Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from csi_sense.errors import CsiSenseError

BIN_HZ = 312_500
"""The spacing of subcarriers up to 802.11ac. 802.11ax has four to a bin."""
WIDTHS = (64, 128, 256)
"""The bins of 20, 40 and 80 MHz."""
MOST_SUBCARRIERS = 1024
BAND_5_GHZ = 0xC000


def channel_at(mhz: ArrayLike) -> NDArray[np.int64]:
    """0 for a frequency that is no channel of the 2.4 or 5 GHz band."""
    mhz = np.asarray(mhz, np.int64)
    at_2_ghz, at_5_ghz = (mhz > 2407) & (mhz < 2485), (mhz > 5000) & (mhz < 5925)
    return np.asarray(at_2_ghz * np.minimum((mhz - 2407) // 5, 14) + at_5_ghz * ((mhz - 5000) // 5))


def chanspec_at(mhz: ArrayLike, bins: int) -> NDArray[Any]:
    return chanspec_of(channel_at(mhz), bins, np.greater(mhz, 3000))


def chanspec_of(centre_channel: ArrayLike, bins: int, at_5_ghz: ArrayLike) -> NDArray[Any]:
    """As `channels` has it, but without the primary channel's place, which few radios give."""
    width = (2 + WIDTHS.index(bins)) << 11
    return np.asarray(np.asarray(centre_channel, np.int64) & 0xFF | width | np.where(at_5_ghz, BAND_5_GHZ, 0))


class Grid(NamedTuple):
    bins: int
    subcarriers: tuple[float, ...] | None = None
    """Where each measured value lies, in bins from the centre, ascending. None is one for every bin."""

    @classmethod
    def checked(cls, bins: int, subcarriers: Sequence[float] | None = None) -> Grid:
        if bins not in WIDTHS:
            raise CsiSenseError(f"a band has 64, 128 or 256 bins, not {bins}")
        if subcarriers is None:
            return cls(bins)
        if not 2 <= len(subcarriers) <= MOST_SUBCARRIERS:
            raise CsiSenseError(f"a frame has 2 to {MOST_SUBCARRIERS} subcarriers, not {len(subcarriers)}")
        if not all(abs(position) <= bins / 2 for position in subcarriers):
            raise CsiSenseError(f"the subcarriers must lie between {-bins // 2} and {bins // 2}")
        positions = np.array(subcarriers, np.float32)
        if (np.diff(positions) <= 0).any():
            raise CsiSenseError("the subcarriers must be in ascending order")
        return cls(bins, tuple(positions.tolist()))

    @classmethod
    def around(cls, subcarriers: Sequence[float]) -> Grid:
        """The narrowest band that holds them."""
        reach = max(map(abs, subcarriers), default=0)
        return cls.checked(next((bins for bins in WIDTHS if reach <= bins / 2), WIDTHS[-1]), subcarriers)

    @property
    def positions(self) -> NDArray[np.float64]:
        if self.subcarriers is None:
            return np.arange(self.bins, dtype=np.float64) - self.bins // 2
        return np.array(self.subcarriers, np.float64)

    @property
    def width(self) -> int:
        """How many values are measured."""
        return self.bins if self.subcarriers is None else len(self.subcarriers)

    def spread_amplitude(self, measured: NDArray[np.float32]) -> NDArray[np.float32]:
        return measured if self.subcarriers is None else measured @ _interpolation(self)

    def spread(self, measured: NDArray[np.complex64]) -> NDArray[np.complex64]:
        """Measured bins keep their values, those between are interpolated, and those outside are 0."""
        if self.subcarriers is None:
            return measured
        weights = _interpolation(self)
        # The phase turns across the band, so a straight line between two values would sag in amplitude.
        direction = np.exp(1j * np.angle(measured @ weights))
        csi = (self.spread_amplitude(np.abs(measured)) * direction).astype(np.complex64)
        value, exact_bin = np.nonzero(weights == 1)
        csi[:, exact_bin] = measured[:, value]
        return csi


@lru_cache(64)
def _interpolation(grid: Grid) -> NDArray[np.float32]:
    """A row a measured value, a column a bin."""
    bins, positions = Grid(grid.bins).positions, grid.positions
    weights = np.zeros((grid.width, grid.bins), np.float32)
    inside = np.flatnonzero((bins >= positions[0]) & (bins <= positions[-1]))
    place = np.interp(bins[inside], positions, np.arange(grid.width))
    below, share_above = place.astype(int), place % 1
    weights[np.minimum(below + 1, grid.width - 1), inside] = share_above
    weights[below, inside] = 1 - share_above
    return weights
