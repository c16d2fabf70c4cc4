"""An ESP32's CSI buffer, whichever firmware passed it on. Its length alone leaves the layout open."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from csi_sense.capture.chips import Chip
from csi_sense.capture.formats.records import kinds_of
from csi_sense.capture.formats.tones import HE_20, HT_20, HT_40, LEGACY, Tones
from csi_sense.capture.frames import Frames, Placed
from csi_sense.capture.grids import Grid, chanspec_of

HIGHEST_2_GHZ_CHANNEL = 14
DOUBT = 4
"""A less likely layout is taken only if its nulls are this much darker. Some logs have junk there."""


class Layout(NamedTuple):
    grid: Grid
    sources: NDArray[np.intp]
    """For each sample of a frame, its place in the buffer."""
    lit: NDArray[np.bool_]
    """Which of the samples are measured."""
    nulls: NDArray[np.intp]
    """The buffer's places that are empty, if this is its layout."""
    begins_empty: bool


def _layout(tones: Tones, order: Sequence[int]) -> Layout:
    """`order` has the subcarrier of each pair in the buffer's first field."""
    pair_of = {number: place for place, number in enumerate(order)}
    measured = [number for number in tones.numbers.tolist() if number in pair_of]
    grid = Grid.around([number / tones.to_a_bin for number in measured])
    numbers = measured
    if tones.to_a_bin == 1 and len(measured) >= len(LEGACY.numbers):
        grid = Grid(grid.bins)
        numbers = grid.positions.astype(int).tolist()
    nulls = [pair for number, pair in pair_of.items() if number not in measured]
    return Layout(
        grid,
        sources=_places([pair_of.get(number, 0) for number in numbers]),
        lit=np.repeat(np.isin(numbers, measured), 2),
        nulls=_places([pair for pair in nulls if pair > 1]),
        begins_empty=0 in nulls,
    )


def _places(pairs: Sequence[int]) -> NDArray[np.intp]:
    """Of their real and imaginary parts. The imaginary comes first in the buffer."""
    return np.asarray(2 * np.array(pairs, np.intp)[:, None] + (1, 0)).ravel()


def _centred(count: int) -> list[int]:
    return list(range(-(count // 2), (count + 1) // 2))


def _zero_first(count: int) -> list[int]:
    return [*range((count + 1) // 2), *range(-(count // 2), 0)]


def _either_order(tones: Tones, count: int) -> list[Layout]:
    return [_layout(tones, _centred(count)), _layout(tones, _zero_first(count))]


@lru_cache(64)
def layouts(length: int, has_secondary_channel: bool) -> list[Layout]:
    """Those of a buffer of so many values, the likeliest first."""
    # The older chips begin with the legacy field. Every kind of frame has it, so they all make one link.
    # Their HT field is left out: at 40 MHz its halves jump against each other, which looks like movement.
    centred, zero_first = _either_order(HT_20, 64)
    legacy = [centred, zero_first] if has_secondary_channel else [zero_first, centred]
    match length:
        case 128 | 376 | 380 | 384 | 612:
            return legacy
        case 256:
            return legacy + _either_order(HT_40, 128)
        case 512:
            return _either_order(HE_20, 256)
        # The C5 leaves out the band's edges, and gives a second field with STBC.
        case 106:
            return _either_order(LEGACY, 53)
        case 114 | 228:
            return _either_order(HT_20, 57)
        case 234 | 468:
            return _either_order(HT_40, 117)
        case 490:
            return _either_order(HE_20, 245)
        # Only the legacy field's subcarriers, or in 12 bits every second one.
        case 104:
            return [_layout(LEGACY, LEGACY.numbers.tolist())]
        case 52:
            return [_layout(LEGACY, [*range(-26, 0, 2), *range(2, 27, 2)])]
    return []


def decode(
    buffers: NDArray[np.integer],
    channel: ArrayLike,
    has_secondary_channel: bool = False,
    first_word_invalid: ArrayLike = False,
    **header: ArrayLike,
) -> Iterator[Placed]:
    """Buffers of one length, a row each. There are no frames if no layout has that length."""
    candidates = layouts(buffers.shape[1], has_secondary_channel)
    if not candidates:
        return
    values = buffers.astype(np.int16)
    for choice, rows in kinds_of(_choices(values, candidates)):
        layout = candidates[choice]
        columns: dict[str, Any] = {name: _of_rows(value, rows) for name, value in header.items()}
        alike = values if len(rows) == len(values) else values[rows]
        _mend_first_word(alike, layout, _of_rows(first_word_invalid, rows))
        samples = alike.take(layout.sources, axis=1)
        samples *= layout.lit
        numbers = _of_rows(channel, rows)
        chanspec = chanspec_of(numbers, layout.grid.bins, np.greater(numbers, HIGHEST_2_GHZ_CHANNEL))
        yield rows, Frames.of(layout.grid, samples, chip=Chip.ESP32, chanspec=chanspec, **columns)


def _of_rows(value: ArrayLike, rows: NDArray[np.intp]) -> Any:
    return np.asarray(value)[rows] if np.ndim(value) else value


def _choices(values: NDArray[np.int16], candidates: Sequence[Layout]) -> NDArray[np.intp]:
    def brightness(layout: Layout) -> NDArray[np.float64]:
        return np.asarray(np.abs(values.take(layout.nulls, axis=1)).sum(axis=1) / max(len(layout.nulls), 1))

    choices, darkest = np.zeros(len(values), np.intp), brightness(candidates[0])
    for number, layout in enumerate(candidates[1:] if darkest.any() else [], 1):
        level = brightness(layout)
        better = DOUBT * level < darkest
        choices[better], darkest[better] = number, level[better]
    return choices


def _mend_first_word(values: NDArray[np.int16], layout: Layout, flagged: ArrayLike) -> None:
    """Some chips put the frame's length there, which would look like movement. Not every firmware says so."""
    spoilt = np.logical_or(flagged, ~values[:, :4].any(axis=1))
    if layout.begins_empty:
        spoilt |= values[:, :2].any(axis=1)
    values[spoilt, :4] = np.tile(values[spoilt, 4:6], 2)
