"""Figures from answers, and how far chance in the choice of recordings and seeds could move them."""

from collections.abc import Hashable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Reals = NDArray[np.float64]

FIGURES = ("accuracy", "precision", "recall", "f1", "kappa")
DRAWS = 2000
ENDS = (0.025, 0.975)


class Answered(NamedTuple):
    """The clips of one fold."""

    recordings: Sequence[Hashable]
    truth: Sequence[str]
    answers: Sequence[Sequence[str]]
    """For each seed."""


class Counts(NamedTuple):
    """The last axis of each is the label."""

    right: Reals
    true: Reals
    given: Reals

    def by_label(self) -> tuple[Reals, Reals, Reals]:
        """Precision, recall and F1."""
        return (
            _share(self.right, self.given),
            _share(self.right, self.true),
            _share(2 * self.right, self.true + self.given),
        )

    def figures(self) -> Reals:
        """FIGURES, on the last axis. Precision, recall and F1 are means over the true labels."""
        total, tested = self.true.sum(axis=-1), self.true > 0
        accuracy = self.right.sum(axis=-1) / total
        by_luck = (self.true * self.given).sum(axis=-1) / total**2
        means = [np.mean(figure, axis=-1, where=tested) for figure in self.by_label()]
        return np.stack([accuracy, *means, _share(accuracy - by_luck, 1 - by_luck)], axis=-1)


def _share(part: Reals, whole: Reals) -> Reals:
    return np.asarray(part / np.maximum(whole, 1e-12))


def counts_of(truth: Sequence[str], answers: Sequence[str], weights: Reals | None = None) -> Counts:
    """Over the true labels, in sorted order. `weights` has a column a clip."""
    labels = np.unique(truth)
    true, given = (np.array(side)[:, None] == labels for side in (truth, answers))
    weights = np.ones(len(truth)) if weights is None else weights
    return Counts(weights @ (true & given), weights @ true, weights @ given)


def resampled(folds: Sequence[Answered]) -> Reals:
    """By draw, the mean of each figure over seeds and folds. The same folds get the same draws, so that two
    methods' can be subtracted.

    A Bayesian bootstrap of recordings, since the clips of one are not independent, and a plain one of seeds.
    """
    by_recording, by_seed = np.random.default_rng(0).spawn(2)
    recordings = dict.fromkeys(recording for fold in folds for recording in fold.recordings)
    weights = {recording: by_recording.exponential(size=DRAWS) for recording in recordings}
    # Jeffreys's prior, half a right clip and half a wrong one: a few right answers do not prove 100%.
    right, wrong = by_recording.gamma(0.5, size=(2, DRAWS, 1)) / len(folds)
    means = []
    for fold in folds:
        own, labels = np.column_stack([weights[each] for each in fold.recordings]), len(set(fold.truth))
        prior = Counts(right / labels, (right + wrong) / labels, (right + wrong) / labels)
        seeds = [
            Counts(*map(np.add, counts_of(fold.truth, each, own), prior)).figures() for each in fold.answers
        ]
        drawn = by_seed.integers(len(seeds), size=(len(seeds), DRAWS))
        means.append(np.array(seeds)[drawn, np.arange(DRAWS)].mean(axis=0))
    return np.asarray(np.mean(means, axis=0))


def interval(estimate: float, draws: Reals) -> tuple[float, float]:
    low, high = np.quantile(draws, ENDS).tolist()
    return min(low, estimate), max(high, estimate)
