"""What one link has shown since the last movement: the band's shape, and any rhythm in it."""

import math
from collections import deque
from dataclasses import dataclass
from typing import Self

import numpy as np

from csi_sense.pipeline.basis import Floats, middle, squared_lengths
from csi_sense.pipeline.hops import HOP_S
from csi_sense.pipeline.sensor import Evidence
from csi_sense.pipeline.tuning import PRESENCE

BREATH_COEFFICIENTS = 10
_POINTS = 256
_HERTZ = np.fft.rfftfreq(_POINTS, HOP_S)
_AROUND_BREATHS = (_HERTZ >= 0.1) & (_HERTZ <= 0.7)
_DRIFT = _HERTZ < 0.1
_SLOW_CHANGE_RESPONSE = (np.sinc(_HERTZ) * np.sin(np.pi * _HERTZ)) ** 2 + 1e-9


@dataclass(frozen=True, eq=False)
class BandShape:
    """How the band stood over some seconds without movement."""

    fingerprint: Floats
    scatter: float
    """How far single windows lay from it, as with a sender that switches modes."""
    unrest: float
    """The usual power of slow change."""
    breath_clarity: float

    @classmethod
    def of(cls, fingerprints: Floats, slow_changes: Floats) -> Self:
        mean = fingerprints.mean(axis=0)
        scatter = float(np.sqrt(squared_lengths(fingerprints - mean).mean()))
        return cls(mean, scatter, middle(squared_lengths(slow_changes)), breath_clarity(slow_changes))

    @property
    def has_rhythm(self) -> bool:
        return self.breath_clarity >= PRESENCE.breath_clarity

    def towards(self, other: Self, share: float) -> Self:
        pairs = zip(vars(self).values(), vars(other).values(), strict=True)
        return type(self)(*(mine + share * (theirs - mine) for mine, theirs in pairs))

    def distance(self, fingerprint: Floats) -> float:
        """Up to 1, it is the same shape."""
        offset = float(np.linalg.norm(fingerprint - self.fingerprint))
        allowed = PRESENCE.scatter_allowed * min(self.scatter, PRESENCE.most_scatter)
        return offset / math.hypot(PRESENCE.same_shape, allowed)


def _without_jolts(slow_changes: Floats) -> Floats:
    """A few steps, as when a radio switches, make rhythms by chance. A breath is never far over its usual."""
    power = squared_lengths(slow_changes) + 1e-20
    return np.asarray(
        slow_changes * np.sqrt(np.minimum(PRESENCE.jolt_over_usual * middle(power) / power, 1))[:, None]
    )


def _whitened(slow_changes: Floats) -> Floats:
    """Weighs down the patterns across the band that change at other rates than a breath's."""
    lag = 2
    echo = 2 * math.cos(2 * math.pi * math.sqrt(math.prod(PRESENCE.breath_band_hz)) * lag * HOP_S)
    others = slow_changes[2 * lag :] + slow_changes[: -2 * lag] - echo * slow_changes[lag:-lag]
    power, patterns = np.linalg.eigh(others.T @ others)
    return np.asarray(slow_changes @ patterns / np.sqrt(power + 0.1 * power.mean() + 1e-20))


def breath_clarity(slow_changes: Floats) -> float:
    """How far the strongest rhythm at breathing rates stands above the rates around it."""
    seconds = len(slow_changes) * HOP_S
    if seconds < PRESENCE.shortest_listen_s:
        return 0.0
    slow_changes = _whitened(_without_jolts(slow_changes[-_POINTS:, :BREATH_COEFFICIENTS]))
    taper = np.sqrt(np.hanning(len(slow_changes) + 2)[1:-1, None])
    spectra = np.fft.rfft((slow_changes - slow_changes.mean(axis=0)) * taper, _POINTS, axis=0)
    power = np.square(np.abs(spectra)).sum(axis=1) + 1e-20
    low_hz, high_hz = PRESENCE.breath_band_hz
    breaths = np.flatnonzero((low_hz <= _HERTZ) & (high_hz >= _HERTZ))
    peak = breaths[power[breaths].argmax()]
    # Noise is flat before the slow change's filter and drift is flat after it. A breath stands out both ways.
    views = power, power / _SLOW_CHANGE_RESPONSE
    clarity = min(float(view[peak] / middle(view[_AROUND_BREATHS])) for view in views)
    over_drift = float(power[peak] / power[_DRIFT].max())
    clarity *= min(over_drift / PRESENCE.breath_under_drift, 1) ** 2
    # Chance makes higher peaks in a short listen.
    return clarity * math.sqrt(min(seconds / PRESENCE.longest_listen_s, 1))


class Stillness:
    def __init__(self) -> None:
        hops = round(PRESENCE.longest_listen_s / HOP_S)
        self._fingerprints: deque[Floats] = deque(maxlen=round(PRESENCE.shortest_listen_s / HOP_S))
        self._slow_changes: deque[Floats] = deque(maxlen=hops)
        self.movements: deque[float] = deque(maxlen=hops)
        self.hops = 0

    @property
    def seconds(self) -> float:
        return len(self.movements) * HOP_S

    def add(self, seen: Evidence) -> None:
        self.hops += 1
        self._fingerprints.append(seen.fingerprint)
        self._slow_changes.append(seen.slow_change)
        self.movements.append(seen.movement)

    def shape(self) -> BandShape:
        return BandShape.of(np.array(self._fingerprints), np.array(self._slow_changes))
