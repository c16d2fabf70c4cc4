"""A cue is one view of a window, with a metric and a few prototypes for each label."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from csi_sense.pipeline.basis import Floats, squared_lengths
from csi_sense.pipeline.tuning import NAMING


@dataclass(frozen=True, eq=False)
class Cue:
    """A label's own windows lie at a squared distance of about 1."""

    projection: Floats
    prototypes: Floats
    starts: NDArray[np.intp]
    """Each label's first prototype."""
    spread: Floats
    """For each label, the usual squared distance of its own windows."""

    def check(self, features: int, labels: int) -> None:
        """Raises ValueError unless it takes so many features and tells so many labels apart."""
        check_shape(self.projection, features, None)
        check_shape(self.prototypes, None, self.projection.shape[1])
        check_shape(self.spread, labels)
        if self.starts.shape != (labels,) or self.starts.dtype.kind != "i" or not labels:
            raise ValueError("a cue has the wrong number of labels")
        counts = np.diff(self.starts, append=len(self.prototypes))
        if self.starts[0] or counts.min() < 1 or self.spread.min() <= 0:
            raise ValueError("a cue's prototypes are out of order")

    @cached_property
    def _from_first(self) -> tuple[Floats, Floats]:
        """Far from the origin, single precision would lose the distance between two near points."""
        prototypes = self.prototypes - self.prototypes[0]
        return -2 * prototypes.T, squared_lengths(prototypes)

    def distances(self, features: Floats) -> Floats:
        """From each row of features to each label's nearest prototype."""
        points = features @ self.projection - self.prototypes[0]
        crossed, squares = self._from_first
        distances = np.maximum(np.square(points).sum(axis=-1, keepdims=True) + points @ crossed + squares, 0)
        return np.minimum.reduceat(distances, self.starts, axis=-1)


def check_shape(array: Floats, *lengths: int | None) -> None:
    """None stands for any length."""
    fits = array.ndim == len(lengths) and all(
        wanted in (None, length) for wanted, length in zip(lengths, array.shape, strict=True)
    )
    if not fits or array.dtype.kind != "f":
        raise ValueError("an array has the wrong shape")


def evidence_of(weight: float, distances: Floats) -> Floats:
    """Heavy-tailed, so that a cue far from every label has little say."""
    return np.asarray(-weight * np.log(distances + NAMING.nearness))
