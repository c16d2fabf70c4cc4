"""Prototypical losses: the paper's, and our two, which differ in where the prototypes come from."""

from keras import KerasTensor, ops

from csi_sense_train.backbones.zprcn import PORTABLE
from csi_sense_train.objectives.base import Batch, Objective

TEMPERATURE = 8


def _logits(queries: KerasTensor, prototypes: KerasTensor) -> KerasTensor:
    return -ops.sum(ops.square(queries[..., :, None, :] - prototypes[..., None, :, :]), -1) / TEMPERATURE


def _by_the_other_groups(points: KerasTensor, truth: KerasTensor) -> KerasTensor:
    """Both are (group, example, ...). An activity that no other group has costs nothing."""
    sums, counts = ops.matmul(ops.swapaxes(truth, 1, 2), points), ops.sum(truth, 1)[..., None]
    sums, counts = ops.sum(sums, 0) - sums, ops.sum(counts, 0) - counts
    known = ops.transpose(ops.minimum(counts, 1), (0, 2, 1))
    logits = _logits(points, sums / ops.maximum(counts, 1)) - 1e4 * (1 - known)
    return -ops.sum(truth * known * ops.log_softmax(logits)) / (ops.sum(truth * known) + 1e-6)


class Prototypes(Objective):
    """Each take is a query in turn, and all the other takes are its support, whatever their room."""

    def cost(self, batch: Batch) -> KerasTensor:
        rooms, takes, shots = self.task.layout
        truth = ops.one_hot(batch.activity, self.task.activities)
        return _by_the_other_groups(
            *(ops.reshape(x, (rooms * takes, shots, -1)) for x in (batch.embedding, truth))
        )


class AcrossRooms(Objective):
    """Name each window's activity, from its portable outputs, by prototypes made only in other rooms."""

    def cost(self, batch: Batch) -> KerasTensor:
        rooms, takes, shots = self.task.layout
        parts = batch.embedding[:, :PORTABLE], ops.one_hot(batch.activity, self.task.activities)
        return _by_the_other_groups(*(ops.reshape(x, (rooms, takes * shots, -1)) for x in parts))


class WithinRoom(Objective):
    """Name each window's take among its room's, as calibration does. Once a room has changed, only the
    portable outputs may be used."""

    def cost(self, batch: Batch) -> KerasTensor:
        usable = ~batch.changing[:, None] | (ops.arange(batch.embedding.shape[1]) < PORTABLE)
        points = ops.reshape(batch.embedding * ops.cast(usable, "float32"), (*self.task.layout, -1))
        queries = ops.transpose(points, (0, 2, 1, 3))
        prototypes = (ops.sum(points, 2)[:, None] - queries) / (self.task.layout.shots - 1)
        return -ops.mean(ops.diagonal(ops.log_softmax(_logits(queries, prototypes)), 0, 2, 3))
