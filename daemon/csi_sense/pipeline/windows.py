"""Turns the ring's packets into the 50 × 240 window, and the few measures taken beside it."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from csi_sense.pipeline.basis import COLUMNS, Basis, Floats
from csi_sense.pipeline.denoise import cleaned, without_steps
from csi_sense.pipeline.links import Link
from csi_sense.pipeline.motion import movement_in
from csi_sense.pipeline.ring import SPAN_S, Stretch

SLOTS = 50
CONTRACT = {
    "kind": "time-slots",
    "shape": [SLOTS, COLUMNS],
    "span_s": SPAN_S,
    "normalisation": "change-over-mean-level",
    "version": 1,
}
"""What a model must have been trained on. Any change to the window raises the version."""

FEWEST_SLOTS = 6
GLIMPSE_SLOTS, GLIMPSE_S = 18, 1.5
"""With less than both, as just after a gap on a slow link, the radio's hopping would pass for movement."""
FADE_FLOOR = 0.02
"""Keeps a deep fade from ruling the fingerprint."""
PRE_EMPHASIS = 0.7
"""Slow change is far stronger than fast, and would use up the model's eight bits."""
LEVEL_KEPT = 0.3
"""Levels span a hundredfold; raised to this power they fit, and the model can still read them."""
USUAL_LEVEL = 0.03
LIMIT = 8.0
_HALVES = np.repeat(np.array([-1, 1], np.float32), SLOTS // 2) / SLOTS


@dataclass(frozen=True, slots=True, eq=False)
class Snapshot:
    time: float
    link: Link
    window: Floats
    """How each column changed in each slot. A row's mean is the change too fast for the slots."""
    movement: float
    sway: Floats
    """The second half of the window less the first, which follows a breath."""
    fingerprint: Floats
    """The standing shape of the band, smoothest ripples first."""


def snapshot(packets: Stretch, link: Link, end: float) -> Snapshot | None:
    """None when too few slots have a packet."""
    if len(packets.time) < FEWEST_SLOTS:
        return None
    basis = link.basis
    steady, smooth, noise = cleaned(packets.coefficients, basis.smooth)
    slot = np.maximum.accumulate(((packets.time[steady] - end) * (SLOTS / SPAN_S) + SLOTS).astype(np.intp))
    counts = np.bincount(slot.clip(0, SLOTS - 1), minlength=SLOTS)
    filled = np.flatnonzero(counts)
    if len(filled) < FEWEST_SLOTS:
        return None
    counts = counts[filled]
    means = np.add.reduceat(smooth, counts.cumsum() - counts) / counts[:, None].astype(np.float32)
    scatter = float(np.square(smooth - means.repeat(counts, axis=0)).sum())
    fast = max(scatter / max(len(smooth) - len(filled), 1) - noise, 0) ** 0.5
    spreading = _spreading(filled)
    slots = spreading @ without_steps(means)
    slots -= slots.mean(axis=0)
    amplitude = packets.amplitude_sum / len(packets.time)
    glimpse = len(filled) < GLIMPSE_SLOTS and packets.time[-1] - packets.time[0] < GLIMPSE_S
    return Snapshot(
        end,
        link,
        _window(slots, fast, basis),
        0.0 if glimpse else movement_in(slots, spreading * np.sqrt(noise / counts, dtype=np.float32)),
        _HALVES @ spreading @ means,
        np.log(amplitude + FADE_FLOOR) @ basis.ripples,
    )


def _spreading(filled: NDArray[np.intp]) -> Floats:
    """The matrix that takes the filled slots to all of them, by interpolation."""
    order = np.arange(len(filled), dtype=np.float32)
    at = np.interp(np.arange(SLOTS), filled, order).astype(np.float32)
    return np.asarray(np.maximum(1 - np.abs(at[:, None] - order), 0))


def _window(slots: Floats, fast: float, basis: Basis) -> Floats:
    # Not divided by each bin's own level: a body's echo is as strong in a fade, and fades move by the day.
    change = slots - PRE_EMPHASIS * np.concatenate([slots[:1], slots[:-1]])
    level = (float(np.square(change).sum()) / SLOTS + fast**2 / 4 + 1e-10) ** 0.5
    gain = (level / USUAL_LEVEL) ** LEVEL_KEPT / level
    window: Floats = (gain * change) @ basis.columns + gain * fast / 2
    return window.clip(-LIMIT, LIMIT, out=window)
