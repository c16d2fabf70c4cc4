"""The subcarriers of each kind of Wi-Fi frame, for cards that report just those."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from csi_sense.capture.grids import Grid


class Tones(NamedTuple):
    """The numbers count on either side of the centre."""

    innermost: int
    outermost: int
    pilots: tuple[int, ...]
    to_a_bin: int = 1

    @property
    def numbers(self) -> NDArray[np.int64]:
        upper = np.arange(self.innermost, self.outermost + 1, dtype=np.int64)
        return np.concatenate([-upper[::-1], upper])

    def data_tones(self) -> NDArray[np.intp]:
        """The places of those that are no pilots."""
        return np.flatnonzero(~np.isin(np.abs(self.numbers), self.pilots))

    def grid(self, places: NDArray[np.intp] | slice = slice(None)) -> Grid:
        return Grid.around((self.numbers[places] / self.to_a_bin).tolist())


LEGACY = Tones(1, 26, (7, 21))
HT_20 = Tones(1, 28, (7, 21))
HT_40 = Tones(2, 58, (11, 25, 53))
VHT_80 = Tones(2, 122, (11, 39, 75, 103))
HE_20 = Tones(2, 122, (22, 48, 90, 116), 4)
HE_40 = Tones(3, 244, (10, 36, 78, 104, 144, 170, 212, 238), 4)
HE_80 = Tones(3, 500, (24, 92, 158, 226, 266, 334, 400, 468), 4)
# Of 160 MHz the lower half is read. Some firmware pads between the halves.
BEFORE_HE = {52: LEGACY, 56: HT_20, 114: HT_40, 242: VHT_80, 484: VHT_80, 498: VHT_80}
HE = {242: HE_20, 484: HE_40, 996: HE_80, 1992: HE_80, 2020: HE_80}


def tones_of(count: int, is_he: bool) -> Tones | None:
    return (HE if is_he else BEFORE_HE).get(count)
