"""The last two seconds of the followed link. Work on single packets is done once, on the way in."""

from collections import deque
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from csi_sense.pipeline.basis import Basis, Floats
from csi_sense.pipeline.hops import HOP_S
from csi_sense.pipeline.links import Link, Packets

SPAN_S = 2.0
HOPS = round(SPAN_S / HOP_S)


@dataclass(frozen=True, slots=True)
class Stretch:
    """Some consecutive packets of one link, with their gain taken out."""

    time: NDArray[np.float64]
    coefficients: Floats
    amplitude_sum: Floats


class Ring:
    def __init__(self) -> None:
        # Every link is kept, so that the window is full at once when another one is followed.
        self._heard: deque[dict[Link, Packets]] = deque(maxlen=HOPS)
        self._followed: deque[Stretch | None] = deque(maxlen=HOPS)
        self._link: Link | None = None

    def push(self, heard: dict[Link, Packets], link: Link | None) -> None:
        self._heard.append(heard)
        if link != self._link:
            self._link = link
            self._followed.clear()
        for hop in [heard] if self._followed else self._heard:
            self._followed.append(_stretch(hop[link], link.basis) if link and link in hop else None)

    def contents(self) -> Stretch | None:
        stretches = [stretch for stretch in self._followed if stretch]
        if not stretches:
            return None
        return Stretch(
            np.concatenate([stretch.time for stretch in stretches]),
            np.concatenate([stretch.coefficients for stretch in stretches]),
            np.add.reduce([stretch.amplitude_sum for stretch in stretches]),
        )


def _stretch(packets: Packets, basis: Basis) -> Stretch:
    amplitude = packets.amplitude.take(basis.live, axis=1)
    amplitude *= len(basis.live) / amplitude.sum(axis=1, keepdims=True)
    return Stretch(packets.frames.time, amplitude @ basis.ripples, amplitude.sum(axis=0))
