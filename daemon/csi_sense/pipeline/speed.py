"""How fast the body's echoes change, in metres a second, whatever the band and the room."""

import math

from csi_sense.pipeline.spectrum import Spectrum
from csi_sense.pipeline.tuning import NAMING


def speed_of(spectrum: Spectrum, wavelength_m: float) -> float:
    """An RMS, from how much each packet resembles the one before. Few packets make it too low."""
    noise = min(spectrum.white_noise, NAMING.noise_over_rough * spectrum.rough_noise)
    correlation = 1 - (spectrum.step / 2 - noise) / max(spectrum.change - noise, 1e-9)
    doppler_hz = math.acos(min(max(correlation, -1), 1)) / (2 * math.pi) * spectrum.rate_hz
    return doppler_hz * wavelength_m / 2
