"""Recognises packets by their values, under any file name, time or sender."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from csi_sense.capture.frames import Frames
from csi_sense.pipeline.hops import HOP_S

Marks = NDArray[np.uint64]

NO_MARKS: Marks = np.empty(0, np.uint64)
STORED_AS = "fitted_to"
BASE = np.uint64(0x9E3779B97F4A7C15)
"""Of a polynomial hash. Models store its results."""
FEWEST_SHARED = 2
"""One may be a fixed pattern that a radio sends when it fails."""


def marks_of(batches: Iterable[Frames]) -> Marks:
    """A number for each different frame, in ascending order."""
    marks = [NO_MARKS]
    for frames in batches:
        words = frames.measured().view(np.uint32)
        marks.append(np.asarray(words @ np.cumprod(np.full(words.shape[1], BASE)), np.uint64))
    return np.unique(np.concatenate(marks))


def sample_marks(batches: Iterable[Frames]) -> Marks:
    """Those of a frame a hop, which is enough to keep."""
    return marks_of(frames[np.unique(frames.time // HOP_S, return_index=True)[1]] for frames in batches)


def overlap(marks: Marks, known: Marks) -> bool:
    """`known` must be in ascending order."""
    found = known.searchsorted(marks, "right") > known.searchsorted(marks, "left")
    return int(found.sum()) >= FEWEST_SHARED


def fitted_to(model: Path) -> Marks:
    """Of the user's recordings that trained this model."""
    with np.load(model.with_suffix(".npz")) as stored:
        return np.asarray(stored.get(STORED_AS, NO_MARKS))
