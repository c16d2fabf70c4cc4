"""A room as the echoes between one sender and the receiver."""

import numpy as np
from numpy.typing import NDArray

from csi_sense.simulation.wobble import Reals, log_uniform

Channel = NDArray[np.complex64]

BIN_HZ = 312.5e3
LIGHT_M_S = 3e8
TAP_M = 0.5
TAPS = 128
ROUTES = 14
SHADOW_REACH_M = 0.4
SHADOW = 0.5
"""What a chest takes from a route that it stands in."""


class Room:
    def __init__(self, rng: np.random.Generator, bins: int) -> None:
        size = rng.uniform([3, 3, 2.4], [8, 6, 3])
        self.floor = size[:2]
        self.at_2_ghz = bins == 64 and rng.random() < 0.6
        ends = rng.uniform(0.05, 0.95, (2, 3)) * size
        ends[:, 0] = rng.uniform([0.02, 0.7], [0.3, 0.98]) * size[0]
        lengths = np.arange(TAPS) * TAP_M
        hertz = (np.arange(bins) - bins // 2) * BIN_HZ
        self._tones = np.exp(-2j * np.pi * np.outer(lengths, hertz) / LIGHT_M_S).astype(np.complex64)
        self._direct_m = float(np.linalg.norm(ends[0] - ends[1]))
        decay_m = rng.uniform(2.5, 8)
        self._profile = np.exp(-(lengths - self._direct_m) / decay_m / 2) * (lengths > self._direct_m)
        self._profile /= np.linalg.norm(self._profile)
        direct = log_uniform(rng, 0.3, 3)
        self.still = self.scatter(rng) + direct * self._tones[round(self._direct_m / TAP_M)]
        self.still /= np.sqrt(np.mean(np.abs(self.still) ** 2))
        # A body is lit by the sender and its mirror images, and heard likewise, some echoes arriving late.
        self._ends = np.array([[_mirrored(end, size, rng, route) for route in range(ROUTES)] for end in ends])
        self._straight_m = np.linalg.norm(self._ends[0] - self._ends[1], axis=1)
        late_m = rng.exponential(decay_m, ROUTES) * (np.arange(ROUTES) > ROUTES // 2)
        self._late_m = late_m
        self._gains = np.exp(2j * np.pi * rng.random(ROUTES) - late_m / decay_m / 2) * 0.6
        self._gains[0] /= 0.6
        self._shadows = SHADOW * self._gains * (self._direct_m / self._straight_m)
        self._gains *= 0.13 * (self._direct_m + 1) * rng.uniform(0.8, 1.6)

    def somewhere(self, rng: np.random.Generator) -> Reals:
        """x, y and facing."""
        return np.append(rng.uniform(0.4, self.floor - 0.4), rng.uniform(0, 2 * np.pi))

    def scatter(self, rng: np.random.Generator) -> Channel:
        """Random echoes of unit power, as from furniture."""
        taps = self._profile * (rng.normal(size=TAPS) + 1j * rng.normal(size=TAPS)) / np.sqrt(2)
        return np.asarray(taps @ self._tones, np.complex64)

    def echoes(self, points: Reals, strength: Reals) -> Channel:
        """What reflecting points (frame, point, xyz) add to each frame."""
        ends = self._ends.reshape(-1, 3)
        squares = (
            np.square(points).sum(axis=-1)[..., None] - 2 * points @ ends.T + np.square(ends).sum(axis=1)
        )
        out, back = np.split(np.sqrt(np.maximum(squares, 0)), 2, axis=-1)
        length = out + back + self._late_m
        wavelength_m = 0.123 if self.at_2_ghz else 0.057
        phase = (length * (-2 * np.pi / wavelength_m)).astype(np.float32)
        echo = (np.cos(phase) + 1j * np.sin(phase)) * self._gains
        echo /= (out + 0.5) * (back + 0.5)
        # A body also shades the routes that it comes near. That slow change rules the spectra of real walks.
        detour_m = out + back - self._straight_m
        echo -= self._shadows / (1 + detour_m / SHADOW_REACH_M) ** 2
        echo *= strength[..., None]
        tap, share = np.divmod(np.minimum(length / TAP_M, TAPS - 1.001), 1)
        cell = (tap.astype(np.intp) + TAPS * np.arange(len(points))[:, None, None]).ravel()
        taps = np.zeros(len(points) * TAPS, np.complex128)
        np.add.at(taps, cell, (echo * (1 - share)).ravel())
        np.add.at(taps, cell + 1, (echo * share).ravel())
        return np.asarray(taps.reshape(-1, TAPS).astype(np.complex64) @ self._tones)


def _mirrored(point: Reals, size: Reals, rng: np.random.Generator, route: int) -> Reals:
    image = point.copy()
    if route and rng.random() < 0.75:
        axis = rng.integers(3)
        image[axis] = 2 * size[axis] * rng.integers(2) - point[axis]
    return image
