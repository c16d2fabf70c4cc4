"""Whether anybody is there: motion starts it, and a breath or a stir keeps it."""

from collections import deque

import numpy as np

from csi_sense.pipeline.basis import Floats
from csi_sense.pipeline.hops import HOP_S

SHORTEST_LISTEN_S = 15
LONGEST_LISTEN_S = 30
LISTEN_EVERY_HOPS = 8
BREATH_HZ = (0.13, 0.6)
CLEAR_BREATH = 12.0


def breath_clarity(sways: Floats) -> float:
    """How far the strongest rhythm at breathing rates stands above the others."""
    power = np.square(np.abs(np.fft.rfft(sways - sways.mean(axis=0), 256, axis=0))).sum(axis=1)
    hertz = np.fft.rfftfreq(256, HOP_S)
    band = power[(hertz >= BREATH_HZ[0]) & (hertz <= BREATH_HZ[1])]
    return float(band.max() / (np.median(band) + 1e-12))


class PresenceTracker:
    def __init__(self) -> None:
        self.present: bool | None = None
        self._unsigned_s = 0.0
        self._sways: deque[Floats] = deque(maxlen=round(LONGEST_LISTEN_S / HOP_S))
        self._hops = 0

    def relink(self) -> None:
        self._sways.clear()

    def update(self, sway: Floats, moving: bool, recognised: bool, hold_s: float) -> None:
        """`recognised`: the room looks as it did in calibration with somebody in it."""
        if moving:
            self._sways.clear()
        else:
            self._sways.append(sway)
        self._hops += 1
        if moving or recognised or self._breathing():
            self.present, self._unsigned_s = True, 0
            return
        self._unsigned_s += HOP_S
        if self._unsigned_s > (hold_s if self.present else max(hold_s, LONGEST_LISTEN_S)):
            self.present = False

    def _breathing(self) -> bool:
        if self._hops % LISTEN_EVERY_HOPS or len(self._sways) * HOP_S < SHORTEST_LISTEN_S:
            return False
        return breath_clarity(np.array(self._sways)) > CLEAR_BREATH
