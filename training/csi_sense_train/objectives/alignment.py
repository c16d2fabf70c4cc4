"""Mini-batch alignment: a discriminator must not find a batch more like its own warped copy than like
earlier batches."""

import math
from collections.abc import Callable
from typing import NamedTuple

import tensorflow as tf

from csi_sense_train.objectives.base import Batch, Objective, head_start

BANK = 40
BANDWIDTH = 0.335
POINTS = 100
# The maps overflow, or lose their inverse, on values far from zero or (the reciprocal) close to it.
FURTHEST = 8.0
NEAREST = 0.05
DENSEST = 10.0

Map = Callable[[tf.Tensor], tf.Tensor]


class Diffeomorphism(NamedTuple):
    forward: Map
    inverse: Map
    inverse_slope: Map


def _reciprocal(x: tf.Tensor) -> tf.Tensor:
    return tf.where(x < 0, -1.0, 1.0) / tf.maximum(tf.abs(x), NEAREST)


DIFFEOMORPHISMS = (
    Diffeomorphism(lambda z: 2 * z, lambda v: v / 2, lambda v: 0 * v + 0.5),
    Diffeomorphism(lambda z: z - 3, lambda v: v + 3, lambda v: 0 * v + 1),
    Diffeomorphism(_reciprocal, _reciprocal, lambda v: _reciprocal(v) ** 2),
    Diffeomorphism(lambda z: 0.8 * z + 5, lambda v: (v - 5) / 0.8, lambda v: 0 * v + 1.25),
    Diffeomorphism(tf.sigmoid, lambda v: tf.math.log(v / (1 - v)), lambda v: 1 / (v * (1 - v))),
    Diffeomorphism(
        tf.nn.softplus, lambda v: v + tf.math.log(-tf.math.expm1(-v)), lambda v: -1 / tf.math.expm1(-v)
    ),
    Diffeomorphism(tf.exp, tf.math.log, lambda v: 1 / v),
)


def span(values: tf.Tensor) -> tf.Tensor:
    """(example, feature) to (feature, point): evenly from each feature's least value to its greatest."""
    values = tf.stop_gradient(values)
    return tf.linspace(tf.reduce_min(values, 0), tf.reduce_max(values, 0), POINTS, axis=1)


def density(features: tf.Tensor, at: tf.Tensor) -> tf.Tensor:
    """Each feature's Gaussian kernel estimate over the batch."""
    offsets = (at - features[:, :, None]) / BANDWIDTH
    return tf.reduce_mean(tf.exp(-0.5 * tf.square(offsets)), 0) / (BANDWIDTH * math.sqrt(2 * math.pi))


def warped_density(features: tf.Tensor, choice: tf.Tensor | int) -> tf.Tensor:
    """The density of the features after one of the maps, over the span that they then have."""
    bounded = tf.clip_by_value(features, -FURTHEST, FURTHEST)
    spans = [(each, span(each.forward(bounded))) for each in DIFFEOMORPHISMS]
    at, slope = tf.unstack(tf.stack([[each.inverse(v), each.inverse_slope(v)] for each, v in spans])[choice])
    return tf.minimum(density(features, at) * slope, DENSEST)


class Alignment(Objective):
    def prepare(self, features: int) -> None:
        self.bank = self.add_weight((BANK, features, POINTS), head_start(), trainable=False)
        self.bilinear = self.add_weight((features, POINTS, POINTS), head_start())

    def cost(self, batch: Batch) -> tf.Tensor:
        features = batch.adversarial_features()
        if not self.weights:
            self.prepare(features.shape[1])
        draw = tf.random.stateless_uniform((), batch.seed, 0, BANK * len(DIFFEOMORPHISMS), tf.int32)
        # The densities go to the loss directly. Read back from the bank, they would carry no gradient.
        own, warped = density(features, span(features)), warped_density(features, draw // BANK)
        rivals = tf.concat([warped[None], self.bank.value], 0)
        similarity = tf.reduce_sum(tf.matmul(own[:, None], self.bilinear.value)[:, 0] * rivals, -1)
        with tf.control_dependencies([similarity]):
            self.bank.assign(tf.tensor_scatter_nd_update(rivals[1:], [[draw % BANK]], own[None]))
        return -tf.reduce_mean(tf.nn.log_softmax(similarity, axis=0)[0])
