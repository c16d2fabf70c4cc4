"""What every objective is given. They use only `keras.ops`, so that any of Keras's backends trains them."""

from dataclasses import dataclass
from typing import NamedTuple

import keras
from keras import KerasTensor, ops

from csi_sense.pipeline.basis import Floats
from csi_sense.pipeline.model import EMBEDDING_SIZE
from csi_sense_train.episodes import Layout


@dataclass(frozen=True)
class Task:
    layout: Layout
    activities: int
    domains: int
    width: int | None
    sample: Floats
    """Some inputs, for their shape and usual values."""
    has_recogniser: bool = False

    @property
    def adversarial_features(self) -> int:
        return EMBEDDING_SIZE + self.activities * self.has_recogniser


class Batch(NamedTuple):
    """A row an example, in the order of the layout."""

    inputs: KerasTensor
    activity: KerasTensor
    domain: KerasTensor
    changing: KerasTensor
    embedding: KerasTensor
    logits: KerasTensor | None
    """The recogniser's, if the method has one."""
    targets: KerasTensor = None
    """What the objective's own `targets` gave."""

    def adversarial_features(self) -> KerasTensor:
        """What a discriminator sees. Gradients come back through it with their sign turned."""
        parts = [self.embedding] if self.logits is None else [self.embedding, ops.softmax(self.logits)]
        features = ops.concatenate(parts, 1)
        return 2 * ops.stop_gradient(features) - features


class Objective(keras.Layer):  # type: ignore[misc]
    """It makes all its weights at once."""

    def __init__(self, task: Task) -> None:
        super().__init__()
        self.task = task
        self.built = True

    def targets(self, inputs: Floats) -> Floats | None:
        """Anything that the cost needs from NumPy, which cannot run inside a compiled step."""
        return None

    def cost(self, batch: Batch) -> KerasTensor:
        raise NotImplementedError


def cross_entropy(truth: KerasTensor, logits: KerasTensor) -> KerasTensor:
    return ops.mean(ops.sparse_categorical_crossentropy(truth, logits, from_logits=True))


def head_start() -> keras.Initializer:
    return keras.initializers.VarianceScaling(1 / 3, "fan_out", "uniform")
