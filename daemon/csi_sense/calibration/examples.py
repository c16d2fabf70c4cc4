"""A take as the pipeline sees it, and its division into held-out stretches."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from csi_sense.capture.frames import Frames
from csi_sense.capture.grids import WIDTHS
from csi_sense.pipeline.basis import Floats
from csi_sense.pipeline.cues import check_shape
from csi_sense.pipeline.gait import Gait
from csi_sense.pipeline.links import Link
from csi_sense.pipeline.model import EMBEDDING_SIZE, Model
from csi_sense.pipeline.observer import evidence_in
from csi_sense.pipeline.ring import SPAN_S
from csi_sense.pipeline.smoothing import Context, Smoother
from csi_sense.pipeline.stillness import BandShape

FOLDS = 4
FEWEST_WINDOWS = 4
CLEAR_MOVEMENT = 1.5
"""Well above the threshold of motion: no empty room's own."""
BLOCK_WINDOWS = 8


@dataclass(frozen=True, slots=True, eq=False)
class Examples:
    """A row for each window."""

    time: NDArray[np.float64]
    embedding: Floats
    fingerprint: Floats
    movement: Floats
    gait: Floats
    default_chances: Floats
    """What the model's default classes made of it, `unknown` last."""

    @property
    def _columns(self) -> list[NDArray[Any]]:
        return [getattr(self, name) for name in self.__slots__]

    def __len__(self) -> int:
        return len(self.time)

    def __getitem__(self, rows: slice | NDArray[np.bool_]) -> Examples:
        return Examples(*(column[rows] for column in self._columns))

    @classmethod
    def joined(cls, takes: Sequence[Examples]) -> Examples:
        """On one clock, on which no take borders another."""
        _, *columns = zip(*(take._columns for take in takes), strict=True)
        times = [take.time - take.time[0] + number * 1e6 for number, take in enumerate(takes)]
        return cls(np.concatenate(times), *map(np.concatenate, columns))

    def thinned(self, every: int) -> Examples:
        """Whole blocks are kept, so that the check still sees windows follow each other."""
        return self[np.arange(len(self)) // BLOCK_WINDOWS % every == 0]

    def quiet(self) -> NDArray[np.bool_]:
        """The windows that share no packet with one of clear movement."""
        return ~_near(self.time, self.time[self.movement > CLEAR_MOVEMENT])

    def divided(self, fold: int) -> tuple[Examples, Examples]:
        """Those to learn from and those held out. No packet is in a window of both."""
        held = self[len(self) * fold // FOLDS : len(self) * (fold + 1) // FOLDS]
        learnt = self[~_near(self.time, held.time)]
        return (learnt, held) if len(learnt) > 1 else (self, self[:0])


@dataclass(frozen=True, slots=True, eq=False)
class SeenTake:
    link: Link
    examples: Examples
    quiet_shape: BandShape | None
    """Of its quiet windows, if it has enough of them."""

    def check(self, model: Model) -> None:
        """Raises ValueError, or LookupError, unless its parts belong together."""
        if self.link.bins not in WIDTHS or len(self.examples) < 2:
            raise ValueError("a take's windows are not a link's")
        examples, size = self.examples, self.link.basis.dct.shape[1]
        check_shape(examples.time, None)
        check_shape(examples.embedding, len(examples), EMBEDDING_SIZE)
        check_shape(examples.fingerprint, len(examples), size)
        check_shape(examples.movement, len(examples))
        check_shape(examples.gait, len(examples), len(Gait._fields))
        check_shape(examples.default_chances, len(examples), len(model.classes.defaults) + 1)
        if self.quiet_shape:
            check_shape(self.quiet_shape.fingerprint, size)


def _near(times: NDArray[np.float64], marks: NDArray[np.float64]) -> NDArray[np.bool_]:
    marks = np.sort(marks)
    return np.asarray(marks.searchsorted(times + SPAN_S) > marks.searchsorted(times - SPAN_S, "right"))


def seen_in(batches: Iterable[Frames], model: Model) -> SeenTake | None:
    """The windows of the link that has most of them. None where they are too few to learn from."""
    rows: dict[Link, list[tuple[Any, ...]]] = defaultdict(list)
    smoother = Smoother(model.classes)
    for seen in evidence_in(batches):
        embedding, gait = model.embed(seen.window[None])[0], seen.gait
        moving = seen.movement > 1
        if moving or not model.classes.has_usual_defaults:
            smoother.add(model.classes.match(embedding, seen.fingerprint), gait)
        chances = list(smoother.answer(Context(moving, np.inf, True))[1].values())
        row = seen.time, embedding, seen.fingerprint, seen.movement, gait, chances, seen.slow_change
        rows[seen.link].append(row)
    link = max(rows, key=lambda link: len(rows[link]), default=None)
    if link is None or len(rows[link]) < FEWEST_WINDOWS:
        return None
    time, *columns, slow_changes = zip(*rows[link], strict=True)
    examples = Examples(np.array(time), *(np.array(column, np.float32) for column in columns))
    quiet = examples.quiet()
    if quiet.sum() < FEWEST_WINDOWS:
        return SeenTake(link, examples, None)
    return SeenTake(link, examples, BandShape.of(examples.fingerprint[quiet], np.array(slow_changes)[quiet]))
