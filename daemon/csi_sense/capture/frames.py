"""A batch of Nexmon CSI frames, kept as received and decoded on demand."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import groupby

import numpy as np
from numpy.typing import ArrayLike, NDArray

from csi_sense.capture.samples import CHIP_PI, decode_samples

HEADER_BYTES = 18
DEFAULT_CHANSPEC = {64: 0xD024, 128: 0xD826, 256: 0xE02A}
CHANNEL_6, BAND_5_GHZ = 0x1006, 0xC000
MAGIC = 0x1111
# A longer pause between frames is a gap or a clock step, not signal.
LONGEST_PAUSE_S = 1.0
PIECE_FRAMES = 128


@dataclass(frozen=True, slots=True)
class Frames:
    """Frames of one payload length, in arrival order."""

    time: NDArray[np.float64]
    """Unix seconds."""
    payloads: NDArray[np.uint8]
    """One UDP payload a row, with the 18-byte header (the 44-byte one is shortened on arrival)."""

    @classmethod
    def from_csi(
        cls,
        time: NDArray[np.float64],
        csi: NDArray[np.complexfloating],
        sender: int = 0x02_00_00_00_00_01,
        frame_control: ArrayLike = 0x88,
        chanspec: int | None = None,
    ) -> Frames:
        """Encode `csi` (a row a frame, in frequency order) as a Pi would send it, by default at 5 GHz."""
        count, bins = csi.shape
        payloads = np.zeros((count, HEADER_BYTES + 4 * bins), np.uint8)
        payloads[:, :3] = 0x11, 0x11, 256 - 50
        payloads[:, 3] = frame_control
        payloads[:, 4:10] = list(sender.to_bytes(6))
        words = payloads.view("<i2")
        words[:, 5] = np.arange(count) << 4
        words[:, 7:9] = np.array([chanspec or DEFAULT_CHANSPEC[bins], CHIP_PI], "<u2").view("<i2")
        pairs = np.ascontiguousarray(np.fft.ifftshift(csi, axes=1), np.complex64).view(np.float32)
        words[:, 9:] = np.clip(np.rint(pairs), -8192, 8191)
        return cls(time, payloads)

    def __len__(self) -> int:
        return len(self.time)

    def __getitem__(self, rows: slice | NDArray[np.intp] | NDArray[np.bool_]) -> Frames:
        return Frames(self.time[rows], self.payloads[rows])

    def _word(self, at: int) -> NDArray[np.uint16]:
        return self.payloads[:, at : at + 2].view("<u2")[:, 0]

    @property
    def bins(self) -> int:
        return int(self.payloads.shape[1] - HEADER_BYTES) // 4

    @property
    def sender(self) -> NDArray[np.uint64]:
        """The address as a number, first byte highest."""
        return np.asarray(self.payloads[:, 2:10].view(">u8")[:, 0] & np.uint64(2**48 - 1))

    @property
    def stream(self) -> NDArray[np.uint8]:
        """Core in bits 0-2, spatial stream in bits 3-5. Chips differ in which byte they use."""
        return self.payloads[:, 12] | self.payloads[:, 13]

    @property
    def chanspec(self) -> NDArray[np.uint16]:
        return self._word(14)

    @property
    def chip(self) -> NDArray[np.uint16]:
        return self._word(16)

    @property
    def old_header(self) -> NDArray[np.bool_]:
        """Firmware from before December 2021 repeats the magic where RSSI and frame control now are."""
        return np.equal(self._word(2), MAGIC)

    @property
    def rssi(self) -> NDArray[np.int8]:
        """In dBm; 0 where the header has none."""
        return self.payloads[:, 2].view(np.int8) * ~self.old_header

    @property
    def frame_control(self) -> NDArray[np.uint8]:
        """Its first byte; 0 where the header has none."""
        return self.payloads[:, 3] * ~self.old_header

    def csi(self) -> NDArray[np.complex64]:
        """A row a frame, in frequency order: column i is subcarrier i - bins / 2."""
        return decode_samples(self.payloads[:, HEADER_BYTES:], self.chip, self.old_header)

    def amplitude(self) -> NDArray[np.float32]:
        return np.abs(self.csi())

    def shifted(self, seconds: float) -> Frames:
        return Frames(self.time + seconds, self.payloads)

    @property
    def nbytes(self) -> int:
        return self.payloads.nbytes

    def renamed(self, alias: Callable[[int], int]) -> Frames:
        """A copy in which every sender's address is replaced by its alias."""
        senders, which = np.unique(self.sender, return_inverse=True)
        addresses = b"".join(alias(sender).to_bytes(6) for sender in senders.tolist())
        payloads = self.payloads.copy()
        payloads[:, 4:10] = np.frombuffer(addresses, np.uint8).reshape(-1, 6)[which]
        return Frames(self.time, payloads)


def joined(batches: Iterable[Frames]) -> Iterator[Frames]:
    """The same frames, with neighbouring batches of one width made into one."""
    for _, group in groupby(batches, key=lambda frames: frames.bins):
        times, payloads = zip(*((frames.time, frames.payloads) for frames in group), strict=True)
        yield Frames(np.concatenate(times), np.concatenate(payloads))


def in_pieces(batches: Iterable[Frames]) -> Iterator[Frames]:
    """The same frames, in batches small enough to copy or queue."""
    for frames in batches:
        for first in range(0, len(frames), PIECE_FRAMES):
            yield frames[first : first + PIECE_FRAMES]


class SignalClock:
    """Counts the seconds that a stream of frames covers, leaving out gaps and clock steps."""

    def __init__(self) -> None:
        self.seconds = 0.0
        self._last = np.inf

    def advance(self, frames: Frames) -> NDArray[np.float64]:
        """The count at each of these frames."""
        steps = np.diff(frames.time, prepend=self._last)
        counts: NDArray[np.float64] = self.seconds + np.cumsum(
            np.where((steps > 0) & (steps <= LONGEST_PAUSE_S), steps, 0)
        )
        if len(frames):
            self.seconds, self._last = float(counts[-1]), frames.time[-1]
        return counts


def first_seconds(batches: Iterable[Frames], seconds: float) -> Iterator[Frames]:
    """The frames up to the one that completes so many seconds of signal."""
    clock = SignalClock()
    for frames in batches:
        counts = clock.advance(frames)
        if clock.seconds >= seconds:
            yield frames[: int(np.searchsorted(counts, seconds)) + 1]
            return
        yield frames
