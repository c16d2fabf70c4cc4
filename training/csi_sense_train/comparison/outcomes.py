"""What one row of the table answered on one fold, and the figures that follow."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from sklearn import metrics

FIGURES = ("accuracy", "precision", "recall", "F1", "kappa", "training accuracy")


@dataclass(frozen=True)
class Outcome:
    """One entry for each test clip."""

    truth: Sequence[str]
    answers: Sequence[str]
    points: Sequence[Sequence[float]]
    """The clip's mean embedding, or a yardstick's features."""
    training_accuracy: float

    def figures(self) -> tuple[float, ...]:
        """In the order of FIGURES. Precision, recall and F1 are means over the true labels."""
        by_label = metrics.precision_recall_fscore_support(
            self.truth, self.answers, labels=sorted(set(self.truth)), average="macro", zero_division=0
        )
        accuracy, kappa = (
            f(self.truth, self.answers) for f in (metrics.accuracy_score, metrics.cohen_kappa_score)
        )
        return accuracy, *by_label[:3], kappa, self.training_accuracy
