"""Runs every method on every fold with every seed. Finished runs and checkpoints are kept, to resume from."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from importlib.metadata import version
from itertools import product
from pathlib import Path

import keras
import msgspec
from rich.console import Console
from rich.progress import Progress

from csi_sense.pipeline.model import digest_of
from csi_sense.storage import replacing
from csi_sense.terminal import say
from csi_sense_train.backbones import embed
from csi_sense_train.comparison.answers import outcomes_of
from csi_sense_train.comparison.examples import Examples
from csi_sense_train.comparison.files import file_name
from csi_sense_train.comparison.folds import Fold
from csi_sense_train.comparison.models import keep_model
from csi_sense_train.comparison.outcomes import Outcome, Run
from csi_sense_train.comparison.yardsticks import Yardsticks
from csi_sense_train.episodes import Episodes, Layout
from csi_sense_train.inputs import TooShortError
from csi_sense_train.method import Method
from csi_sense_train.trainer import Budget, key_of, train

RATE = 2e-3


@dataclass(frozen=True)
class Plan:
    methods: Mapping[str, Method]
    folds: Sequence[Fold]
    budget: Budget
    """With the first seed."""
    seeds: int = 1
    keep: bool = False
    """Each run's model."""

    @property
    def budgets(self) -> list[Budget]:
        return [replace(self.budget, seed=self.budget.seed + later) for later in range(self.seeds)]


@dataclass(frozen=True)
class Finished:
    """By way of answering."""

    outcomes: dict[str, Outcome]
    exported: dict[str, Outcome]
    model_digest: str | None

    def has_model(self, path: Path) -> bool:
        return path.exists() and digest_of(path.read_bytes()) == self.model_digest


def episodes_for(method: Method, examples: Examples, fold: Fold) -> Episodes:
    layout = Layout(3, 6, 2) if "within-room" in method.objectives else Layout(6, 6, 1)
    return Episodes(examples.corpus(fold.train), layout, method.input.is_varied)


@contextmanager
def _left_out_if_too_short(row: str) -> Iterator[None]:
    """Widar3's gestures fill an image, but not one of the daemon's windows."""
    try:
        yield
    except TooShortError as error:
        say(f"Leaving out {row}: {error}")


class _Comparison:
    def __init__(self, plan: Plan, out: Path, bar: Progress) -> None:
        self._plan, self._out, self._bar = plan, out, bar
        self._clips = list(dict.fromkeys(clip for fold in plan.folds for clip in (*fold.train, *fold.test)))
        self._total = len(plan.methods) * len(plan.folds) * plan.seeds
        self._task = bar.add_task("Training", total=self._total)
        self._done = 0

    def runs(self) -> Iterator[Run]:
        inputs = {name: method.input.suited_to(self._clips) for name, method in self._plan.methods.items()}
        yardsticks = Yardsticks(self._out / "folds")
        for name in yardsticks.rows:
            say(f"Scoring {name}")
            with _left_out_if_too_short(name):
                yield from [
                    Run(name, fold, None, yardsticks.outcome(name, fold)) for fold in self._plan.folds
                ]
        examples = None
        for name, method in self._plan.methods.items():
            if examples is None or examples.input != inputs[name]:
                examples = Examples(inputs[name])
            with _left_out_if_too_short(name):
                yield from list(self._runs_of(name, replace(method, input=examples.input), examples))

    def _runs_of(self, name: str, method: Method, examples: Examples) -> Iterator[Run]:
        for fold, budget in product(self._plan.folds, self._plan.budgets):
            finished = self._finished(name, method, examples, fold, budget)
            self._done += 1
            self._bar.update(self._task, completed=self._done)
            say(f"Run {self._done} of {self._total} is done: {name}, {fold}, seed {budget.seed}")
            outcomes = finished.outcomes | (finished.exported if self._plan.keep else {})
            for way, outcome in outcomes.items():
                yield Run(f"{name} {way}".strip(), fold, budget.seed, outcome)

    def _finished(
        self, name: str, method: Method, examples: Examples, fold: Fold, budget: Budget
    ) -> Finished:
        sides = [list(map(examples.digest, side)) for side in (fold.train, fold.test)]
        software = version("csi-sense"), keras.__version__, keras.backend.backend()
        result = self._out / "folds" / f"{key_of(method.identity(), budget, sides, software)}.json"
        model_name = file_name(fold.protocol, fold.name, f"seed{budget.seed}")
        model = self._out / "models" / file_name(name) / f"{model_name}.tflite"
        if result.exists():
            finished = msgspec.json.decode(result.read_bytes(), type=Finished)
            if not self._plan.keep or finished.has_model(model):
                return finished
        checkpoint = result.with_suffix(".npz")
        finished = self._trained(method, examples, fold, budget, checkpoint, model)
        with replacing(result, 0o644) as file:
            file.write(msgspec.json.encode(finished))
        # After a failed export it stays, so that the next try need not train.
        if finished.exported or not self._plan.keep:
            checkpoint.unlink()
        return finished

    def _trained(
        self, method: Method, examples: Examples, fold: Fold, budget: Budget, checkpoint: Path, model: Path
    ) -> Finished:
        def progress(step: int, costs: list[float]) -> None:
            self._bar.update(self._task, completed=self._done + step / budget.steps)

        learner, costs = train(method, episodes_for(method, examples, fold), budget, checkpoint, progress)
        found = outcomes_of(learner, partial(embed, learner.backbone), examples, fold, budget.seed)
        outcomes = {way: replace(outcome, costs=costs) for way, outcome in found.items()}
        exported = keep_model(learner, method, examples, fold, budget, model) if self._plan.keep else {}
        return Finished(outcomes, exported, digest_of(model.read_bytes()) if exported else None)


def compare(plan: Plan, out: Path) -> list[Run]:
    (out / "folds").mkdir(parents=True, exist_ok=True)
    console = Console(stderr=True, markup=False)
    with Progress(console=console, transient=True, disable=not console.is_terminal) as bar:
        return list(_Comparison(plan, out, bar).runs())
