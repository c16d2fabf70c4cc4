"""Turns a link's signal into the 50 × 240 window."""

import numpy as np
from numpy.typing import NDArray

from csi_sense.pipeline.basis import COLUMNS, Basis, Floats
from csi_sense.pipeline.denoise import Signal
from csi_sense.pipeline.ring import SPAN_S

SLOTS = 50
CONTRACT = {
    "kind": "time-slots",
    "shape": [SLOTS, COLUMNS],
    "span_s": SPAN_S,
    "normalisation": "change-over-mean-level",
    "version": 1,
}
"""What a model must have been trained on. Any change to the window raises the version."""

PRE_EMPHASIS = 0.7
"""Slow change is far stronger than fast, and would use up the model's eight bits."""
LEVEL_KEPT = 0.3
"""Levels span a hundredfold; raised to this power they fit, and the model can still read them."""
USUAL_LEVEL = 0.03
LIMIT = 8.0


def window_of(signal: Signal, basis: Basis) -> Floats:
    """How each column changed in each slot. A row's mean is the change too fast for the slots."""
    slot = (signal.time * (SLOTS / SPAN_S) + SLOTS).astype(np.intp)
    counts = np.bincount(slot.clip(0, SLOTS - 1), minlength=SLOTS)
    filled = np.flatnonzero(counts)
    counts = counts[filled]
    means = np.add.reduceat(signal.smooth, counts.cumsum() - counts) / counts[:, None].astype(np.float32)
    scatter = float(np.square(signal.smooth - means.repeat(counts, axis=0)).sum())
    fast = max(scatter / max(len(slot) - len(filled), 1) - signal.rough_noise, 0) ** 0.5
    slots = _spreading(filled) @ means
    return _window(slots - slots.mean(axis=0), fast, basis)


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
