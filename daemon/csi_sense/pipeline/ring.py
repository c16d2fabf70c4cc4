"""The last two seconds of one link. Work on single packets is done once, on the way in."""

import math
from collections import deque
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from csi_sense.pipeline.basis import Basis, Floats, centred
from csi_sense.pipeline.flicker import FlickerFilter
from csi_sense.pipeline.hops import HOP_S
from csi_sense.pipeline.links import LinkFrames

SPAN_S = 2.0
HOPS = round(SPAN_S / HOP_S)


@dataclass(frozen=True, slots=True)
class Stretch:
    """Some consecutive packets of one link, with their gain taken out."""

    time: NDArray[np.float64]
    coefficients: Floats
    amplitude_sum: Floats


class Ring:
    def __init__(self, basis: Basis) -> None:
        self._basis = basis
        self._flicker = FlickerFilter()
        self._hops: deque[Stretch | None] = deque(maxlen=HOPS)

    def push(self, heard: LinkFrames | None) -> None:
        if heard is None:
            self._hops.append(None)
            return
        amplitude = self._flicker.mended(heard.amplitude.take(self._basis.live, axis=1))
        self._hops.append(Stretch(heard.frames.time, amplitude @ self._basis.dct, amplitude.sum(axis=0)))

    def latest_change(self) -> float:
        """The power in a packet of the smooth coefficients' change over the last two hops, noise included."""
        stretches = [stretch for stretch in list(self._hops)[-2:] if stretch]
        if len(stretches) < 2:
            return math.inf
        rows = centred(np.concatenate([each.coefficients[:, : self._basis.smooth] for each in stretches]))
        return float(np.vdot(rows, rows)) / (len(rows) - 1)

    def contents(self) -> Stretch | None:
        stretches = [stretch for stretch in self._hops if stretch]
        if not stretches:
            return None
        return Stretch(
            np.concatenate([stretch.time for stretch in stretches]),
            np.concatenate([stretch.coefficients for stretch in stretches]),
            np.add.reduce([stretch.amplitude_sum for stretch in stretches]),
        )
