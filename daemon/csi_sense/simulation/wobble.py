"""Smooth random signals that can be read at any time, so that a scene can be made piece by piece."""

import numpy as np
from numpy.typing import NDArray

Reals = NDArray[np.float64]
TONES = 12


def log_uniform(rng: np.random.Generator, low: float, high: float) -> float:
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))


class Wobble:
    """Columns of about unit variance, each a sum of tones between two frequencies."""

    def __init__(self, rng: np.random.Generator, low_hz: float, high_hz: float, columns: int = 1) -> None:
        hertz = np.exp(rng.uniform(np.log(low_hz), np.log(high_hz), (columns, TONES)))
        self._turn, self._phase = 2 * np.pi * hertz, rng.uniform(0, 2 * np.pi, (columns, TONES))
        self._weights = 1 / hertz / np.sqrt((hertz**-2).sum(axis=1, keepdims=True) / 2)

    def __call__(self, time: Reals) -> Reals:
        return np.asarray(
            (np.sin(time[:, None, None] * self._turn + self._phase) * self._weights).sum(axis=2)
        )
