"""The one training loop. Interrupted, it goes on from its last checkpoint."""

import hashlib
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path

import keras
import numpy as np
import tensorflow as tf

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


def save_weights(path: Path, variables: Iterable[keras.Variable]) -> None:
    with replacing(path, 0o644) as file:
        np.savez(file, *(variable.numpy() for variable in variables))


def load_weights(path: Path, variables: Iterable[keras.Variable]) -> None:
    with np.load(path) as stored:
        for number, variable in enumerate(variables):
            variable.assign(stored[f"arr_{number}"])


def train(
    method: Method,
    episodes: Episodes,
    budget: Budget,
    checkpoint: Path,
    progress: Callable[[int, list[float]], None],
    start_from: Path | None = None,
) -> Learner:
    """`progress` gets the step and each objective's recent cost, at every checkpoint."""
    learner = _learner(method, episodes, budget)
    if start_from:
        load_weights(start_from, learner.backbone.weights)
    weights = learner.trainable_variables
    schedule = keras.optimizers.schedules.CosineDecay(
        0.0, budget.steps, 0.01, warmup_target=budget.rate, warmup_steps=budget.steps // 30
    )
    optimizer = keras.optimizers.AdamW(schedule, weight_decay=0.02, global_clipnorm=2.0)
    optimizer.build(weights)
    state = [*learner.variables, *optimizer.variables]
    if checkpoint.exists():
        load_weights(checkpoint, state)

    def learn(episode: Episode, seed: tf.Tensor) -> tf.Tensor:
        with tf.GradientTape() as tape:
            costs = learner.costs(episode, seed)
            total = tf.reduce_sum(costs * learner.shares)
        optimizer.apply(tape.gradient(total, weights, unconnected_gradients="zero"), weights)
        return costs

    compiled, recent = tf.function(learn, autograph=False), []
    for step in range(int(optimizer.iterations.numpy()), budget.steps):
        episode = episodes.draw(np.random.default_rng([budget.seed, step]))
        recent.append(compiled(episode, np.array([budget.seed, step])).numpy())
        if not np.isfinite(recent[-1]).all():
            raise CsiSenseError(f"training diverged at step {step}; lower the objectives' weights")
        if (step + 1) % CHECKPOINT_STEPS == 0 or step + 1 == budget.steps:
            save_weights(checkpoint, state)
            progress(step + 1, np.mean(recent, axis=0).tolist())
            recent.clear()
    _settle_without_dropout(learner.backbone, episodes, budget.seed)
    return learner


def _settle_without_dropout(network: keras.Model, episodes: Episodes, seed: int) -> None:
    """Dropout inflates the variances that batch normalisation keeps, so they are measured again."""
    dropouts = [layer for layer in network.layers if isinstance(layer, keras.layers.Dropout) and layer.rate]
    for layer in dropouts:
        layer.rate = 0
    for number in range(SETTLING_STEPS if dropouts else 0):
        network(episodes.draw(np.random.default_rng([seed, number])).inputs, training=True)


def _learner(method: Method, episodes: Episodes, budget: Budget) -> Learner:
    keras.utils.clear_session()
    keras.utils.set_random_seed(budget.seed)
    drawn = [episodes.draw(np.random.default_rng([budget.seed, number])) for number in range(8)]
    sample = np.concatenate([episode.inputs for episode in drawn])
    task = Task(episodes.layout, len(episodes.activities), len(episodes.rooms), budget.width, sample)
    learner = Learner(backbone(method.backbone, sample.shape[1:], budget.width), method.objectives, task)
    # The objectives make their weights on seeing a batch.
    learner.costs(Episode(*map(tf.constant, drawn[0])), tf.constant([0, 0]))
    return learner
