"""Whether anybody is there. Motion says so at once; a still person takes longer evidence."""

from collections import deque

import numpy as np

from csi_sense.pipeline.basis import Floats
from csi_sense.pipeline.classes import Look
from csi_sense.pipeline.hops import HOP_S
from csi_sense.pipeline.motion import MotionDetector

SHORTEST_LISTEN_S = 20
LONGEST_LISTEN_S = 45
LISTEN_EVERY_HOPS = 8
BREATH_ARRIVES = 12.0
BREATH_STAYS = 6.0
"""Clarity. It takes less to believe that somebody is still there than that they came in unseen."""
UNDER_SWAY = 0.2
"""A sitter's slow sway can outweigh the breath, so a clear rhythm may be this much weaker than the drift."""
STIR_STRENGTH = 0.5
STIR_OVER_USUAL = 4
RECOGNISED_HOPS = round(3 / HOP_S)
OVER_EMPTY_SWAY = 2
LOOKS_EMPTY = 0.25
"""A share of the listening time. An empty room's fingerprint wanders in and out of its fit."""

_POINTS = 256
_HERTZ = np.fft.rfftfreq(_POINTS, HOP_S)
_BREATHS = (_HERTZ >= 0.13) & (_HERTZ <= 0.55)
_AROUND = (_HERTZ >= 0.1) & (_HERTZ <= 0.7)
_DRIFT = _HERTZ < 0.1
_SWAY_RESPONSE = (np.sinc(_HERTZ) * np.sin(np.pi * _HERTZ)) ** 2 + 1e-9


def sway_power(sways: Floats) -> float:
    return float(np.square(sways).sum(axis=1).mean())


def breath_clarity(sways: Floats, over_drift: float = 1) -> float:
    """How far the strongest rhythm at breathing rates stands above the rates around it."""
    taper = np.sqrt(np.hanning(len(sways) + 2)[1:-1, None])
    power = np.square(np.abs(np.fft.rfft((sways - sways.mean(axis=0)) * taper, _POINTS, axis=0))).sum(axis=1)
    peak = np.flatnonzero(_BREATHS)[power[_BREATHS].argmax()]
    if power[peak] <= over_drift * power[_DRIFT].max():
        return 0.0
    # Noise is flat before the sway's filter and drift is flat after it. A breath stands out both ways.
    return min(float(each[peak] / np.median(each[_AROUND])) for each in (power, power / _SWAY_RESPONSE))


class PresenceTracker:
    def __init__(self) -> None:
        self.present: bool | None = None
        self.empty_sway = 0.0
        """Some empty rooms have a rhythm of their own, such as a sleeper next door."""
        self._unsigned_s = 0.0
        self._still: deque[tuple[Floats, float, bool]] = deque(maxlen=round(LONGEST_LISTEN_S / HOP_S))
        self._hops = self._recognised_hops = 0

    def relink(self) -> None:
        self._still.clear()

    def update(self, sway: Floats, motion: MotionDetector, look: Look, hold_s: float) -> None:
        self._hops += 1
        self._recognised_hops = self._recognised_hops + 1 if look is Look.OCCUPIED else 0
        if motion.moving:
            self._still.clear()
        elif motion.settled:
            self._still.append((sway, motion.strength, look is Look.EMPTY))
        if motion.moving or self._recognised_hops >= RECOGNISED_HOPS or self._alive():
            self.present, self._unsigned_s = True, 0
            return
        self._unsigned_s += HOP_S
        if self._unsigned_s > (hold_s if self.present else max(hold_s, LONGEST_LISTEN_S)):
            self.present = False

    def _alive(self) -> bool:
        if self._hops % LISTEN_EVERY_HOPS or len(self._still) * HOP_S < SHORTEST_LISTEN_S:
            return False
        sways, strengths, looked_empty = map(np.array, zip(*self._still, strict=True))
        if looked_empty.mean() > LOOKS_EMPTY and sway_power(sways) < OVER_EMPTY_SWAY * self.empty_sway:
            return False
        stir = strengths[-LISTEN_EVERY_HOPS:].max()
        if self.present and stir > max(STIR_STRENGTH, STIR_OVER_USUAL * np.median(strengths)):
            return True
        if self.present is False:
            return breath_clarity(sways) > BREATH_ARRIVES
        return breath_clarity(sways) > BREATH_STAYS or breath_clarity(sways, UNDER_SWAY) > BREATH_ARRIVES
