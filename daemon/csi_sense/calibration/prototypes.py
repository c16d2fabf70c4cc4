"""Learns one cue: a metric in which each label's windows are close, and a few prototypes a label."""

from collections.abc import Sequence

import numpy as np

from csi_sense.pipeline.basis import Floats
from csi_sense.pipeline.cues import Cue

WINDOWS_A_PROTOTYPE = 12
REFINEMENTS = 5
UNCHECKED_DISTANCE = 8.0
"""A metric from a few windows is far too tight for the next ones."""


def whitening(groups: Sequence[Floats], shrinkage: float) -> Floats:
    """Half a minute holds few independent windows, so the covariance is pulled towards a sphere."""
    covariance = np.mean([np.cov(group, rowvar=False, bias=True) for group in groups], axis=0)
    size = len(covariance)
    sphere = np.eye(size) * (np.trace(covariance) / size + 1e-12)
    power, axes = np.linalg.eigh((1 - shrinkage) * covariance + shrinkage * sphere)
    return np.asarray(axes / np.sqrt(power * size), np.float32)


def centres(points: Floats, most: int) -> Floats:
    """k-means, started from consecutive stretches so that the result is always the same."""
    count = int(np.clip(len(points) // WINDOWS_A_PROTOTYPE, 1, most))
    nearest = np.arange(len(points)) * count // len(points)
    for _ in range(REFINEMENTS):
        members = nearest == np.flatnonzero(np.bincount(nearest))[:, None]
        found = (members / members.sum(axis=1, keepdims=True)).astype(points.dtype) @ points
        before, nearest = nearest, (np.square(found).sum(axis=1) - 2 * points @ found.T).argmin(axis=1)
        if (before == nearest).all():
            break
    return np.asarray(found)


def cue_of(projection: Floats, prototypes: Sequence[Floats], spread: Floats | None = None) -> Cue:
    starts = np.cumsum([0, *map(len, prototypes[:-1])])
    usual = np.ones(len(prototypes), np.float32) if spread is None else spread
    return Cue(projection, np.concatenate(prototypes), starts, usual)


def learn(groups: Sequence[Floats], columns: slice, shrinkage: float, most: int) -> Cue:
    """From each label's rows of features, of which the cue sees only these columns."""
    return learn_sittings([[group] for group in groups], columns, shrinkage, most)


def learn_sittings(labels: Sequence[Sequence[Floats]], columns: slice, shrinkage: float, most: int) -> Cue:
    """Each of a label's sittings has prototypes of its own, so that a short one is not outvoted."""
    scatters = [np.concatenate([rows - rows.mean(axis=0) for rows in sittings]) for sittings in labels]
    part = whitening([scatter[:, columns] for scatter in scatters], shrinkage)
    projection = np.zeros((scatters[0].shape[1], len(part)), np.float32)
    projection[columns] = part
    return placed(labels, projection, most)


def placed(labels: Sequence[Sequence[Floats]], projection: Floats, most: int) -> Cue:
    """The prototypes of each label's sittings, in a given metric."""
    found = [np.concatenate([centres(rows @ projection, most) for rows in sittings]) for sittings in labels]
    return cue_of(projection, found)


def rescaled(cue: Cue, own_distances: Sequence[Floats]) -> Cue:
    """The same cue, in units of how far unseen windows really lay from their label, where any were unseen."""
    known = np.array([len(distances) > 0 for distances in own_distances])
    usual = np.array([np.median(each) + 1e-6 for each in own_distances if len(each)], np.float32)
    unit = np.median(usual) if len(usual) else np.float32(UNCHECKED_DISTANCE)
    spread = np.ones(len(known), np.float32)
    # A label that happened to be steady for half a minute will not stay so.
    spread[known] = np.maximum(usual / unit, 0.1) ** 0.75
    return Cue(cue.projection / unit**0.5, cue.prototypes / unit**0.5, cue.starts, spread)
