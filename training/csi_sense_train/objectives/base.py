"""What every objective is given."""

from dataclasses import dataclass
from typing import NamedTuple

import keras
import tensorflow as tf

from csi_sense.pipeline.basis import Floats
from csi_sense_train.episodes import Layout


@dataclass(frozen=True)
class Task:
    layout: Layout
    activities: int
    domains: int
    width: int | None
    sample: Floats
    """Some inputs, for their shape and usual values."""


class Batch(NamedTuple):
    """A row an example, in the order of the layout."""

    inputs: tf.Tensor
    activity: tf.Tensor
    domain: tf.Tensor
    changing: tf.Tensor
    seed: tf.Tensor
    """For stateless random numbers, so that a resumed run draws the same."""
    embedding: tf.Tensor
    logits: tf.Tensor | None
    """The recogniser's, if the method has one."""

    def adversarial_features(self) -> tf.Tensor:
        """What a discriminator sees. Gradients come back through it with their sign turned."""
        parts = [self.embedding] if self.logits is None else [self.embedding, tf.nn.softmax(self.logits)]
        features = tf.concat(parts, 1)
        return 2 * tf.stop_gradient(features) - features


class Objective(keras.Layer):  # type: ignore[misc]
    def __init__(self, task: Task) -> None:
        super().__init__()
        self.task = task

    def cost(self, batch: Batch) -> tf.Tensor:
        raise NotImplementedError


def cross_entropy(truth: tf.Tensor, logits: tf.Tensor) -> tf.Tensor:
    return tf.reduce_mean(tf.nn.sparse_softmax_cross_entropy_with_logits(truth, logits))


def head_start() -> keras.Initializer:
    return keras.initializers.VarianceScaling(1 / 3, "fan_out", "uniform")
