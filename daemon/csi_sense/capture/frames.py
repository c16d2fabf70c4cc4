"""A batch of Nexmon CSI frames, kept as received and decoded on demand."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

HEADER_BYTES = 18
CHIP_PI = 0x0065
DEFAULT_CHANSPEC = {64: 0xD024, 128: 0xD826, 256: 0xE02A}


@dataclass(frozen=True, slots=True)
class Frames:
    """Frames of one payload length, in arrival order."""

    time: NDArray[np.float64]
    """Unix seconds."""
    payloads: NDArray[np.uint8]
    """One UDP payload a row."""

    @classmethod
    def from_csi(
        cls,
        time: NDArray[np.float64],
        csi: NDArray[np.complexfloating],
        sender: int = 0x02_00_00_00_00_01,
        frame_control: ArrayLike = 0x88,
    ) -> Frames:
        """Encode `csi` (a row a frame, in frequency order) as a Pi would send it."""
        count, bins = csi.shape
        payloads = np.zeros((count, HEADER_BYTES + 4 * bins), np.uint8)
        payloads[:, :3] = 0x11, 0x11, 256 - 50
        payloads[:, 3] = frame_control
        payloads[:, 4:10] = list(sender.to_bytes(6))
        words = payloads.view("<i2")
        words[:, 5] = np.arange(count) << 4
        words[:, 7:9] = np.array([DEFAULT_CHANSPEC[bins], CHIP_PI], "<u2").view("<i2")
        pairs = np.ascontiguousarray(np.fft.ifftshift(csi, axes=1), np.complex64).view(np.float32)
        words[:, 9:] = np.clip(np.rint(pairs), -8192, 8191)
        return cls(time, payloads)

    def __len__(self) -> int:
        return len(self.time)

    def __getitem__(self, rows: slice | NDArray[np.intp] | NDArray[np.bool_]) -> Frames:
        return Frames(self.time[rows], self.payloads[rows])

    @property
    def bins(self) -> int:
        return (self.payloads.shape[1] - HEADER_BYTES) // 4

    @property
    def sender(self) -> NDArray[np.uint64]:
        """The address as a number, first byte highest."""
        return (self.payloads[:, 2:10].view(">u8")[:, 0] & np.uint64(2**48 - 1)).astype(np.uint64)

    @property
    def stream(self) -> NDArray[np.uint8]:
        """Core in bits 0-2, spatial stream in bits 3-5."""
        return self.payloads[:, 12] | self.payloads[:, 13]

    @property
    def chanspec(self) -> NDArray[np.uint16]:
        return self.payloads[:, 14:16].view("<u2")[:, 0]

    @property
    def rssi(self) -> NDArray[np.int8]:
        return self.payloads[:, 2].view(np.int8)

    @property
    def frame_control(self) -> NDArray[np.uint8]:
        return self.payloads[:, 3]

    def csi(self) -> NDArray[np.complex64]:
        """A row a frame, in frequency order: column i is subcarrier i - bins / 2."""
        pairs = self.payloads[:, HEADER_BYTES:].view("<i2").astype(np.float32)
        return np.fft.fftshift(pairs.view(np.complex64), axes=1)

    def amplitude(self) -> NDArray[np.float32]:
        return np.abs(self.csi())
