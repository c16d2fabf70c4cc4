"""The one training loop. Interrupted, it goes on from its last checkpoint."""

import hashlib
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean
from typing import Any, NamedTuple

import keras
import numpy as np

from csi_sense.errors import CsiSenseError
from csi_sense.storage import replacing
from csi_sense_train.backbones import backbone
from csi_sense_train.episodes import Episode, Episodes
from csi_sense_train.method import Method
from csi_sense_train.objectives import Learner
from csi_sense_train.objectives.base import Task

CHECKPOINT_STEPS = 250
SETTLING_STEPS = 40


@dataclass(frozen=True)
class Budget:
    steps: int
    width: int | None
    rate: float
    """The learning rate at its peak."""
    seed: int = 0


def key_of(*parts: object) -> str:
    """A name for a kept result, which changes with what made it."""
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:12]


def save_weights(path: Path, variables: Iterable[keras.Variable], **others: Any) -> None:
    with replacing(path, 0o644) as file:
        np.savez(file, *(variable.numpy() for variable in variables), **others)


def load_weights(path: Path, variables: Iterable[keras.Variable]) -> None:
    with np.load(path) as stored:
        for number, variable in enumerate(variables):
            variable.assign(stored[f"arr_{number}"])


class Trained(NamedTuple):
    learner: Learner
    costs: list[list[float]]
    """For each checkpoint, each objective's mean cost since the one before."""


def train(
    method: Method,
    episodes: Episodes,
    budget: Budget,
    checkpoint: Path,
    progress: Callable[[int, list[float]], None],
    start_from: Path | None = None,
) -> Trained:
    """`progress` gets the step and each objective's recent cost, at every checkpoint."""
    learner = untrained(method, episodes, budget)
    if start_from:
        load_weights(start_from, learner.backbone.weights)
    optimizer = optimizer_for(budget)
    optimizer.build(learner.trainable_variables)
    learner.compile(optimizer)
    state, costs = [*learner.variables, *optimizer.variables], []
    if checkpoint.exists():
        load_weights(checkpoint, state)
        with np.load(checkpoint) as stored:
            costs = stored["costs"].tolist()
    for first in range(int(optimizer.iterations.numpy()), budget.steps, CHECKPOINT_STEPS):
        steps = range(first, min(first + CHECKPOINT_STEPS, budget.steps))
        recent = [_learn(learner, _episode(episodes, budget.seed, step)) for step in steps]
        costs.append([fmean(each[name] for each in recent) for name in method.objectives])
        if not np.isfinite(costs[-1]).all():
            raise CsiSenseError(f"training diverged before step {steps.stop}; lower the objectives' weights")
        save_weights(checkpoint, state, costs=costs)
        progress(steps.stop, costs[-1])
    _settle_without_dropout(learner.backbone, episodes, budget.seed)
    return Trained(learner, costs)


def _learn(learner: Learner, episode: Episode) -> dict[str, float]:
    """One step; returns each objective's cost."""
    learner.reset_metrics()
    return dict(learner.train_on_batch(learner.with_targets(episode), return_dict=True))


def optimizer_for(budget: Budget) -> keras.Optimizer:
    schedule = keras.optimizers.schedules.CosineDecay(
        0.0, budget.steps, 0.01, warmup_target=budget.rate, warmup_steps=budget.steps // 30
    )
    return keras.optimizers.AdamW(schedule, weight_decay=0.02, global_clipnorm=2.0)


def _episode(episodes: Episodes, seed: int, step: int) -> Episode:
    """The same for a resumed run."""
    return episodes.draw(np.random.default_rng([seed, step]))


def _settle_without_dropout(network: keras.Model, episodes: Episodes, seed: int) -> None:
    """Dropout inflates the variances that batch normalisation keeps, so they are measured again."""
    dropouts = [layer for layer in network.layers if isinstance(layer, keras.layers.Dropout) and layer.rate]
    for layer in dropouts:
        layer.rate = 0
    for step in range(SETTLING_STEPS if dropouts else 0):
        network(_episode(episodes, seed, step).inputs, training=True)


def untrained(method: Method, episodes: Episodes, budget: Budget) -> Learner:
    keras.utils.clear_session()
    keras.utils.set_random_seed(budget.seed)
    sample = np.concatenate([_episode(episodes, budget.seed, step).inputs for step in range(8)])
    task = Task(episodes.layout, len(episodes.activities), len(episodes.rooms), budget.width, sample)
    return Learner(backbone(method.backbone, sample.shape[1:], budget.width), method.objectives, task)
