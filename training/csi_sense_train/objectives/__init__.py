"""An objective is a cost on a batch's embeddings. A method adds up any of them, each with a weight."""

from collections.abc import Mapping

import keras
import tensorflow as tf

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


class Learner(keras.Layer):  # type: ignore[misc]
    """A backbone with its objectives."""

    def __init__(self, backbone: keras.Model, weights: Mapping[str, float], task: Task) -> None:
        super().__init__()
        self.backbone = backbone
        self.objectives = [OBJECTIVES[name](task) for name in weights]
        self.shares = tuple(weights.values())

    def logits(self, embedding: tf.Tensor) -> tf.Tensor | None:
        return next(
            (each.network(embedding) for each in self.objectives if isinstance(each, Recogniser)), None
        )

    def costs(self, episode: Episode, seed: tf.Tensor) -> tf.Tensor:
        embedding = self.backbone(episode.inputs, training=True)
        embedding += EMBEDDING_NOISE * tf.random.stateless_normal(embedding.shape, seed)
        batch = Batch(*episode, seed, embedding, self.logits(embedding))
        return tf.stack([objective.cost(batch) for objective in self.objectives])
