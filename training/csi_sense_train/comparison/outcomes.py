"""What one row of the table answered on one fold, with one seed."""

from collections.abc import Sequence
from dataclasses import dataclass

from csi_sense_train.comparison.folds import Fold


@dataclass(frozen=True)
class Outcome:
    answers: Sequence[str]
    """One for each test clip."""
    points: Sequence[Sequence[float]]
    """The clip's mean embedding, or a yardstick's features. There are none of the whole pipeline."""
    training_accuracy: float | None
    costs: Sequence[Sequence[float]] = ()
    """Of each objective, at each checkpoint."""


@dataclass(frozen=True)
class Run:
    row: str
    fold: Fold
    seed: int | None
    """None for a row in which nothing is random."""
    outcome: Outcome

    @property
    def truth(self) -> list[str]:
        return [clip.label for clip in self.fold.test]
