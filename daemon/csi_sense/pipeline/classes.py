"""Prototype matching: how well the model's default classes, and the taught ones, explain a window."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from csi_sense.pipeline.basis import Floats
from csi_sense.pipeline.cues import Cue, evidence_of
from csi_sense.pipeline.labels import DEFAULT_LABELS, EMPTY
from csi_sense.pipeline.taught import BandCues, Taught, TaughtMatch
from csi_sense.pipeline.tuning import NAMING

MOVEMENT, KIND = "movement", "kind"


class Match(NamedTuple):
    evidence: Floats
    """Log odds, up to a constant, for each default class."""
    strangeness: Floats
    """Above 1, the window is like none of them."""
    taught: TaughtMatch | None = None


@dataclass(frozen=True, eq=False)
class Classes:
    defaults: tuple[str, ...]
    """The labels that came with the model."""
    cues: Mapping[str, Cue]
    """Theirs. MOVEMENT says whether a window is like any of them, and KIND ranks them."""
    taught: Taught | None = None
    removed: tuple[str, ...] = ()
    """Defaults that are no longer answers."""

    @cached_property
    def labels(self) -> tuple[str, ...]:
        kept = (label for label in self.defaults if label not in self.removed)
        return tuple(dict.fromkeys((*kept, *(self.taught.labels if self.taught else ()))))

    @property
    def has_usual_defaults(self) -> bool:
        """A model that was trained on a user's own labels has those instead."""
        return self.defaults == DEFAULT_LABELS

    @cached_property
    def names_stillness(self) -> bool:
        """Whether a window without motion can be anything but what presence makes it."""
        return not self.has_usual_defaults or bool(self.taught and self.taught.labels != (EMPTY,))

    def match(self, embedding: Floats | None, fingerprint: Floats, band: BandCues | None = None) -> Match:
        """Of one window, or of a row for each of many."""
        nearest = strangeness = np.zeros(fingerprint.shape[:-1])
        evidence: Floats = np.zeros((*nearest.shape, len(self.defaults)))
        if embedding is not None:
            movement = self.cues[MOVEMENT]
            distances = movement.distances(embedding)
            nearest = distances.min(axis=-1)
            strangeness = (distances / movement.spread).min(axis=-1) / NAMING.unknown_beyond
            ranked = self.cues[KIND].distances(embedding) if KIND in self.cues else distances
            evidence = evidence_of(NAMING.movement_weight, ranked)
        taught = self.taught.match(embedding, fingerprint, band, nearest) if self.taught else None
        return Match(evidence, strangeness, taught)

    def to_arrays(self) -> dict[str, NDArray[Any]]:
        """The default classes, as a model ships them."""
        arrays = {
            f"{name}.{field.name}": getattr(cue, field.name)
            for name, cue in self.cues.items()
            for field in fields(Cue)
        }
        return arrays | {"labels": np.array(self.defaults, str)}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, NDArray[Any]]) -> Classes:
        labels = tuple(arrays["labels"].tolist())
        names = [MOVEMENT, KIND] if f"{KIND}.spread" in arrays else [MOVEMENT]
        cues = {name: Cue(*(arrays[f"{name}.{field.name}"] for field in fields(Cue))) for name in names}
        for cue in cues.values():
            cue.check(len(cue.projection), len(labels))
        return cls(labels, cues)
