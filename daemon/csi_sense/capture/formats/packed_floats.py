"""The ways in which Broadcom chips write a subcarrier into four bytes."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray


class PackedFloat(NamedTuple):
    """From the lowest bit: a shared exponent, then magnitude and sign of the imaginary and real parts."""

    exponent_bits: int
    magnitude_bits: int

    @property
    def bits(self) -> int:
        return self.exponent_bits + 2 * (self.magnitude_bits + 1)

    @property
    def _shifts(self) -> tuple[int, int]:
        """Of the real part, and of the imaginary."""
        return self.exponent_bits + self.magnitude_bits + 1, self.exponent_bits

    def unpack(self, words: NDArray[np.int32]) -> NDArray[np.float32]:
        """Each word becomes a real and an imaginary part."""
        spare = 32 - self.exponent_bits
        exponent = words << spare >> spare

        def part(shift: int) -> NDArray[np.float32]:
            magnitude = words >> shift & (1 << self.magnitude_bits) - 1
            sign = 1 - 2 * (words >> shift + self.magnitude_bits & 1)
            return np.asarray(np.ldexp((sign * magnitude).astype(np.float32), exponent))

        return np.stack([part(shift) for shift in self._shifts], axis=-1).reshape(-1, 2 * words.shape[1])

    def pack(self, pairs: NDArray[np.float32]) -> NDArray[np.int32]:
        """Exact for what `unpack` gave; other values are rounded to the magnitude's bits."""
        parts = pairs[:, 0::2], pairs[:, 1::2]
        reach = 1 << self.exponent_bits - 1
        _, exponent = np.frexp(np.maximum(np.abs(parts[0]), np.abs(parts[1])))
        exponent = np.clip(exponent - self.magnitude_bits, -reach, reach - 1)
        words = exponent & 2 * reach - 1
        for part, shift in zip(parts, self._shifts, strict=True):
            magnitude = np.minimum(np.rint(np.ldexp(np.abs(part), -exponent)), 2**self.magnitude_bits - 1)
            negative = (part < 0).astype(np.int32)
            words |= (negative << self.magnitude_bits | magnitude.astype(np.int32)) << shift
        return np.asarray(words, np.int32)


WIDE_FLOAT = PackedFloat(6, 11)
NARROW_FLOAT = PackedFloat(5, 8)
