"""When packets come, and what a receiver does to them."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from csi_sense.capture.formats.nexmon import as_from_a_pi
from csi_sense.capture.frames import Frames
from csi_sense.simulation.rooms import Channel
from csi_sense.simulation.wobble import Reals, Wobble, log_uniform

FULL_SCALE = 700
QOS_DATA = 0x88
RSSI_DBM = -50
DUTY_CYCLE_S = 3.0
SMOOTH_SHAPES = 3


@dataclass(frozen=True)
class Faults:
    """Sizes are shares of the signal's amplitude. The defaults are a decent link."""

    noise: float = 0.02
    smooth_noise: float = 0.0
    """White in time but smooth across the band, as on an ESP32."""
    gain_jumps: float = 0.3
    ripples: float = 0.05
    """The receiver switches between a few fixed ripples across the band."""
    dwell_s: float = 0.01
    patterns: float = 0.0
    """The sender switches between three antenna patterns, which are as smooth as a body's echo."""
    pattern_dwell_s: float = 0.3
    flicker: float = 0.0
    """The share of bins that come out far too strong in a packet."""
    drift: float = 0.01
    strays: float = 0.001
    """The share of packets that come out with another shape altogether."""
    jitter: float = 0.2
    """Of each packet's time, in packet intervals."""
    bursts_an_hour: float = 0.0
    gaps_an_hour: float = 0.0
    bunch_s: float = 0.0
    """Packets are held back and sent together this often, as to a device that sleeps."""
    duty: float = 1.0
    """The share of every DUTY_CYCLE_S in which packets come."""

    @classmethod
    def random(cls, rng: np.random.Generator) -> Faults:
        """A troubled link, but one whose timing lets a walk be seen."""
        noise = log_uniform(rng, 0.008, 0.08)
        return cls(
            noise=noise,
            smooth_noise=noise * log_uniform(rng, 0.2, 0.8) * rng.integers(2),
            patterns=log_uniform(rng, 0.1, 0.5) * (rng.random() < 0.3),
            pattern_dwell_s=log_uniform(rng, 0.01, 3),
            flicker=log_uniform(rng, 0.002, 0.05) * (rng.random() < 0.3),
            gain_jumps=rng.uniform(0, 0.5),
            ripples=log_uniform(rng, 0.02, 0.2) * rng.integers(2),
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
    if faults.bunch_s:
        time = time // faults.bunch_s * faults.bunch_s + time % faults.bunch_s / 100
    time = time[time % DUTY_CYCLE_S < faults.duty * DUTY_CYCLE_S]
    return np.sort(time[time < end])


class _Switch:
    """Stays in one of a few states for a random time, and then goes to another."""

    def __init__(self, states: int, rng: np.random.Generator) -> None:
        self._states, self._rng, self._state = states, rng, 0

    def states(self, time: Reals, dwell_s: float) -> NDArray[np.int64]:
        switches = self._rng.random(len(time)) < np.diff(time, prepend=time[0]) / dwell_s
        steps = switches * self._rng.integers(1, self._states, len(time))
        states = (self._state + steps.cumsum()) % self._states
        self._state = states[-1]
        return np.asarray(states)


class Receiver:
    def __init__(self, lit: NDArray[np.bool_], faults: Faults, rng: np.random.Generator) -> None:
        self.faults, self.sender = faults, 0x02_00_00_00_00_01
        self._rng, self._lit = rng, lit
        self._ripple, self._pattern = _Switch(4, rng), _Switch(3, rng)
        bins = np.arange(len(lit))
        turn = 2 * np.pi * bins / rng.uniform(4, 14)
        ripples = np.cos(turn + rng.uniform(0, 7, (4, 1))) + 0.3 * rng.normal(size=(4, len(lit)))
        ripples += 0.4 * np.cos(2 * np.pi * bins / rng.uniform(16, 100) + rng.uniform(0, 7, (4, 1)))
        self._ripples = (1 + faults.ripples * ripples).astype(np.float32)
        self._drift = Wobble(rng, 0.001, 0.08, 3)
        self._drift_shapes = np.cos(np.outer([1, 2, 3], np.pi * bins / len(lit)) + rng.uniform(0, 7, (3, 1)))
        (own,) = rng.spawn(1)
        turns = np.outer(own.uniform(1, 6, SMOOTH_SHAPES), np.pi * bins / len(lit))
        self._smooth_shapes = np.cos(turns + own.uniform(0, 7, (SMOOTH_SHAPES, 1)))

    def hear(self, channel: Channel, time: Reals, start: float, chanspec: int | None) -> Frames:
        rng, faults, count = self._rng, self.faults, len(time)
        states = self._ripple.states(time, faults.dwell_s)
        drift = (faults.drift * self._drift(time) @ self._drift_shapes).astype(np.float32)
        shape = self._ripples[states] * (1 + drift) * self._lit
        for row in np.flatnonzero(rng.random(count) < faults.strays):
            shape[row] *= 1 + 0.5 * self._drift_shapes[rng.integers(3)]
        shape *= self._smooth_troubles(time)
        if faults.flicker:
            shape[rng.random(shape.shape) < faults.flicker] *= 2.5
        noise = rng.standard_normal((count, 2 * len(self._lit)), np.float32).view(np.complex64)
        gain = np.exp(faults.gain_jumps * rng.integers(-1, 2, count) + 2j * np.pi * rng.random(count))
        csi = (channel * shape + noise * (faults.noise / 2**0.5)) * (FULL_SCALE * gain[:, None]).astype("c8")
        frames = as_from_a_pi(Frames.from_csi(start + time, csi, self.sender, QOS_DATA, chanspec))
        return replace(frames, rssi=np.full(count, RSSI_DBM, np.int8))

    def _smooth_troubles(self, time: Reals) -> Reals:
        faults, weights = self.faults, np.zeros((len(time), SMOOTH_SHAPES))
        if faults.smooth_noise:
            weights += faults.smooth_noise * self._rng.standard_normal(weights.shape) * [1.2, 0.6, 0.4]
        if faults.patterns:
            weights[np.arange(len(time)), self._pattern.states(time, faults.pattern_dwell_s)] += (
                faults.patterns
            )
        return np.asarray(1 + weights @ self._smooth_shapes)
