"""When packets come, and what a receiver does to them."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from csi_sense.capture.frames import Frames
from csi_sense.simulation.rooms import Channel
from csi_sense.simulation.wobble import Reals, Wobble, log_uniform

FULL_SCALE = 700


@dataclass(frozen=True)
class Faults:
    """Sizes are shares of the signal's amplitude. The defaults are a decent link."""

    noise: float = 0.02
    gain_jumps: float = 0.3
    hopping: float = 0.05
    """Between a few fixed ripples across the band."""
    dwell_s: float = 0.01
    drift: float = 0.01
    strays: float = 0.001
    """The share of packets that come out with another shape altogether."""
    jitter: float = 0.2
    """Of each packet's time, in packet intervals."""
    bursts_an_hour: float = 0.0
    gaps_an_hour: float = 0.0

    @classmethod
    def random(cls, rng: np.random.Generator) -> Faults:
        return cls(
            noise=log_uniform(rng, 0.008, 0.08),
            gain_jumps=rng.uniform(0, 0.5),
            hopping=log_uniform(rng, 0.02, 0.2) * rng.integers(2),
            dwell_s=log_uniform(rng, 0.005, 5),
            drift=log_uniform(rng, 0.003, 0.05),
            strays=log_uniform(rng, 1e-4, 5e-3),
            jitter=log_uniform(rng, 0.05, 2),
            bursts_an_hour=rng.uniform(0, 120),
            gaps_an_hour=rng.uniform(0, 60),
        )


def arrivals(begin: float, end: float, rate_hz: float, faults: Faults, rng: np.random.Generator) -> Reals:
    ticks = np.arange(np.ceil(begin * rate_hz), np.ceil(end * rate_hz))
    time = (ticks + faults.jitter * rng.random(len(ticks))) / rate_hz
    hours = (end - begin) / 3600
    for at in rng.uniform(begin, end, rng.poisson(faults.bursts_an_hour * hours)):
        time = np.concatenate([time, at + rng.exponential(0.002, rng.integers(20, 300)).cumsum()])
    for at in rng.uniform(begin, end, rng.poisson(faults.gaps_an_hour * hours)):
        time = time[(time < at) | (time > at + rng.uniform(0.3, 4))]
    return np.sort(time[time < end])


class Receiver:
    def __init__(self, lit: NDArray[np.bool_], faults: Faults, rng: np.random.Generator) -> None:
        self.faults, self.sender = faults, 0x02_00_00_00_00_01
        self._rng, self._lit, self._state = rng, lit, 0
        bins = np.arange(len(lit))
        turn = 2 * np.pi * bins / rng.uniform(4, 14)
        ripples = np.cos(turn + rng.uniform(0, 7, (4, 1))) + 0.3 * rng.normal(size=(4, len(lit)))
        ripples += 0.4 * np.cos(2 * np.pi * bins / rng.uniform(16, 100) + rng.uniform(0, 7, (4, 1)))
        self._ripples = (1 + faults.hopping * ripples).astype(np.float32)
        self._drift = Wobble(rng, 0.001, 0.08, 3)
        self._drift_shapes = np.cos(np.outer([1, 2, 3], np.pi * bins / len(lit)) + rng.uniform(0, 7, (3, 1)))

    def hear(self, channel: Channel, time: Reals, start: float) -> Frames:
        rng, faults, count = self._rng, self.faults, len(time)
        hops = rng.random(count) < np.diff(time, prepend=time[0]) / faults.dwell_s
        states = (self._state + (hops * rng.integers(1, 4, count)).cumsum()) % 4
        self._state = states[-1]
        drift = (faults.drift * self._drift(time) @ self._drift_shapes).astype(np.float32)
        shape = self._ripples[states] * (1 + drift) * self._lit
        for row in np.flatnonzero(rng.random(count) < faults.strays):
            shape[row] *= 1 + 0.5 * self._drift_shapes[rng.integers(3)]
        noise = rng.standard_normal((count, 2 * len(self._lit)), np.float32).view(np.complex64)
        gain = np.exp(faults.gain_jumps * rng.integers(-1, 2, count) + 2j * np.pi * rng.random(count))
        csi = (channel * shape + noise * (faults.noise / 2**0.5)) * (FULL_SCALE * gain[:, None]).astype("c8")
        return Frames.from_csi(start + time, csi, self.sender)
