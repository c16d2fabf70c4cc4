"""Runs every method on every fold. Finished folds and checkpoints are kept, so a second run resumes."""

import hashlib
import json
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import asdict
from functools import cache
from pathlib import Path

import numpy as np
from rich.console import Console
from rich.progress import Progress

from csi_sense.pipeline.basis import Floats
from csi_sense.storage import replacing
from csi_sense.terminal import say
from csi_sense_train.comparison.answers import answer, scorers
from csi_sense_train.comparison.folds import Fold
from csi_sense_train.comparison.outcomes import Outcome
from csi_sense_train.comparison.yardsticks import YARDSTICKS, outcome_of
from csi_sense_train.data.corpus import Corpus, Take
from csi_sense_train.data.measurements import Measurement
from csi_sense_train.episodes import Episodes, Layout
from csi_sense_train.inputs import Input, TooShortError
from csi_sense_train.method import Method
from csi_sense_train.objectives import Learner
from csi_sense_train.trainer import Budget, key_of, train

RATE = 2e-3
Results = dict[str, dict[str, list[Outcome]]]
"""By protocol and row, an outcome for each fold."""


class Examples:
    """One input's examples of each clip, made once for all folds."""

    def __init__(self, given: Input, seed: int) -> None:
        self.input = given
        self.of = cache(lambda clip: np.array(given.examples(clip), np.float16))
        self._varied = cache(
            lambda clip: np.array(
                given.variations(clip, np.random.default_rng([seed, _digest(clip)])), np.float16
            )
        )

    def corpus(self, clips: Sequence[Measurement]) -> Corpus:
        return Corpus.of(Take(c.label, c.domain, [*self.of(c), *self._varied(c)]) for c in clips)


def _digest(clip: Measurement) -> int:
    content = repr((clip.label, clip.domain)).encode() + b"".join(s.csi[:8].tobytes() for s in clip.receivers)
    return int.from_bytes(hashlib.sha256(content).digest()[:8])


def _outcomes(learner: Learner, examples: Examples, fold: Fold, seed: int) -> dict[str, Outcome]:
    def embedded(clips: Sequence[Measurement]) -> list[Floats]:
        inputs = [examples.of(clip) for clip in clips]
        embeddings = learner.backbone.predict(np.concatenate(inputs), 64, verbose=0)
        return np.split(embeddings, np.cumsum([len(each) for each in inputs])[:-1])

    train, test = embedded(fold.train), embedded(fold.test)
    taught = np.array([clip.label for clip in fold.train])
    labels, outcomes = np.unique(taught), {}
    points = [rows.mean(axis=0).tolist() for rows in test]
    truth = [clip.label for clip in fold.test]
    for strategy, scorer in scorers(learner, train, taught, np.random.default_rng(seed)):
        fitted, answers = (labels[[answer(scorer, rows) for rows in side]] for side in (train, test))
        outcomes[strategy] = Outcome(truth, answers.tolist(), points, float(np.mean(fitted == taught)))
    return outcomes


def _trained(
    method: Method, examples: Examples, fold: Fold, budget: Budget, work: Path, bar: Progress
) -> dict[str, Outcome]:
    sides = [list(map(_digest, side)) for side in (fold.train, fold.test)]
    kept = work / f"{key_of(method.identity(), examples.input, budget, sides)}.json"
    if not kept.exists():
        layout = Layout(3, 6, 2) if "within-room" in method.objectives else Layout(6, 6, 1)
        episodes = Episodes(examples.corpus(fold.train), layout, method.input.is_varied)
        task = bar.add_task(f"{fold.protocol} {fold.name}", total=budget.steps)
        checkpoint = kept.with_suffix(".npz")
        learner, _ = train(
            method, episodes, budget, checkpoint, lambda step, _: bar.update(task, completed=step)
        )
        outcomes = _outcomes(learner, examples, fold, budget.seed)
        with replacing(kept, 0o644) as file:
            file.write(json.dumps({name: asdict(each) for name, each in outcomes.items()}).encode())
        checkpoint.unlink()
        bar.remove_task(task)
    return {name: Outcome(**each) for name, each in json.loads(kept.read_bytes()).items()}


@contextmanager
def _left_out_if_too_short(row: str) -> Iterator[None]:
    """Widar3's gestures fill an image, but not one of the daemon's windows."""
    try:
        yield
    except TooShortError as error:
        say(f"Leaving out {row}: {error}")


def _rows(
    methods: Mapping[str, Method], folds: Sequence[Fold], budget: Budget, work: Path, bar: Progress
) -> Iterator[tuple[str, Fold, Outcome]]:
    clips = list(dict.fromkeys(clip for fold in folds for clip in (*fold.train, *fold.test)))
    inputs = {name: method.input.suited_to(clips) for name, method in methods.items()}
    for name, describe in YARDSTICKS.items():
        with _left_out_if_too_short(name):
            features = {clip: describe(clip) for clip in clips}
            yield from ((name, fold, outcome_of(features, fold)) for fold in folds)
    examples = None
    for name, method in bar.track(methods.items(), description="Methods"):
        if examples is None or examples.input != inputs[name]:
            examples = Examples(inputs[name], budget.seed)
        with _left_out_if_too_short(name):
            by_fold = [(fold, _trained(method, examples, fold, budget, work, bar)) for fold in folds]
            for fold, outcomes in by_fold:
                yield from ((f"{name} {way}".strip(), fold, outcome) for way, outcome in outcomes.items())


def compare(methods: Mapping[str, Method], folds: Sequence[Fold], budget: Budget, work: Path) -> Results:
    work.mkdir(parents=True, exist_ok=True)
    results: Results = {}
    with Progress(console=Console(stderr=True, markup=False)) as bar:
        for row, fold, outcome in _rows(methods, folds, budget, work, bar):
            results.setdefault(fold.protocol, {}).setdefault(row, []).append(outcome)
    return results
