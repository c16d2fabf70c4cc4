"""Trains a backbone in prototypical episodes. Interrupted, it goes on from its last checkpoint."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import keras
import numpy as np
import tensorflow as tf

from csi_sense_train import handmade
from csi_sense_train.episodes import ROOMS, SHOTS, TAKES, Episode, Episodes
from csi_sense_train.zprcn import PORTABLE

CHECKPOINT_STEPS = 250
EMBEDDING_NOISE = 0.05
"""Keeps anything that matters well above the int8 output's steps."""


@dataclass(frozen=True)
class Objective:
    across_rooms: float = 1.0
    within_room: float = 1.0
    describe: float = 4.0
    """Reading hand-made features back out keeps what users' labels may need and ours do not."""


def _distances(a: tf.Tensor, b: tf.Tensor) -> tf.Tensor:
    return tf.reduce_sum(tf.square(a[..., :, None, :] - b[..., None, :, :]), -1)


def across_rooms_loss(embedding: tf.Tensor, activity: tf.Tensor, activities: int) -> tf.Tensor:
    """Name each window's activity by prototypes made only from the other rooms."""
    points = tf.reshape(embedding, (ROOMS, TAKES * SHOTS, -1))
    truth = tf.reshape(tf.one_hot(tf.repeat(activity, SHOTS), activities), (ROOMS, TAKES * SHOTS, -1))
    sums, counts = tf.matmul(truth, points, transpose_a=True), tf.reduce_sum(truth, 1)[..., None]
    sums, counts = tf.reduce_sum(sums, 0) - sums, tf.reduce_sum(counts, 0) - counts
    known = tf.transpose(tf.minimum(counts, 1), (0, 2, 1))
    logits = -_distances(points, sums / tf.maximum(counts, 1)) / 8 - 1e4 * (1 - known)
    return -tf.reduce_sum(truth * known * tf.nn.log_softmax(logits)) / (tf.reduce_sum(truth * known) + 1e-6)


def within_room_loss(embedding: tf.Tensor, changing: tf.Tensor) -> tf.Tensor:
    """Name each window's take among its room's, as calibration does. Once a room has changed, only the
    portable outputs may be used."""
    usable = ~changing[:, None, None, None] | (tf.range(embedding.shape[1]) < PORTABLE)
    points = tf.reshape(embedding, (ROOMS, TAKES, SHOTS, -1)) * tf.cast(usable, tf.float32)
    queries = tf.transpose(points, (0, 2, 1, 3))
    prototypes = (tf.reduce_sum(points, 2)[:, None] - queries) / (SHOTS - 1)
    return -tf.reduce_mean(tf.linalg.diag_part(tf.nn.log_softmax(-_distances(queries, prototypes) / 8)))


def train(
    backbone: keras.Model,
    episodes: Episodes,
    steps: int,
    seed: int,
    checkpoints: Path,
    progress: Callable[[int, list[float]], None],
    objective: Objective = Objective(),
) -> None:
    sample = np.concatenate([episodes.draw(np.random.default_rng([seed, n])).windows for n in range(8)])
    usual = handmade.features(sample)
    mean, deviation = usual.mean(axis=0), usual.std(axis=0) + 1e-6
    readers = [keras.layers.Dense(size) for size in (len(mean) - handmade.BAND_PARTS, handmade.BAND_PARTS)]
    for reader, size in zip(readers, (PORTABLE, backbone.output_shape[1] - PORTABLE), strict=True):
        reader.build((None, size))
    weights = [*backbone.trainable_variables, *(w for reader in readers for w in reader.trainable_variables)]
    schedule = keras.optimizers.schedules.CosineDecay(
        0.0, steps, 0.01, warmup_target=4e-3, warmup_steps=steps // 30
    )
    optimizer = keras.optimizers.AdamW(schedule, weight_decay=0.02, global_clipnorm=2.0)
    optimizer.build(weights)
    state = [*backbone.variables, *weights[len(backbone.trainable_variables) :], *optimizer.variables]

    def learn(
        windows: tf.Tensor, activity: tf.Tensor, changing: tf.Tensor, described: tf.Tensor, noise: tf.Tensor
    ) -> tf.Tensor:
        with tf.GradientTape() as tape:
            embedding = backbone(windows, training=True) + noise
            portable, place = embedding[:, :PORTABLE], embedding[:, PORTABLE:]
            misread = tf.square(tf.concat([readers[0](portable), readers[1](place)], 1) - described)
            losses = [
                across_rooms_loss(portable, activity, len(episodes.activities)),
                within_room_loss(embedding, changing),
                tf.reduce_mean(misread[:, : -handmade.BAND_PARTS]),
                tf.reduce_mean(misread[:, -handmade.BAND_PARTS :]),
            ]
            shares = [
                objective.across_rooms,
                objective.within_room,
                objective.describe,
                objective.describe / 2,
            ]
            total = tf.tensordot(shares, tf.stack(losses), 1)
        optimizer.apply(tape.gradient(total, weights), weights)
        return tf.stack(losses)

    compiled, recent = tf.function(learn), []
    for step in range(_restore(state, checkpoints, optimizer), steps):
        rng = np.random.default_rng([seed, step])
        episode: Episode = episodes.draw(rng)
        described = (handmade.features(episode.windows) - mean) / deviation
        noise = EMBEDDING_NOISE * rng.standard_normal((len(described), backbone.output_shape[1]), np.float32)
        recent.append(compiled(episode.windows, episode.activity, episode.changing, described, noise).numpy())
        if (step + 1) % CHECKPOINT_STEPS == 0 or step + 1 == steps:
            draft = checkpoints.with_suffix(".new.npz")
            np.savez(draft, *(variable.numpy() for variable in state))
            draft.replace(checkpoints)
            progress(step + 1, np.mean(recent, axis=0).tolist())
            recent.clear()


def _restore(state: list[keras.Variable], path: Path, optimizer: keras.Optimizer) -> int:
    if path.exists():
        with np.load(path) as stored:
            for number, variable in enumerate(state):
                variable.assign(stored[f"arr_{number}"])
    return int(optimizer.iterations.numpy())
