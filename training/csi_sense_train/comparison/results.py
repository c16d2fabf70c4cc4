"""From runs to the rows of each table: a summary, and figures by fold, class, clip and pair of methods."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import permutations
from statistics import mean
from typing import Any

import numpy as np
from scipy import stats

from csi_sense.terminal import say
from csi_sense_train.comparison.folds import Fold
from csi_sense_train.comparison.outcomes import Run
from csi_sense_train.evaluation.intervals import (
    ENDS,
    FIGURES,
    Answered,
    Reals,
    counts_of,
    interval,
    resampled,
)

Record = dict[str, Any]

DECIMALS = 4


@dataclass(frozen=True)
class Result:
    """Of one row under one protocol."""

    protocol: str
    row: str
    folds: Sequence[Sequence[Run]]
    """In each, a run a seed."""

    @property
    def runs(self) -> list[Run]:
        return [run for fold in self.folds for run in fold]

    @cached_property
    def figures(self) -> Reals:
        """By fold, seed and figure."""
        return np.array([[_figures(run) for run in fold] for fold in self.folds])

    @property
    def accuracies(self) -> Reals:
        """By fold."""
        return np.asarray(self.figures[..., 0].mean(axis=1))

    @cached_property
    def draws(self) -> Reals:
        return resampled([_answered(fold) for fold in self.folds])

    @property
    def training_accuracy(self) -> float | None:
        known = [run.outcome.training_accuracy for run in self.runs]
        return None if None in known else mean(each for each in known if each is not None)


def _figures(run: Run) -> Reals:
    return counts_of(run.truth, run.outcome.answers).figures()


def _answered(runs: Sequence[Run]) -> Answered:
    recordings = [clip.recording for clip in runs[0].fold.test]
    return Answered(recordings, runs[0].truth, [run.outcome.answers for run in runs])


def results_of(runs: Sequence[Run]) -> dict[str, list[Result]]:
    """By protocol. A row that lacks a run, as after a failed export, cannot be compared with others."""
    protocols: dict[str, dict[str, dict[Fold, list[Run]]]] = {}
    for run in runs:
        protocols.setdefault(run.fold.protocol, {}).setdefault(run.row, {}).setdefault(run.fold, []).append(
            run
        )
    seeds = len({run.seed for run in runs} - {None})
    results: dict[str, list[Result]] = {}
    for protocol, rows in protocols.items():
        folds = max(map(len, rows.values()))
        for row, by_fold in rows.items():
            result = Result(protocol, row, list(by_fold.values()))
            if result.runs[0].seed is None or len(result.runs) == folds * seeds:
                results.setdefault(protocol, []).append(result)
            else:
                say(f"Leaving out {row} under {protocol}: only {len(result.runs)} of its runs have a model.")
    return results


def _over_folds(name: str, values: Reals, draws: Reals, lowest: float) -> Record:
    """Student's interval for the mean that other people or rooms would give. A few folds can agree by luck,
    so it is never narrower than the interval for these data."""
    low = high = None
    if len(values) > 1:
        ends = values.mean() + stats.t.ppf(ENDS, len(values) - 1) * stats.sem(values)
        reach = [*ends.clip(lowest, 1).tolist(), *interval(float(values.mean()), draws)]
        low, high = min(reach), max(reach)
    return {f"{name}_folds_low": low, f"{name}_folds_high": high}


def _with_interval(name: str, estimate: float, draws: Reals) -> Record:
    low, high = interval(estimate, draws)
    return {name: estimate, f"{name}_low": low, f"{name}_high": high}


def _deviation(values: Reals) -> float | None:
    return float(values.std(ddof=1)) if len(values) > 1 else None


def summary(result: Result) -> Record:
    tested = [clip for fold in result.folds for clip in fold[0].fold.test]
    record: Record = {
        "protocol": result.protocol,
        "method": result.row,
        "folds": len(result.folds),
        "seeds": len(result.folds[0]),
        "recordings": len({clip.recording for clip in tested}),
        "clips": len(set(tested)),
    }
    estimates = result.figures.mean(axis=(0, 1)).tolist()
    for column, name in enumerate(FIGURES):
        record |= _with_interval(name, estimates[column], result.draws[:, column])
        record[f"{name}_fold_sd"] = _deviation(result.figures[..., column].mean(axis=1))
    record |= _over_folds("accuracy", result.accuracies, result.draws[:, 0], 0)
    record["accuracy_seed_sd"] = _deviation(result.figures[..., 0].mean(axis=0))
    return record | {"training_accuracy": result.training_accuracy}


def differences(results: Sequence[Result]) -> Iterator[Record]:
    """In accuracy, paired by recording or by fold."""
    for one, other in permutations(results, 2):
        by_fold, draws = one.accuracies - other.accuracies, one.draws[:, 0] - other.draws[:, 0]
        yield {
            "protocol": one.protocol,
            "method": one.row,
            "minus": other.row,
            **_with_interval("difference", float(by_fold.mean()), draws),
            **_over_folds("difference", by_fold, draws, -1),
        }


def _named(run: Run) -> Record:
    return {"protocol": run.fold.protocol, "method": run.row, "fold": run.fold.name, "seed": run.seed}


def by_fold(run: Run) -> Iterator[Record]:
    figures = dict(zip(FIGURES, _figures(run).tolist(), strict=True))
    yield _named(run) | {
        "clips": len(run.truth),
        **figures,
        "training_accuracy": run.outcome.training_accuracy,
    }


def by_class(result: Result) -> Iterator[Record]:
    """Of all folds and seeds together."""
    truth = [label for run in result.runs for label in run.truth]
    counts = counts_of(truth, [answer for run in result.runs for answer in run.outcome.answers])
    columns = np.column_stack([counts.true / len(result.folds[0]), *counts.by_label()]).tolist()
    for label, (clips, precision, recall, f1) in zip(sorted(set(truth)), columns, strict=True):
        named = {"protocol": result.protocol, "method": result.row, "label": label}
        yield named | {"clips": round(clips), "precision": precision, "recall": recall, "f1": f1}


def by_clip(run: Run) -> Iterator[Record]:
    for clip, answer in zip(run.fold.test, run.outcome.answers, strict=True):
        where = {"file": str(clip.recording), "start": clip.start_s}
        yield _named(run) | where | {"label": clip.label, "answer": answer}


def by_checkpoint(run: Run) -> Iterator[Record]:
    for number, costs in enumerate(run.outcome.costs, 1):
        by_objective = {f"objective_{place}": cost for place, cost in enumerate(costs, 1)}
        yield _named(run) | {"checkpoint": number} | by_objective


def tables_of(results: dict[str, list[Result]]) -> dict[str, list[Record]]:
    rows = [result for protocol in results.values() for result in protocol]
    runs = [run for result in rows for run in result.runs]
    tables = {
        "summary": list(map(summary, rows)),
        "differences": [record for protocol in results.values() for record in differences(protocol)],
        "folds": [record for run in runs for record in by_fold(run)],
        "classes": [record for result in rows for record in by_class(result)],
        "clips": [record for run in runs for record in by_clip(run)],
        "costs": [record for run in runs for record in by_checkpoint(run)],
    }
    return {name: list(map(_rounded, records)) for name, records in tables.items()}


def _rounded(record: Record) -> Record:
    return {name: round(cell, DECIMALS) if isinstance(cell, float) else cell for name, cell in record.items()}
