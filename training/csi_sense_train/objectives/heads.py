"""Objectives that put a small network on the embedding. None of them is exported."""

from collections.abc import Sequence

import keras
import numpy as np
from keras import KerasTensor, layers, ops

from csi_sense.pipeline.basis import Floats
from csi_sense.pipeline.model import EMBEDDING_SIZE
from csi_sense_train import handmade
from csi_sense_train.backbones.mba import decoder
from csi_sense_train.backbones.zprcn import PORTABLE
from csi_sense_train.objectives.base import Batch, Objective, Task, cross_entropy, head_start


def _perceptron(inputs: int, hidden: Sequence[int], outputs: int) -> keras.Model:
    stack = [layers.Dense(units, "relu", kernel_initializer=head_start()) for units in hidden]
    return keras.Sequential(
        [keras.Input((inputs,)), *stack, layers.Dense(outputs, kernel_initializer=head_start())]
    )


class Recogniser(Objective):
    """STD: plain classification."""

    def __init__(self, task: Task) -> None:
        super().__init__(task)
        self.network = _perceptron(EMBEDDING_SIZE, [400], task.activities)

    def cost(self, batch: Batch) -> KerasTensor:
        return cross_entropy(batch.activity, batch.logits)


class Adversary(Objective):
    """ADV: a discriminator learns to name the domain, and the backbone to stop it."""

    def __init__(self, task: Task) -> None:
        super().__init__(task)
        self.network = _perceptron(task.adversarial_features, [400, 300, 200], task.domains)

    def cost(self, batch: Batch) -> KerasTensor:
        return cross_entropy(batch.domain, self.network(batch.adversarial_features()))


class Reconstruction(Objective):
    """JCR: a decoder must get the input back. The error is a share of the inputs' variance."""

    def __init__(self, task: Task) -> None:
        super().__init__(task)
        latent, shape = keras.Input((EMBEDDING_SIZE,)), (*task.sample.shape[1:], 1)[:3]
        self.network = keras.Model(latent, decoder(latent, shape, task.width))
        variance = keras.initializers.Constant(float(task.sample.var()) + 1e-9)
        self.variance = self.add_weight((), variance, trainable=False)

    def cost(self, batch: Batch) -> KerasTensor:
        rebuilt = ops.reshape(self.network(batch.embedding), ops.shape(batch.inputs))
        return ops.mean(ops.square(rebuilt - batch.inputs)) / self.variance


class Describe(Objective):
    """Reading hand-made features back out keeps what users' labels may need and ours do not."""

    def __init__(self, task: Task) -> None:
        super().__init__(task)
        usual = handmade.features(task.sample)
        self._mean, self._deviation = usual.mean(axis=0), usual.std(axis=0) + 1e-6
        self.kind = layers.Dense(usual.shape[1] - handmade.BAND_PARTS)
        self.kind.build((None, PORTABLE))
        self.place = layers.Dense(handmade.BAND_PARTS)
        self.place.build((None, EMBEDDING_SIZE - PORTABLE))

    def targets(self, inputs: Floats) -> Floats:
        return np.asarray((handmade.features(inputs) - self._mean) / self._deviation)

    def cost(self, batch: Batch) -> KerasTensor:
        kind, place = batch.targets[:, : -handmade.BAND_PARTS], batch.targets[:, -handmade.BAND_PARTS :]
        kind_error = ops.square(self.kind(batch.embedding[:, :PORTABLE]) - kind)
        place_error = ops.square(self.place(batch.embedding[:, PORTABLE:]) - place)
        return ops.mean(kind_error) + ops.mean(place_error) / 2
