"""Mini-batch alignment: a discriminator must not find a batch more like its own warped copy than like
earlier batches."""

import math
from collections.abc import Callable
from typing import NamedTuple

import keras
import numpy as np
from keras import KerasTensor, ops

from csi_sense_train.objectives.base import Batch, Objective, Task, head_start

BANK = 40
BANDWIDTH = 0.335
POINTS = 100
# The maps overflow, or lose their inverse, on values far from zero or (the reciprocal) close to it.
FURTHEST = 8.0
NEAREST = 0.05
DENSEST = 10.0

Map = Callable[[KerasTensor], KerasTensor]


class Diffeomorphism(NamedTuple):
    forward: Map
    inverse: Map
    inverse_slope: Map


def _reciprocal(x: KerasTensor) -> KerasTensor:
    return ops.where(x < 0, -1.0, 1.0) / ops.maximum(ops.abs(x), NEAREST)


DIFFEOMORPHISMS = (
    Diffeomorphism(lambda z: 2 * z, lambda v: v / 2, lambda v: 0 * v + 0.5),
    Diffeomorphism(lambda z: z - 3, lambda v: v + 3, lambda v: 0 * v + 1),
    Diffeomorphism(_reciprocal, _reciprocal, lambda v: _reciprocal(v) ** 2),
    Diffeomorphism(lambda z: 0.8 * z + 5, lambda v: (v - 5) / 0.8, lambda v: 0 * v + 1.25),
    Diffeomorphism(ops.sigmoid, lambda v: ops.log(v / (1 - v)), lambda v: 1 / (v * (1 - v))),
    Diffeomorphism(ops.softplus, lambda v: v + ops.log(-ops.expm1(-v)), lambda v: -1 / ops.expm1(-v)),
    Diffeomorphism(ops.exp, ops.log, lambda v: 1 / v),
)


def span(values: KerasTensor) -> KerasTensor:
    """(example, feature) to (feature, point): evenly from each feature's least value to its greatest."""
    values = ops.stop_gradient(values)
    least, greatest = ops.min(values, 0)[:, None], ops.max(values, 0)[:, None]
    return least + (greatest - least) * np.linspace(0, 1, POINTS, dtype=np.float32)


def density(features: KerasTensor, at: KerasTensor) -> KerasTensor:
    """Each feature's Gaussian kernel estimate over the batch."""
    offsets = (at - features[:, :, None]) / BANDWIDTH
    return ops.mean(ops.exp(-0.5 * ops.square(offsets)), 0) / (BANDWIDTH * math.sqrt(2 * math.pi))


def warped_density(features: KerasTensor, choice: KerasTensor | int) -> KerasTensor:
    """The density of the features after one of the maps, over the span that they then have."""
    bounded = ops.clip(features, -FURTHEST, FURTHEST)
    spans = [(each, span(each.forward(bounded))) for each in DIFFEOMORPHISMS]
    at = ops.stack([each.inverse(values) for each, values in spans])[choice]
    slope = ops.stack([each.inverse_slope(values) for each, values in spans])[choice]
    return ops.minimum(density(features, at) * slope, DENSEST)


class Alignment(Objective):
    def __init__(self, task: Task) -> None:
        super().__init__(task)
        self.seed = keras.random.SeedGenerator()
        features = task.adversarial_features
        self.bank = self.add_weight((BANK, features, POINTS), head_start(), trainable=False)
        self.bilinear = self.add_weight((features, POINTS, POINTS), head_start())

    def cost(self, batch: Batch) -> KerasTensor:
        features = batch.adversarial_features()
        draw = keras.random.randint((), 0, BANK * len(DIFFEOMORPHISMS), seed=self.seed)
        # The densities go to the loss directly. Read back from the bank, they would carry no gradient.
        own, warped = density(features, span(features)), warped_density(features, draw // BANK)
        rivals = ops.concatenate([warped[None], self.bank], 0)
        similarity = ops.sum(ops.matmul(own[:, None], self.bilinear)[:, 0] * rivals, -1)
        replaced = ops.equal(ops.arange(BANK), draw % BANK)[:, None, None]
        self.bank.assign(ops.stop_gradient(ops.where(replaced, own, rivals[1:])))
        return -ops.mean(ops.log_softmax(similarity, axis=0)[0])
