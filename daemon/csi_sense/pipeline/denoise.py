"""Takes the radios' own jitter out of a window's packets."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from csi_sense.pipeline.basis import Floats, middle, squared_lengths
from csi_sense.pipeline.modes import without_modes
from csi_sense.pipeline.tuning import DENOISE

FEWEST_TO_RECHECK = 8


@dataclass(frozen=True, slots=True, eq=False)
class Signal:
    """What is left of a window for a body to be found in."""

    time: Floats
    """Of each packet, in seconds from the window's end."""
    smooth: Floats
    """A row of smooth coefficients for each."""
    rough_noise: float
    """The noise power in such a row, if it is as strong as in the rough coefficients."""


def _not_strays(rows: Floats, lag: int = 1) -> NDArray[np.bool_]:
    """A stray is far from the packets `lag` before and after it, while they agree. No body moves so."""
    # The ends have neighbours on one side only, so further ones from that side stand in.
    before = np.concatenate([rows[2 * lag : 3 * lag], rows[:-lag]])
    after = np.concatenate([rows[lag:], rows[-3 * lag : -2 * lag]])
    step = squared_lengths(rows - before)
    nearest = np.minimum(step, squared_lengths(rows - after))
    usual = np.maximum(squared_lengths(after - before), middle(step))
    return np.asarray(nearest <= DENOISE.stray_over_usual * usual)


def _without_ripples(rows: Floats, smooth: int) -> tuple[Floats, float]:
    """The smooth coefficients less whatever follows the rough ones, and the noise power left in a packet.

    A receiver's filters lay a ripple over the band, which changes from packet to packet.
    """
    steps = rows[1:] - rows[:-1]
    rough = steps[:, smooth:]
    power, patterns = np.linalg.eigh(rough.T @ rough)
    floor = max(middle(power[-len(steps) :]), 1e-5 * power[-1], 1e-12)
    standing_out = int((power > DENOISE.ripple_over_noise * floor).sum())
    first_ripple = len(power) - min(standing_out, DENOISE.most_ripples, len(steps) // DENOISE.packets_a_ripple)
    ripples = patterns[:, first_ripple:]
    noise = max(float(power[:first_ripple].sum()), 0) / first_ripple
    # The ripples are measured with noise, which would make a plain regression take out too little.
    leaks = (rough @ ripples).T @ steps[:, :smooth] / (power[first_ripple:, None] - noise)
    leaks[squared_lengths(leaks) > DENOISE.most_ripple_leak] = 0
    noise_in_a_coefficient = noise / (2 * len(steps))
    noise_power = noise_in_a_coefficient * (smooth + float(np.square(leaks).sum()))
    return rows[:, :smooth] - rows[:, smooth:] @ (ripples @ leaks), noise_power


def denoised(time: Floats, coefficients: Floats, smooth: int) -> Signal:
    coefficients = without_modes(coefficients)
    kept = np.flatnonzero(_not_strays(coefficients[:, :smooth]))
    rows, noise = _without_ripples(coefficients[kept], smooth)
    if len(kept) > FEWEST_TO_RECHECK:
        # A ripple can hide a stray, as can a second stray beside it.
        steady = _not_strays(rows) & _not_strays(rows, 2)
        kept, rows = kept[steady], rows[steady]
    return Signal(time[kept], rows, noise + 1e-12)
