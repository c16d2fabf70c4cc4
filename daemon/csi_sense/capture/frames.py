"""A batch of CSI frames, the same whatever radio or file they came from."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby, pairwise
from operator import attrgetter
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from csi_sense.capture.chips import Chip
from csi_sense.capture.grids import WIDTHS, Grid
from csi_sense.errors import CsiSenseError

DEFAULT_CHANSPEC = {64: 0xD024, 128: 0xD826, 256: 0xE02A}
CHANNEL_6 = 0x1006
ANONYMOUS = 0x02_00_00_00_00_01
"""The sender of frames that name none."""
# A longer pause between frames is a gap or a clock step, not signal.
LONGEST_PAUSE_S = 1.0
PIECE_FRAMES = 128
LARGEST_SAMPLE = 1e15
"""Its square still fits a float32."""
HEADER: dict[str, np.dtype[Any]] = {
    "time": np.dtype(np.float64),
    "sender": np.dtype(np.uint64),
    "chanspec": np.dtype(np.uint16),
    "chip": np.dtype(np.uint16),
    "sequence": np.dtype(np.uint16),
    "stream": np.dtype(np.uint8),
    "rssi": np.dtype(np.int8),
    "frame_control": np.dtype(np.uint8),
}
"""The columns with one number a frame, in the order of the fields."""
_columns = attrgetter(*HEADER, "samples")


@dataclass(slots=True, eq=False)
class Frames:
    """Frames of one width, in arrival order. A packet gives one for each antenna and spatial stream.

    Batches share their arrays, so none is changed in place.
    """

    grid: Grid
    time: NDArray[np.float64]
    """Unix seconds; from 0 in a file that has only its radio's clock."""
    sender: NDArray[np.uint64]
    """The address as a number, first byte highest."""
    chanspec: NDArray[np.uint16]
    """Band, width and channel of the tuning; see `channels`. Channel 0 is an unknown one."""
    chip: NDArray[np.uint16]
    sequence: NDArray[np.uint16]
    """The packet's 802.11 sequence control; 0 where unknown."""
    stream: NDArray[np.uint8]
    """See `stream_number`."""
    rssi: NDArray[np.int8]
    """In dBm; 0 where unknown."""
    frame_control: NDArray[np.uint8]
    """Its first byte; 0 where unknown."""
    samples: NDArray[np.int16] | NDArray[np.float32]
    """A row a frame: real and imaginary part of each of the grid's values. Most radios give integers,
    which are half the size, and only the frames that sensing picks are ever converted."""

    @classmethod
    def of(cls, grid: Grid, samples: NDArray[Any], **header: ArrayLike) -> Frames:
        """Each of `header` is a column or one value for all. What is left out is unknown."""
        given = dict.fromkeys(HEADER, 0) | {"sender": ANONYMOUS, "chip": Chip.Other} | header
        columns = {name: np.empty(len(samples), dtype) for name, dtype in HEADER.items()}
        for name, value in given.items():
            columns[name][:] = value
        return cls(grid, samples=samples, **columns)

    @classmethod
    def of_packets(cls, grid: Grid, samples: NDArray[Any], **header: ArrayLike) -> Frames:
        """`samples` is packets × antennas × spatial streams × values, and a column has one entry a packet."""
        packets, antennas, streams, values = samples.shape
        numbers = stream_number(np.arange(antennas)[:, None], np.arange(streams), streams)
        columns = {
            name: np.repeat(value, antennas * streams) if np.ndim(value) else value
            for name, value in header.items()
        }
        return cls.of(grid, samples.reshape(-1, values), stream=np.tile(numbers.ravel(), packets), **columns)

    @classmethod
    def from_csi(
        cls,
        time: NDArray[np.float64],
        csi: NDArray[np.inexact],
        sender: int = ANONYMOUS,
        frame_control: ArrayLike = 0,
        chanspec: int | None = None,
        subcarriers: Sequence[float] | None = None,
    ) -> Frames:
        """`csi` has a row a frame, complex or amplitudes, in frequency order. By default it is at 5 GHz.

        `subcarriers` gives each column's number, unless they are all 64, 128 or 256 of the band.
        """
        if csi.ndim != 2 or np.shape(time) != csi.shape[:1]:
            raise CsiSenseError(f"csi needs a row for each of the {np.size(time)} times, not {csi.shape}")
        if subcarriers is None and csi.shape[1] not in WIDTHS:
            raise CsiSenseError(f"csi has {csi.shape[1]} columns, not 64, 128 or 256; give their subcarriers")
        grid = Grid(csi.shape[1]) if subcarriers is None else Grid.around(subcarriers)
        if grid.width != csi.shape[1]:
            raise CsiSenseError(f"csi has {csi.shape[1]} columns for {grid.width} subcarriers")
        if not (within_range(np.abs(csi)).all() and np.isfinite(time).all()):
            raise CsiSenseError(f"csi and time must be numbers, with amplitudes below {LARGEST_SAMPLE:g}")
        return cls.of(
            grid,
            np.array(csi, np.complex64, order="C").view(np.float32),
            time=time,
            sender=sender,
            chanspec=chanspec or DEFAULT_CHANSPEC[grid.bins],
            frame_control=frame_control,
        )

    def __len__(self) -> int:
        return len(self.time)

    def __getitem__(self, rows: slice | NDArray[np.intp] | NDArray[np.bool_]) -> Frames:
        return Frames(self.grid, *[column[rows] for column in self.columns])

    @property
    def columns(self) -> tuple[NDArray[Any], ...]:
        """Every array, in the order of the fields."""
        return _columns(self)

    @property
    def bins(self) -> int:
        return self.grid.bins

    @property
    def antenna(self) -> NDArray[np.uint8]:
        return np.asarray(self.stream & 7)

    @property
    def spatial_stream(self) -> NDArray[np.uint8]:
        return np.asarray(self.stream >> 3 & 7)

    @property
    def nbytes(self) -> int:
        return sum(column.nbytes for column in self.columns)

    def measured(self) -> NDArray[np.complex64]:
        """A row a frame, of just what the radio reported: the values at `grid.positions`."""
        return self.samples.astype(np.float32, order="C").view(np.complex64)

    def csi(self) -> NDArray[np.complex64]:
        """A row a frame, in frequency order: column i is subcarrier i - bins / 2."""
        return self.grid.spread(self.measured())

    def amplitude(self) -> NDArray[np.float32]:
        return self.grid.spread_amplitude(np.abs(self.measured()))

    def on_every_bin(self) -> Frames:
        if self.grid.subcarriers is None:
            return self
        return replace(self, grid=Grid(self.bins), samples=self.csi().view(np.float32))

    def shifted(self, seconds: float) -> Frames:
        return replace(self, time=self.time + seconds)

    def renamed(self, alias: Callable[[int], int]) -> Frames:
        """The same frames, with every sender's address replaced by its alias."""
        senders, which = np.unique(self.sender, return_inverse=True)
        aliases = np.array([alias(sender) for sender in senders.tolist()], np.uint64)
        return replace(self, sender=aliases[which])


def within_range(samples: NDArray[Any]) -> NDArray[np.bool_]:
    """The rows without NaN or a huge value."""
    with np.errstate(invalid="ignore"):
        return np.asarray((np.abs(samples) < LARGEST_SAMPLE).all(axis=1))


def stream_number(antenna: ArrayLike, spatial_stream: ArrayLike, streams_sent: ArrayLike = 1) -> NDArray[Any]:
    """Antenna in bits 0-2, spatial stream in bits 3-5, and how many further streams were sent in bits 6-7.

    A sender mixes its antennas differently for each number of streams, so those are different links.
    """
    further = np.minimum(streams_sent, 4) - 1
    return np.asarray(np.asarray(antenna) | np.asarray(spatial_stream) << 3 | further << 6)


def joined(batches: Iterable[Frames]) -> Iterator[Frames]:
    """The same frames, with neighbouring batches of one width made into one."""
    for _, group in groupby(batches, key=attrgetter("bins")):
        alike = list(group)
        if any(frames.grid != alike[0].grid for frames in alike):
            alike = [frames.on_every_bin() for frames in alike]
        yield _concatenated(alike)


def _concatenated(alike: Sequence[Frames]) -> Frames:
    if len(alike) == 1:
        return alike[0]
    return Frames(alike[0].grid, *map(np.concatenate, zip(*(each.columns for each in alike), strict=True)))


Placed = tuple[NDArray[np.intp], Frames]
"""Frames that were decoded together, with each one's place among the records they came from."""


def in_arrival_order(parts: Sequence[Placed]) -> list[Placed]:
    """Frames decoded kind by kind, back in their order, in as few batches as their grids allow."""
    parts = [(places, frames) for places, frames in parts if len(frames)]
    if len(parts) <= 1:
        return list(parts)
    by_grid = []
    for grid in dict.fromkeys(frames.grid for _, frames in parts):
        alike = [part for part in parts if part[1].grid == grid]
        places = np.concatenate([places for places, _ in alike])
        order = np.argsort(places, kind="stable")
        by_grid.append((places[order], _concatenated([frames for _, frames in alike])[order]))
    everywhere = np.sort(np.concatenate([places for places, _ in by_grid]))
    runs = []
    for places, frames in by_grid:
        others_before = everywhere.searchsorted(places) - places.searchsorted(places)
        runs += [(places[run], frames[run]) for run in runs_of(others_before)]
    return sorted(runs, key=lambda run: int(run[0][0]))


def runs_of(values: NDArray[Any]) -> list[slice]:
    """The stretches of equal values."""
    edges = [0, *(np.flatnonzero(values[1:] != values[:-1]) + 1).tolist(), len(values)]
    return [slice(first, end) for first, end in pairwise(edges) if end]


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
