"""Takes the radios' own jitter out of a window's packets."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from csi_sense.pipeline.basis import Floats, middle, squared_lengths
from csi_sense.pipeline.modes import without_faint_modes, without_modes
from csi_sense.pipeline.tuning import DENOISE

FEWEST_TO_RECHECK = 8


@dataclass(frozen=True, slots=True, eq=False)
class Signal:
    """What is left of a window for a body to be found in."""

    time: Floats
    """Of each packet, in seconds from the window's end."""
    smooth: Floats
    """A row of smooth coefficients for each."""
    rough: Floats
    rough_noise: float
    """The noise power in a smooth row, if it is as strong as in the rough coefficients."""


def _not_strays(rows: Floats, lag: int = 1) -> NDArray[np.bool_]:
    """A stray is far from the packets `lag` before and after it, while they agree. No body moves so."""
    # The ends have neighbours on one side only, so further ones from that side stand in.
    before = np.concatenate([rows[2 * lag : 3 * lag], rows[:-lag]])
    after = np.concatenate([rows[lag:], rows[-3 * lag : -2 * lag]])
    step = squared_lengths(rows - before)
    nearest = np.minimum(step, squared_lengths(rows - after))
    usual = np.maximum(squared_lengths(after - before), middle(step))
    return np.asarray(nearest <= DENOISE.stray_over_usual * usual)


def _without_ripples(smooth: Floats, rough: Floats, lag: int, most_leak: float) -> tuple[Floats, float]:
    """The smooth coefficients less whatever follows the rough ones, and the noise power left in a packet.

    A receiver's filters lay a ripple over the band, which changes between packets `lag` apart.
    """
    steps = rough[lag:] - rough[:-lag]
    power, patterns = np.linalg.eigh(steps.T @ steps)
    floor = max(middle(power[-len(steps) :]), 1e-5 * power[-1], 1e-12)
    standing_out = int((power > DENOISE.ripple_over_noise * floor).sum())
    first_ripple = len(power) - min(
        standing_out, DENOISE.most_ripples, len(steps) // DENOISE.packets_a_ripple
    )
    ripples = patterns[:, first_ripple:]
    noise = max(float(power[:first_ripple].sum()), 0) / first_ripple
    # The ripples are measured with noise, which would make a plain regression take out too little.
    leaks = (steps @ ripples).T @ (smooth[lag:] - smooth[:-lag]) / (power[first_ripple:, None] - noise)
    leaks[squared_lengths(leaks) > most_leak] = 0
    noise_in_a_coefficient = noise / (2 * len(steps))
    noise_power = noise_in_a_coefficient * (smooth.shape[1] + float(np.square(leaks).sum()))
    return smooth - rough @ (ripples @ leaks), noise_power


def denoised(time: Floats, coefficients: Floats, smooth_count: int) -> Signal:
    coefficients = without_modes(coefficients)
    kept = _not_strays(coefficients[:, :smooth_count])
    time, smooth, rough = time[kept], coefficients[kept, :smooth_count], coefficients[kept, smooth_count:]
    smooth, noise = _without_ripples(smooth, rough, 1, DENOISE.most_ripple_leak)
    if len(time) > FEWEST_TO_RECHECK:
        # A ripple can hide a stray, as can a second stray beside it.
        kept = _not_strays(smooth) & _not_strays(smooth, 2)
        if not kept.all():
            time, smooth, rough = time[kept], smooth[kept], rough[kept]
    return Signal(time, smooth, rough, noise + 1e-12)


def denoised_further(signal: Signal, noise: float) -> Signal:
    """Also without ripples that seldom switch, and faint modes. This can make steps out of a slow lean."""
    lag = max(len(signal.time) // DENOISE.slow_ripple_lags, 1)
    smooth, _ = _without_ripples(signal.smooth, signal.rough, lag, DENOISE.most_slow_ripple_leak)
    return replace(signal, smooth=without_faint_modes(smooth, noise))
