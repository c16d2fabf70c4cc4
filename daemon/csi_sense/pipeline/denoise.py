"""Takes the receiver's own jitter out of a window's packets."""

import numpy as np
from numpy.typing import NDArray

from csi_sense.pipeline.basis import Floats

STRAY_DISTANCE = 6
MOST_HOPPING_PATTERNS = 6
PACKETS_A_PATTERN = 6
HOPPING_OVER_NOISE = 3
MOST_STEPS = 2


def squared_lengths(rows: Floats) -> Floats:
    return np.asarray(np.einsum("ij,ij->i", rows, rows))


def middle(values: Floats) -> float:
    """The upper median; np.median costs ten times as much on arrays this small."""
    return float(np.partition(values, len(values) // 2)[len(values) // 2])


def steady_rows(coefficients: Floats) -> NDArray[np.bool_]:
    """False for a packet far from both neighbours while they agree: no body moves like that."""
    step = squared_lengths(coefficients[1:] - coefficients[:-1])
    across = squared_lengths(coefficients[2:] - coefficients[:-2])
    steady = np.ones(len(coefficients), bool)
    steady[1:-1] = np.minimum(step[1:], step[:-1]) <= STRAY_DISTANCE**2 * np.maximum(across, middle(step))
    return steady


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
    leak = hopping @ ((rough @ hopping).T @ steps[:, :smooth] / power[rest:, None])
    noise_power = max(float(power[:rest].sum()), 0) / rest / (2 * len(steps)) * smooth
    return coefficients[:, :smooth] - coefficients[:, smooth:] @ leak, noise_power


def without_steps(rows: Floats) -> Floats:
    """Shrinks the largest jumps to the size of the next: a radio switching its filters does it at once."""
    steps = rows[1:] - rows[:-1]
    size = squared_lengths(steps) + np.float32(1e-20)
    limit = np.partition(size, -1 - MOST_STEPS)[-1 - MOST_STEPS]
    steps *= np.sqrt(np.minimum(limit / size, 1))[:, None]
    return np.concatenate([np.zeros_like(rows[:1]), steps.cumsum(axis=0)])
