"""A label's takes as the pipeline sees them, and their division into held-out stretches."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from csi_sense.capture.frames import Frames
from csi_sense.pipeline.basis import Floats
from csi_sense.pipeline.links import Link
from csi_sense.pipeline.model import Model
from csi_sense.pipeline.observer import evidence_in
from csi_sense.pipeline.ring import SPAN_S

Take = Sequence[Frames]
FOLDS = 4


@dataclass(frozen=True, slots=True, eq=False)
class Example:
    take: int
    time: float
    link: Link
    embedding: Floats
    fingerprint: Floats
    movement: float
    slow_change: Floats


def examples_in(takes: Iterable[Take], model: Model) -> list[Example]:
    return [
        Example(
            number,
            seen.time,
            seen.link,
            model.embed(seen.window[None])[0],
            seen.fingerprint,
            seen.movement,
            seen.slow_change,
        )
        for number, take in enumerate(takes)
        for seen in evidence_in(take)
    ]


def divided(examples: Sequence[Example], fold: int) -> tuple[list[Example], list[Example]]:
    """Those to learn from and those held out. No packet is in a window of both."""
    held = examples[len(examples) * fold // FOLDS : len(examples) * (fold + 1) // FOLDS]
    take, time = np.array([(example.take, example.time) for example in examples]).T
    near: NDArray[np.bool_] = np.zeros(len(examples), bool)
    for example in held:
        near |= (take == example.take) & (np.abs(time - example.time) < SPAN_S)
    return [example for example, close in zip(examples, near, strict=True) if not close], list(held)
