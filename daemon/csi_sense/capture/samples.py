"""The ways in which Broadcom chips write a subcarrier into four bytes."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

CHIP_PI = 0x0065
CHIP_NAMES = {CHIP_PI: "BCM43455c0", 0x0001: "BCM4339", 0x0003: "BCM4358", 0x006A: "BCM4366c0"}


class PackedFloat(NamedTuple):
    """From the lowest bit: a shared exponent, then magnitude and sign of the imaginary and real parts."""

    exponent_bits: int
    magnitude_bits: int

    @property
    def bits(self) -> int:
        return self.exponent_bits + 2 * (self.magnitude_bits + 1)

    def unpack(self, words: NDArray[np.int32]) -> NDArray[np.complex64]:
        spare = 32 - self.exponent_bits
        exponent = words << spare >> spare

        def part(shift: int) -> NDArray[np.float32]:
            magnitude = words >> shift & (1 << self.magnitude_bits) - 1
            sign = 1 - 2 * (words >> shift + self.magnitude_bits & 1)
            return np.asarray(np.ldexp((sign * magnitude).astype(np.float32), exponent))

        real, imaginary = part(self.exponent_bits + self.magnitude_bits + 1), part(self.exponent_bits)
        return np.stack([real, imaginary], axis=-1).view(np.complex64)[..., 0]


# Widest first, so that a frame which fits both is read as the narrower.
PACKED = {0x006A: PackedFloat(6, 11), 0x0003: PackedFloat(5, 8)}


def decode_samples(
    samples: NDArray[np.uint8], chip: NDArray[np.uint16], imaginary_first: NDArray[np.bool_]
) -> NDArray[np.complex64]:
    """Complex values in frequency order, from rows of samples in the radio's FFT order."""
    pairs = samples.view("<i2")
    half = pairs.shape[1] // 2
    csi = np.concatenate([pairs[:, half:], pairs[:, :half]], axis=1, dtype=np.float32).view(np.complex64)
    if imaginary_first.any():
        csi[imaginary_first] = 1j * csi[imaginary_first].conj()
    if (chip != CHIP_PI).any():
        words = samples.view("<i4")
        # Early firmware names no chip. Packed floats leave the top bits clear; signed pairs never do.
        unnamed = ~np.isin(chip, list(CHIP_NAMES))
        highest = words.view("<u4").max(axis=1)
        for code, packing in PACKED.items():
            rows = (chip == code) | unnamed & (highest >> packing.bits == 0)
            csi[rows] = np.fft.fftshift(packing.unpack(words[rows]), axes=1)
    return csi
