"""Plays labelled recordings, each from a cold start, and counts the answers."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any

import numpy as np

from csi_sense.capture.frames import Frames
from csi_sense.pipeline import Classes, Decision, Model, Pipeline
from csi_sense.pipeline.decisions import UNKNOWN
from csi_sense.pipeline.hops import HOP_S

HOPS_AN_HOUR = 3600 / HOP_S


def decide(batches: Iterable[Frames], model: Model, classes: Classes | None = None) -> list[Decision]:
    """The decisions after warm-up."""
    pipeline = Pipeline(model, classes)
    decisions = [decision for frames in batches for decision in pipeline.feed(frames)]
    first = next((n for n, decision in enumerate(decisions) if decision.motion is not None), len(decisions))
    return decisions[first:]


def commonest(decisions: Sequence[Decision]) -> str:
    """A tie goes to the later answer, which has seen more."""
    counts = Counter(decision.activity for decision in reversed(decisions))
    return counts.most_common(1)[0][0] if counts else UNKNOWN


def motion_events(decisions: Sequence[Decision]) -> list[float]:
    """The times at which motion turned on."""
    was_on = [False, *(bool(decision.motion) for decision in decisions)]
    return [
        d.time for d, (before, now) in zip(decisions, pairwise(was_on), strict=True) if now and not before
    ]


@dataclass
class Confusion:
    counts: Counter[tuple[str, str]] = field(default_factory=Counter)
    """By true label and answer."""

    def add(self, truth: str, answer: str) -> None:
        self.counts[truth, answer] += 1

    def rows(self) -> dict[str, dict[str, int]]:
        truths = sorted({truth for truth, _ in self.counts})
        answers = dict.fromkeys([*truths, *sorted(answer for _, answer in self.counts)])
        return {truth: {answer: self.counts[truth, answer] for answer in answers} for truth in truths}

    def recall(self) -> dict[str, float]:
        return {truth: row[truth] / sum(row.values()) for truth, row in self.rows().items()}

    def mean_recall(self) -> float:
        return float(np.mean(list(self.recall().values())))

    def as_dict(self) -> dict[str, Any]:
        return {
            "count": self.counts.total(),
            "mean_recall": round(self.mean_recall(), 3),
            "confusion": self.rows(),
        }

    def table(self) -> list[str]:
        rows, recall = self.rows(), self.recall()
        answers, width = list(next(iter(rows.values()))), max(map(len, [*rows, "truth"]))
        lines = [f"{'truth':{width}}  recall  {'  '.join(answers)}"]
        for truth, row in rows.items():
            cells = "  ".join(f"{count or '.':>{len(answer)}}" for answer, count in row.items())
            lines.append(f"{truth:{width}}  {recall[truth]:6.2f}  {cells}")
        return lines


def confusion_of(
    recordings: Iterable[tuple[str, Iterable[Frames]]], model: Model, classes: Classes | None = None
) -> Confusion:
    """One answer a recording, since its windows are not independent."""
    confusion = Confusion()
    for label, batches in recordings:
        confusion.add(label, commonest(decide(batches, model, classes)))
    return confusion
