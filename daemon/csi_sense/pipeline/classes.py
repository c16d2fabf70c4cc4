"""Prototype matching: how well each label explains a window."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Any

import numpy as np
from numpy.typing import NDArray

from csi_sense.pipeline.basis import Floats
from csi_sense.pipeline.links import Link
from csi_sense.pipeline.stillness import BandShape
from csi_sense.pipeline.tuning import NAMING

DEFAULT_LABELS = ("empty", "standing", "walking", "jumping", "moving")
EMPTY, STANDING, WALKING, JUMPING, MOVING = DEFAULT_LABELS
MOVEMENT, KIND, PLACE, SHAPE, DETAIL = CUES = "movement", "kind", "place", "shape", "detail"


@dataclass(frozen=True, slots=True, eq=False)
class Cue:
    """One view of a window, in which a label's own windows lie at a squared distance of about 1."""

    projection: Floats
    prototypes: Floats
    starts: NDArray[np.intp]
    """Each label's first prototype."""
    spread: Floats
    """For each label, the usual squared distance of its own windows."""

    def distances(self, features: Floats) -> Floats:
        """From each row of features to each label's nearest prototype."""
        offsets = (features @ self.projection)[..., None, :] - self.prototypes
        return np.minimum.reduceat(np.square(offsets).sum(axis=-1), self.starts, axis=-1)


@dataclass(frozen=True, slots=True)
class Match:
    evidence: Floats
    """Log odds, up to a constant, for each label."""
    strangeness: float
    """Above 1, the window is like none of them."""
    fit: float | None
    """0 to 1: whether the room still has a fingerprint that it had in calibration."""
    occupied: bool = False
    """The fingerprint is clearly that of another taught label than `empty`."""


@dataclass(frozen=True, slots=True, eq=False)
class Classes:
    labels: tuple[str, ...]
    cues: Mapping[str, Cue]
    """MOVEMENT holds anywhere, and KIND ranks the default classes among themselves. PLACE (where the movement
    shows), and the fingerprint's SHAPE and DETAIL, hold only while the room is as it was."""
    taught: tuple[str, ...] = ()
    """The labels recorded in this room. The others are the model's defaults."""
    link: Link | None = None
    threshold: float = 1.0
    """Of motion, in units of the usual one."""
    empty_shape: BandShape | None = None
    sharpness: float = 1.0
    """Scales evidence so that confidence matches how often held-out calibration time was right."""

    @property
    def names_stillness(self) -> bool:
        """Whether a window without motion can be anything but what presence makes it."""
        return any(label != EMPTY for label in self.taught)

    def match(self, embedding: Floats | None, fingerprint: Floats | None) -> Match:
        """Without a fingerprint, as on another link, only the kind of movement counts."""
        evidence: Floats = np.zeros(len(self.labels))
        strangeness = 0.0
        if embedding is not None:
            movement = self.cues[MOVEMENT]
            distances = movement.distances(embedding)
            evidence = _evidence(NAMING.movement_weight, distances)
            strangeness = float((distances / movement.spread).min()) / NAMING.unknown_beyond
            if KIND in self.cues:
                kinds = _evidence(NAMING.movement_weight, self.cues[KIND].distances(embedding))
                evidence = self.reranked(evidence, np.resize(kinds, len(evidence)))
        if fingerprint is None or SHAPE not in self.cues:
            return Match(self.sharpness * evidence, strangeness, None)
        seen = {name: self.cues[name].distances(fingerprint) for name in (SHAPE, DETAIL)}
        fits = {name: _fit(seen[name] / self.cues[name].spread) for name in seen}
        by_fingerprint = np.sum(
            [fits[name] * _evidence(NAMING.fingerprint_weight, seen[name]) for name in seen], axis=0
        )
        if PLACE in self.cues and embedding is not None:
            by_place = _evidence(NAMING.place_weight, self.cues[PLACE].distances(embedding))
            evidence += by_fingerprint + max(fits.values()) * by_place
        fit = min(fits.values())
        return Match(self.sharpness * evidence, strangeness, fit, self._occupied(by_fingerprint, fit))

    def reranked(self, evidence: Floats, ranking: Floats) -> Floats:
        """With the default classes in this order, and the best of them no stronger against a taught one."""
        default = np.array([label not in self.taught for label in self.labels])
        if not default.any():
            return evidence
        return np.where(default, ranking - ranking[default].max() + evidence[default].max(), evidence)

    def _occupied(self, by_fingerprint: Floats, fit: float) -> bool:
        if EMPTY not in self.taught or fit < 0.5:
            return False
        lead = by_fingerprint.max() - by_fingerprint[self.taught.index(EMPTY)]
        # An empty room that drifts moves away from every label, which gives none of them a clear lead.
        return bool(lead > NAMING.occupied_lead)

    def to_arrays(self) -> dict[str, NDArray[Any]]:
        arrays: dict[str, NDArray[Any]] = {}
        for name, part in {**self.cues, EMPTY: self.empty_shape}.items():
            if part is not None:
                arrays |= {f"{name}.{f.name}": np.asarray(getattr(part, f.name)) for f in fields(part)}
        return arrays | {
            "labels": np.array(self.labels, str),
            "taught": np.array(self.taught, str),
            "link": np.array(self.link.numbers if self.link else (), np.int64),
            "threshold": np.array(self.threshold),
            "sharpness": np.array(self.sharpness),
        }

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, NDArray[Any]]) -> Classes:
        names = [name for name in CUES if name == MOVEMENT or f"{name}.spread" in arrays]
        cues = {name: Cue(*(arrays[f"{name}.{f.name}"] for f in fields(Cue))) for name in names}
        labels, taught, link = (tuple(arrays[name].tolist()) for name in ("labels", "taught", "link"))
        if len(cues[MOVEMENT].starts) != len(labels) or len(link) not in (0, 5):
            raise ValueError("the arrays do not belong together")
        threshold, sharpness = (float(arrays[name]) if taught else 1.0 for name in ("threshold", "sharpness"))
        empty_shape = None
        if f"{EMPTY}.fingerprint" in arrays:
            fingerprint, *numbers = (arrays[f"{EMPTY}.{f.name}"] for f in fields(BandShape))
            empty_shape = BandShape(fingerprint, *map(float, numbers))
        return cls(labels, cues, taught, Link(*link) if link else None, threshold, empty_shape, sharpness)


def _evidence(weight: float, distances: Floats) -> Floats:
    """Heavy-tailed, so that a cue far from every label has little say."""
    return np.asarray(-weight * np.log(distances + NAMING.nearness))


def _fit(distances: Floats) -> float:
    return 1 / (1 + (float(distances.min()) / NAMING.fits_within) ** 3)
