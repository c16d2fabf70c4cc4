"""Scores a data set through the streaming pipeline, with one answer a clip."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from csi_sense.pipeline import Classes, Model
from csi_sense_train.data.entries import Entry, with_frames
from csi_sense_train.evaluation.held_out import Fitted
from csi_sense_train.evaluation.intervals import FIGURES, Answered, counts_of, interval, resampled
from csi_sense_train.evaluation.scoring import Confusion, commonest, decide


@dataclass(frozen=True)
class Scored:
    entries: Sequence[Entry]
    answers: Sequence[str]

    @property
    def truth(self) -> list[str]:
        return [entry.label for entry in self.entries]

    @property
    def confusion(self) -> Confusion:
        confusion = Confusion()
        confusion.counts.update(zip(self.truth, self.answers, strict=True))
        return confusion

    def recall_interval(self) -> list[float]:
        column = FIGURES.index("recall")
        draws = resampled([Answered([entry.recording for entry in self.entries], self.truth, [self.answers])])
        estimate = float(counts_of(self.truth, self.answers).figures()[column])
        return [round(end, 3) for end in interval(estimate, draws[:, column])]

    def as_dict(self) -> dict[str, Any]:
        clips = [
            {"file": str(entry.recording), "start": entry.start_s, "label": entry.label, "answer": answer}
            for entry, answer in zip(self.entries, self.answers, strict=True)
        ]
        return {"mean_recall_interval": self.recall_interval(), "clips": clips}


def score_clips(entries: Iterable[Entry], model: Model, classes: Classes | None, fitted: Fitted) -> Scored:
    """Of several receivers, the first is played."""
    scored, answers = [], []
    for entry, (batches, *_) in with_frames(entries):
        scored.append(entry)
        answers.append(commonest(decide(fitted.unseen(batches, entry.recording), model, classes)))
    return Scored(scored, answers)
