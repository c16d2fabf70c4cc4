"""Lines up the packets of a sender that switches between antenna patterns or transmit modes.

A switch lands far from every earlier packet, or right on one, and then stays put. A body keeps going.
"""

from functools import cache

import numpy as np
from numpy.typing import NDArray

from csi_sense.pipeline.basis import Floats, centred, middle, squared_lengths
from csi_sense.pipeline.tuning import DENOISE

FOLLOWING_PACKETS = 5
MOST_DRIFT_TERMS = 6
FAINT_MODE_AXES = 3
REFINEMENTS = 3


@cache
def _not_earlier(size: int) -> Floats:
    return np.triu(np.full((size, size), np.inf, np.float32))


@cache
def _drifts(count: int) -> Floats:
    terms = np.arange(min(MOST_DRIFT_TERMS, count // MOST_DRIFT_TERMS))
    return np.asarray(np.cos(np.outer(np.linspace(0, np.pi, count), terms)))


def _nearest_earlier(rows: Floats) -> tuple[NDArray[np.intp], Floats]:
    """Each packet's nearest among those before it, and the squared distance. The first is infinitely far."""
    count = len(rows)
    lengths = squared_lengths(rows)
    distances = rows @ (-2 * rows.T)
    distances += lengths
    distances += _not_earlier(1 << (count - 1).bit_length())[:count, :count]
    nearest = distances.argmin(axis=1)
    return nearest, distances[np.arange(count), nearest] + lengths


def _founders(novelty: Floats) -> NDArray[np.intp]:
    """The packets that open a mode, besides the first."""
    usual = max(middle(novelty), 1e-9)
    novel = np.flatnonzero(novelty[1:] > DENOISE.mode_over_usual * usual) + 1
    if not len(novel):
        return novel
    padded = np.concatenate([novelty, np.full(FOLLOWING_PACKETS, usual)])
    following = np.sort(padded[novel[:, None] + 1 + np.arange(FOLLOWING_PACKETS)])
    settled = novel[novelty[novel] > DENOISE.mode_over_usual * following[:, FOLLOWING_PACKETS // 2]]
    return np.asarray(settled[np.argsort(-novelty[settled])[: DENOISE.most_modes]])


def without_modes(rows: Floats) -> Floats:
    """The packets' coefficients about their mean, as if all had come in the first one's mode."""
    count = len(rows)
    rows = centred(rows)
    mode, novelty = _nearest_earlier(rows)
    if not len(founders := _founders(novelty)):
        return rows
    mode[founders] = founders
    for _ in range(count.bit_length()):
        mode = mode[mode]
    members = (mode[:, None] == founders).astype(np.float32)
    # Fitted beside a drift, or a mode that lasts a second would take a breath with it and leave a step.
    design = np.hstack([members, _drifts(count)])
    weights = np.linalg.inv(design.T @ design + 1e-4 * np.eye(design.shape[1]))[: len(founders)] @ design.T
    return np.asarray(rows - members @ (weights.astype(np.float32) @ rows))


def without_faint_modes(rows: Floats, noise: float) -> Floats:
    """Modes too near for one packet to tell apart still show as a few fixed points, with jumps between."""
    rows = centred(rows)
    points = rows @ np.linalg.eigh(rows.T @ rows)[1][:, -FAINT_MODE_AXES:]
    members = _clusters(points, min(DENOISE.most_faint_modes, len(rows) // DENOISE.packets_a_faint_mode))
    # A few packets astray are the peaks of a brief movement, not a mode.
    sizes = members.sum(axis=0)
    rare = sizes < DENOISE.fewest_in_a_mode
    members[:, sizes.argmax()] += members[:, rare].sum(axis=1)
    members = members[:, ~rare]
    averaging = members / np.maximum(members.sum(axis=0), 1)
    left = float(squared_lengths(points - members @ (averaging.T @ points)).mean())
    jumps = squared_lengths(points[1:] - points[:-1])[(members[1:] != members[:-1]).any(axis=1)]
    if left > DENOISE.left_over_noise * noise or jumps.sum() <= DENOISE.jump_over_left * left * len(jumps):
        return rows
    return np.asarray(rows - members @ (averaging.T @ rows))


def _clusters(points: Floats, count: int) -> Floats:
    """k-means, from points that lie far apart. Returns a column of ones and zeros for each cluster."""
    seeds, distance = [], squared_lengths(points)
    for number in range(count):
        seeds.append(points[distance.argmax()])
        to_seed = squared_lengths(points - seeds[-1])
        distance = np.minimum(distance, to_seed) if number else to_seed
    centres = np.array(seeds)
    for _ in range(REFINEMENTS):
        nearest = (squared_lengths(centres) - 2 * points @ centres.T).argmin(axis=1)
        members = (nearest[:, None] == np.arange(len(centres))).astype(np.float32)
        centres = members.T @ points / np.maximum(members.sum(axis=0), 1)[:, None]
    return np.asarray(members)
