"""Prototypical losses: the paper's, and our two, which differ in where the prototypes come from."""

import tensorflow as tf

from csi_sense_train.backbones.zprcn import PORTABLE
from csi_sense_train.objectives.base import Batch, Objective

TEMPERATURE = 8


def _logits(queries: tf.Tensor, prototypes: tf.Tensor) -> tf.Tensor:
    return -tf.reduce_sum(tf.square(queries[..., :, None, :] - prototypes[..., None, :, :]), -1) / TEMPERATURE


def _by_the_other_groups(points: tf.Tensor, truth: tf.Tensor) -> tf.Tensor:
    """Both are (group, example, ...). An activity that no other group has costs nothing."""
    sums, counts = tf.matmul(truth, points, transpose_a=True), tf.reduce_sum(truth, 1)[..., None]
    sums, counts = tf.reduce_sum(sums, 0) - sums, tf.reduce_sum(counts, 0) - counts
    known = tf.transpose(tf.minimum(counts, 1), (0, 2, 1))
    logits = _logits(points, sums / tf.maximum(counts, 1)) - 1e4 * (1 - known)
    return -tf.reduce_sum(truth * known * tf.nn.log_softmax(logits)) / (tf.reduce_sum(truth * known) + 1e-6)


class Prototypes(Objective):
    """Each take is a query in turn, and all the other takes are its support, whatever their room."""

    def cost(self, batch: Batch) -> tf.Tensor:
        rooms, takes, shots = self.task.layout
        truth = tf.one_hot(batch.activity, self.task.activities)
        return _by_the_other_groups(
            *(tf.reshape(x, (rooms * takes, shots, -1)) for x in (batch.embedding, truth))
        )


class AcrossRooms(Objective):
    """Name each window's activity, from its portable outputs, by prototypes made only in other rooms."""

    def cost(self, batch: Batch) -> tf.Tensor:
        rooms, takes, shots = self.task.layout
        parts = batch.embedding[:, :PORTABLE], tf.one_hot(batch.activity, self.task.activities)
        return _by_the_other_groups(*(tf.reshape(x, (rooms, takes * shots, -1)) for x in parts))


class WithinRoom(Objective):
    """Name each window's take among its room's, as calibration does. Once a room has changed, only the
    portable outputs may be used."""

    def cost(self, batch: Batch) -> tf.Tensor:
        usable = ~batch.changing[:, None] | (tf.range(batch.embedding.shape[1]) < PORTABLE)
        points = tf.reshape(batch.embedding * tf.cast(usable, tf.float32), (*self.task.layout, -1))
        queries = tf.transpose(points, (0, 2, 1, 3))
        prototypes = (tf.reduce_sum(points, 2)[:, None] - queries) / (self.task.layout.shots - 1)
        return -tf.reduce_mean(tf.linalg.diag_part(tf.nn.log_softmax(_logits(queries, prototypes))))
