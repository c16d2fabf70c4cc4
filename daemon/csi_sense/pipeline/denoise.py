"""Takes the receiver's own jitter out of a window's packets."""

import numpy as np
from numpy.typing import NDArray

from csi_sense.pipeline.basis import Floats

STRAY_DISTANCE = 4
FEWEST_TO_RECHECK = 8
MOST_HOPPING_PATTERNS = 6
PACKETS_A_PATTERN = 6
HOPPING_OVER_NOISE = 3
MOST_STEPS = 2


def squared_lengths(rows: Floats) -> Floats:
    return np.asarray(np.einsum("ij,ij->i", rows, rows))


def middle(values: Floats) -> float:
    """The upper median; np.median costs ten times as much on arrays this small."""
    return float(np.partition(values, len(values) // 2)[len(values) // 2])


def steady_rows(coefficients: Floats, lag: int = 1) -> NDArray[np.bool_]:
    """False for a packet far from those `lag` before and after while they agree: no body moves like that."""
    # The ends have neighbours on one side only, so further ones from that side stand in.
    before = np.concatenate([coefficients[2 * lag : 3 * lag], coefficients[:-lag]])
    after = np.concatenate([coefficients[lag:], coefficients[-3 * lag : -2 * lag]])
    step = squared_lengths(coefficients - before)
    nearest = np.minimum(step, squared_lengths(coefficients - after))
    usual = np.maximum(squared_lengths(after - before), middle(step))
    return np.asarray(nearest <= STRAY_DISTANCE**2 * usual)


def without_hopping(coefficients: Floats, smooth: int) -> tuple[Floats, float]:
    """The smooth coefficients less whatever follows the rough ones, and the noise power left in a packet.

    Bodies hardly reach the rough coefficients, so what changes there from packet to packet is the radio.
    """
    steps = coefficients[1:] - coefficients[:-1]
    rough = steps[:, smooth:]
    power, patterns = np.linalg.eigh(rough.T @ rough)
    noise = middle(power[-len(steps) :])
    standing_out = int((power > HOPPING_OVER_NOISE * max(noise, 1e-5 * power[-1], 1e-12)).sum())
    count = min(standing_out, MOST_HOPPING_PATTERNS, len(steps) // PACKETS_A_PATTERN)
    rest = len(power) - count
    hopping = patterns[:, rest:]
    noise = max(float(power[:rest].sum()), 0) / rest
    # The patterns are measured with noise, which would make a plain regression take out too little.
    leak = hopping @ ((rough @ hopping).T @ steps[:, :smooth] / (power[rest:, None] - noise))
    noise_power = noise / (2 * len(steps)) * (smooth + float(np.square(leak).sum()))
    return coefficients[:, :smooth] - coefficients[:, smooth:] @ leak, noise_power


def cleaned(coefficients: Floats, smooth: int) -> tuple[NDArray[np.intp], Floats, float]:
    """The packets worth keeping, their smooth coefficients without hopping, and the noise power in each."""
    kept = np.flatnonzero(steady_rows(coefficients[:, :smooth]))
    rows, noise = without_hopping(coefficients[kept], smooth)
    # Hopping can hide a stray, as can a second stray beside it. Either spoils the regression.
    if len(kept) > FEWEST_TO_RECHECK and not (steady := steady_rows(rows) & steady_rows(rows, 2)).all():
        kept = kept[steady]
        rows, noise = without_hopping(coefficients[kept], smooth)
    return kept, rows, noise


def without_steps(rows: Floats) -> Floats:
    """Shrinks the largest jumps to the size of the next: a radio switching its filters does it at once."""
    steps = rows[1:] - rows[:-1]
    size = squared_lengths(steps) + np.float32(1e-20)
    limit = np.partition(size, -1 - MOST_STEPS)[-1 - MOST_STEPS]
    steps *= np.sqrt(np.minimum(limit / size, 1))[:, None]
    return np.concatenate([np.zeros_like(rows[:1]), steps.cumsum(axis=0)])
