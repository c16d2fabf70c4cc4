"""How much a body moves in one link's window. It needs no model and no labels.

Each cue gives a power, in units of the threshold of motion. The packet rate decides which are heard.
"""

import math
import statistics
from collections import deque
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from csi_sense.pipeline.basis import Floats
from csi_sense.pipeline.denoise import Signal, denoised_further
from csi_sense.pipeline.hops import HOP_S
from csi_sense.pipeline.spectrum import HERTZ, Spectrum, spectrum_of
from csi_sense.pipeline.tuning import MOVEMENT

Cue = Callable[[Spectrum, float], float]
"""From a spectrum and the link's noise power in a packet."""


def _band(spectrum: Spectrum, low_hz: float, high_hz: float) -> NDArray[np.bool_]:
    return (low_hz <= HERTZ) & (min(high_hz, spectrum.rate_hz / 2 + 0.25) >= HERTZ)


def _without_lines(power: Floats) -> Floats:
    """A running median. A fan's lines are thin wherever they glide to, and a body is broad."""
    reach = MOVEMENT.line_width_hz
    neighbours = np.arange(len(power))[:, None] + np.arange(-reach, reach + 1)
    return np.sort(power.take(neighbours, mode="clip"))[:, reach]


def doppler_power(spectrum: Spectrum, noise: float) -> float:
    """A body crosses several wavelengths a second. Drift and breathing can be as strong, but are slower."""
    floor = MOVEMENT.noise_margin * noise * spectrum.noise_gain + MOVEMENT.leakage * spectrum.power.max()
    excess = _without_lines(spectrum.power - floor)
    return float(excess[_band(spectrum, *MOVEMENT.body_band_hz)].sum()) / MOVEMENT.body_power


def autocorrelation(spectrum: Spectrum, noise: float) -> float:
    """However strong noise is, and however smooth across the band, it is white in time."""
    whitened = float(spectrum.whitened[_band(spectrum, *MOVEMENT.correlated_band_hz)].mean())
    excess = whitened * spectrum.white_noise / noise - 1
    return excess * math.sqrt(spectrum.coefficients) / MOVEMENT.correlated_excess


def violent_change(spectrum: Spectrum, noise: float) -> float:
    """Close to a radio a body swings the whole band as one, so fast that half of it looks white."""
    strength = doppler_power(spectrum, noise) * MOVEMENT.body_power / MOVEMENT.violent_power
    return min(strength, (spectrum.change / spectrum.white_noise - 1) / MOVEMENT.violent_excess)


def aliased_power(spectrum: Spectrum, noise: float) -> float:
    """Between slow packets a body is as white as noise, so only its smoothness across the band tells it."""
    # The better the other cues can see, the more this one may leave to smooth noise.
    margin = np.interp(spectrum.rate_hz, MOVEMENT.margin_rates_hz, MOVEMENT.margins_over_rough)
    excess = spectrum.power - margin * spectrum.rough_noise * spectrum.noise_gain
    band = _band(spectrum, MOVEMENT.aliased_from_hz, math.inf)
    return float(statistics.median(excess[band].tolist())) * spectrum.rate_hz / 2 / MOVEMENT.aliased_power


def _cues_at(rate_hz: float) -> list[tuple[Cue, ...]]:
    """Movement takes all the cues of any one group."""
    groups: list[tuple[Cue, ...]] = []
    if rate_hz >= MOVEMENT.resolved_from_hz:
        groups += [(doppler_power, autocorrelation), (violent_change,)]
    if rate_hz < MOVEMENT.aliased_below_hz:
        groups.append((aliased_power,))
    return groups


class MovementMeter:
    def __init__(self) -> None:
        self._white_over_rough: deque[float] = deque(maxlen=round(MOVEMENT.noise_memory_s / HOP_S))

    def measure(self, signal: Signal, spectrum: Spectrum) -> float:
        """An amplitude, which is 1 at the threshold of motion."""
        self._white_over_rough.append(spectrum.white_noise / spectrum.rough_noise)
        usual_noise = max(min(self._white_over_rough), 1) * spectrum.rough_noise
        movement = _movement(spectrum, usual_noise)
        least, most = MOVEMENT.second_look
        if not least < movement < most:
            return movement
        return min(movement, _movement(spectrum_of(denoised_further(signal, usual_noise)), usual_noise))


def _movement(spectrum: Spectrum, usual_noise: float) -> float:
    # What is white in time is noise, unless it is far beyond the link's own: that is a body too fast for it.
    noise = min(spectrum.white_noise, MOVEMENT.noise_over_usual * usual_noise)
    if not (still_going := _still_going(spectrum, min(noise, usual_noise))):
        return 0.0
    power = max(min(cue(spectrum, noise) for cue in cues) for cues in _cues_at(spectrum.rate_hz))
    return math.sqrt(max(power, 0)) * still_going


def _still_going(spectrum: Spectrum, noise: float) -> float:
    """From 1 down to 0 as a movement that has ended leaves the window's last moments."""
    if spectrum.rate_hz < MOVEMENT.resolved_from_hz:
        noise = spectrum.rough_noise
    enough = MOVEMENT.recent_share * max(spectrum.change - noise, 1e-12)
    return min(max(spectrum.recent_change - MOVEMENT.noise_margin * noise, 0) / enough, 1)
