"""Which subcarriers a frame lights. The header gives only the tuning, so it is read from the signal."""

from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.typing import NDArray

CHANNEL_BINS = 64
# Beside a narrow frame the band is 20 dB or more down; a faded part of a wide frame seldom is.
UNLIT = 10 ** (-17 / 20)
# Of the bins beside it. Real legacy frames stay under 0.3, and a fade can take an HT frame's below half.
LIT_GAP = 0.35
WIDE_EDGE = {2: 58, 4: 122}


@dataclass(frozen=True, slots=True, eq=False)
class Shape:
    channels: range
    """The 20 MHz channels it covers, counted from the lowest tuned."""
    live: NDArray[np.bool_]
    """Its clean bins, in frequency order."""


@dataclass(frozen=True, slots=True, eq=False)
class _Probes:
    """Averaging weights, a column for each 20 MHz channel or each span of channels."""

    channel: NDArray[np.float32]
    gaps: NDArray[np.float32]
    """Bins that only HT and VHT frames light."""
    beside_gaps: NDArray[np.float32]
    span_of: NDArray[np.intp]
    """The span, by doublings of the width and strongest channel."""


def _spans(bins: int) -> list[range]:
    count = bins // CHANNEL_BINS
    return [range(at, at + width) for width in (1, 2, 4) if width <= count for at in range(0, count, width)]


def _offset(bins: int, span: range) -> NDArray[np.intp]:
    return np.abs(np.arange(bins) - (span.start + span.stop) * CHANNEL_BINS // 2)


def _legacy(bins: int, span: range) -> NDArray[np.bool_]:
    offsets = np.array([_offset(bins, range(channel, channel + 1)) for channel in span])
    return np.asarray(((offsets >= 1) & (offsets <= 26)).any(axis=0))


def _modern(bins: int, span: range) -> NDArray[np.bool_]:
    if len(span) == 1:
        return _legacy(bins, span)  # the firmware overwrites +28, so the extra bins are left out
    return (_offset(bins, span) >= 3) & (_offset(bins, span) <= WIDE_EDGE[len(span)])


@cache
def shapes(bins: int) -> tuple[Shape, ...]:
    """Every shape at this tuning: for each span of channels, the legacy one and then HT or VHT."""
    return tuple(Shape(span, live(bins, span)) for span in _spans(bins) for live in (_legacy, _modern))


@cache
def _probes(bins: int) -> _Probes:
    spans = _spans(bins)
    legacy = np.array([_legacy(bins, span) for span in spans])
    gaps = np.array([_modern(bins, s) if len(s) > 1 else _offset(bins, s) == 27 for s in spans]) & ~legacy
    beside = (np.roll(gaps, 1, axis=1) | np.roll(gaps, -1, axis=1)) & legacy
    count = bins // CHANNEL_BINS
    span_of = [[i for i, span in enumerate(spans) if channel in span] for channel in range(count)]
    weights = [
        (m / m.sum(axis=1, keepdims=True)).T.astype(np.float32) for m in (legacy[:count], gaps, beside)
    ]
    return _Probes(weights[0], weights[1], weights[2], np.array(span_of).T)


def shape_of(amplitude: NDArray[np.float32]) -> NDArray[np.intp]:
    """Each frame's index into `shapes`."""
    probes, rows = _probes(amplitude.shape[1]), np.arange(len(amplitude))
    level = amplitude @ probes.channel
    strongest = level.argmax(axis=1)
    lit = level > UNLIT * level[rows, strongest, None]
    # Frames cover aligned spans: how far the furthest lit channel is from the strongest gives the width.
    furthest = (lit * (strongest[:, None] ^ np.arange(level.shape[1]))).max(axis=1)
    span = probes.span_of[np.minimum(furthest, 2), strongest]
    gaps_lit = (amplitude @ probes.gaps > LIT_GAP * (amplitude @ probes.beside_gaps))[rows, span]
    # At 20 MHz the edge bins come and go within one kind of frame, so they must not split a link.
    return np.asarray(2 * span + (gaps_lit & (furthest > 0)))
