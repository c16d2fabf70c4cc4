"""An objective is a cost on a batch's embeddings. A method adds up any of them, each with a weight."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import keras
import numpy as np
from keras import KerasTensor, ops
from numpy.typing import NDArray

from csi_sense_train.episodes import Episode
from csi_sense_train.objectives.alignment import Alignment
from csi_sense_train.objectives.base import Batch, Objective, Task
from csi_sense_train.objectives.heads import Adversary, Describe, Recogniser, Reconstruction
from csi_sense_train.objectives.prototypes import AcrossRooms, Prototypes, WithinRoom

OBJECTIVES: dict[str, type[Objective]] = {
    "prototypes": Prototypes,
    "across-rooms": AcrossRooms,
    "within-room": WithinRoom,
    "describe": Describe,
    "recogniser": Recogniser,
    "alignment": Alignment,
    "adversary": Adversary,
    "reconstruction": Reconstruction,
}
EMBEDDING_NOISE = 0.05
"""Keeps anything that matters well above the int8 output's steps."""


class Learner(keras.Model):  # type: ignore[misc]
    """A backbone with its objectives. Its output is each objective's cost."""

    def __init__(self, backbone: keras.Model, weights: Mapping[str, float], task: Task) -> None:
        super().__init__()
        task = replace(task, has_recogniser="recogniser" in weights)
        self.backbone = backbone
        self.objectives = [OBJECTIVES[name](task) for name in weights]
        self.shares = np.array(list(weights.values()), np.float32)
        self.mean_costs = [keras.metrics.Mean(name) for name in weights]
        self.seed = keras.random.SeedGenerator()
        self.built = True

    def logits(self, embedding: KerasTensor) -> KerasTensor | None:
        return next(
            (each.network(embedding) for each in self.objectives if isinstance(each, Recogniser)), None
        )

    def with_targets(self, episode: Episode) -> dict[str, NDArray[Any]]:
        """What `call` takes."""
        targets = {each.name: each.targets(episode.inputs) for each in self.objectives}
        return episode._asdict() | {name: given for name, given in targets.items() if given is not None}

    def call(self, given: Mapping[str, KerasTensor]) -> KerasTensor:
        episode = Episode(*(given[name] for name in Episode._fields))
        embedding = self.backbone(episode.inputs, training=True)
        embedding += keras.random.normal(ops.shape(embedding), stddev=EMBEDDING_NOISE, seed=self.seed)
        batch = Batch(*episode, embedding, self.logits(embedding))
        costs = [each.cost(batch._replace(targets=given.get(each.name))) for each in self.objectives]
        return ops.stack(costs)

    def compute_loss(
        self, x: object, y: object, y_pred: KerasTensor, sample_weight: object = None, training: bool = True
    ) -> KerasTensor:
        for mean, cost in zip(self.mean_costs, ops.unstack(y_pred), strict=True):
            mean.update_state(cost)
        return ops.sum(y_pred * self.shares)
