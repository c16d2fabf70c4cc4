"""The speed and the beat of a movement, which mean the same in every band and room."""

import math
from typing import NamedTuple

import numpy as np

from csi_sense.pipeline.basis import squared_lengths
from csi_sense.pipeline.denoise import Signal
from csi_sense.pipeline.spectrum import Spectrum
from csi_sense.pipeline.tuning import NAMING

BEATS_HZ = np.arange(1.5, 3.6, 0.25, dtype=np.float32)


class Gait(NamedTuple):
    speed_m_s: float = 0.0
    beat: float = 0.0
    """How plainly the speed comes and goes. Chance gives about 3."""
    top_speed_m_s: float = 0.0
    """What a body that is too fast for the packets would read as."""


def gait_of(signal: Signal, spectrum: Spectrum, wavelength_m: float) -> Gait:
    return Gait(_speed(spectrum, wavelength_m), _beat(signal), spectrum.rate_hz * wavelength_m / 8)


def _beat(signal: Signal) -> float:
    """A jumper is still at the top and bottom of each jump; a walker's trunk never is."""
    steps = np.sqrt(squared_lengths(signal.smooth[1:] - signal.smooth[:-1]))
    swing = steps / (steps.mean() + 1e-12) - 1
    turns = np.outer(2 * np.pi * BEATS_HZ, signal.time[1:])
    return 2 * float(np.hypot(np.cos(turns) @ swing, np.sin(turns) @ swing).max()) / math.sqrt(len(steps))


def _speed(spectrum: Spectrum, wavelength_m: float) -> float:
    """An RMS, from how much each packet resembles the one before. Few packets make it too low."""
    noise = min(spectrum.white_noise, NAMING.noise_over_rough * spectrum.rough_noise)
    correlation = 1 - (spectrum.step / 2 - noise) / max(spectrum.change - noise, 1e-9)
    doppler_hz = math.acos(min(max(correlation, -1), 1)) / (2 * math.pi) * spectrum.rate_hz
    return doppler_hz * wavelength_m / 2
