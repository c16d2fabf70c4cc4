"""What a calibration has learnt, and how well each taught label explains a window.

Every function takes one window, or a row for each of many.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from csi_sense.capture.grids import WIDTHS
from csi_sense.pipeline.basis import Floats
from csi_sense.pipeline.cues import Cue, check_shape, evidence_of
from csi_sense.pipeline.labels import EMPTY
from csi_sense.pipeline.links import Link
from csi_sense.pipeline.stillness import BandShape
from csi_sense.pipeline.tuning import MOTION, NAMING, TEACHING


@dataclass(frozen=True, slots=True, eq=False)
class TaughtLink:
    link: Link
    landmarks: Floats
    """The mean fingerprint of each take, by which the link is known under another address."""
    threshold: float
    """Of motion, in units of the usual one."""
    empty_shapes: list[BandShape]
    ceilings: Floats
    """For each label, the most movement that it excuses. Above 0 only for what is not a person."""


@dataclass(frozen=True, slots=True, eq=False)
class BandCues:
    """For links of one channel and band. They hold only while the room is as it was."""

    links: list[TaughtLink]
    rows: list[int]
    """The labels that were taught on them."""
    place: Cue
    """Where in the band the movement shows."""
    shape: Cue
    detail: Cue
    """The fingerprint's smooth coefficients, and its rough ones."""

    @property
    def tuning(self) -> tuple[int, int, int]:
        return self.links[0].link.tuning


class TaughtMatch(NamedTuple):
    evidence: Floats
    """Log odds, up to a constant, for each label."""
    strangeness: Floats
    """Above 1, the window is like none of them."""
    likeness: Floats
    """For each label, the log of how much nearer it is than any default class, in their own metric."""
    fits: Floats
    """For each label, 0 to 1: whether the band has a fingerprint that it had in that label's takes."""
    close_fits: Floats
    """The same, in shape and in detail at once. A body changes the shape, and may leave the detail."""
    fit: Floats
    """0 to 1: whether the room still has any such fingerprint."""
    occupied: NDArray[np.bool_]
    """The fingerprint is clearly that of a person's label, and not of `empty`."""


@dataclass(frozen=True, eq=False)
class Taught:
    labels: tuple[str, ...]
    not_people: tuple[str, ...]
    movement: Cue
    """The kind of movement, which holds on any link."""
    rivals: Cue
    """The same labels in the metric of the default classes."""
    overlap: Floats
    """For each label, the share of its windows that got each default answer, `unknown` last."""
    bands: list[BandCues]
    sharpness: float = 1.0
    """Scales evidence so that confidence matches how often held-out calibration time was right."""
    vacant_at: float = 0.0
    """The last moment at which the room is known to have been empty, in Unix seconds."""

    def check(self, embedding_size: int, default_labels: int) -> None:
        """Raises ValueError, or LookupError, unless its parts belong together."""
        labels = len(self.labels)
        self.movement.check(embedding_size, labels)
        self.rivals.check(embedding_size, labels)
        check_shape(self.overlap, labels, default_labels + 1)
        if not 0 < self.sharpness < 100 or not 0 <= self.overlap.min() <= self.overlap.max() <= 1:
            raise ValueError("bad numbers")
        for band in self.bands:
            _check_band(band, embedding_size, labels)

    @cached_property
    def people(self) -> NDArray[np.bool_]:
        """The labels that mean that somebody is there."""
        return np.array([label != EMPTY and label not in self.not_people for label in self.labels])

    def band_of(self, link: Link) -> BandCues | None:
        return next((band for band in self.bands if band.tuning == link.tuning), None)

    def match(
        self, embedding: Floats | None, fingerprint: Floats, band: BandCues | None, nearest_default: Floats
    ) -> TaughtMatch:
        """Without `band`, as on a new link, only the kind of movement counts."""
        nothing: Floats = np.zeros(fingerprint.shape[:-1])
        zeros: Floats = np.zeros((*nothing.shape, len(self.labels)))
        evidence = likeness = fits = close_fits = zeros
        strangeness, fit, occupied = nothing, nothing, np.asarray(nothing > 0)
        if embedding is not None:
            distances = self.movement.distances(embedding)
            evidence = evidence_of(NAMING.movement_weight, distances)
            strangeness = (distances / self.movement.spread).min(axis=-1) / NAMING.unknown_beyond
            near = TEACHING.likeness_nearness
            likeness = np.log((nearest_default[..., None] + near) / (self.rivals.distances(embedding) + near))
        if band is not None:
            by_fingerprint, offsets = self._by_fingerprint(fingerprint, band)
            fits = _fit(offsets.min(axis=0))
            close_fits = _fit(offsets.max(axis=0) / TEACHING.wider_for_both)
            fit = _fit(offsets.min(axis=-1).max(axis=0))
            occupied = self._occupied(by_fingerprint, band) & (fit >= 0.5)
            evidence = evidence + by_fingerprint
            if embedding is not None:
                by_place = self._evidence(NAMING.place_weight, band.place.distances(embedding), band)
                evidence += fits.max(axis=-1, keepdims=True) * by_place
        return TaughtMatch(self.sharpness * evidence, strangeness, likeness, fits, close_fits, fit, occupied)

    def thing_lead(self, match: TaughtMatch, movement: Floats | float, on: TaughtLink) -> Floats:
        """Log odds that the movement is that of something that is not a person."""
        within = np.asarray(movement)[..., None] < on.ceilings
        alike = within & (match.likeness > TEACHING.excusing_likeness)
        best_thing = np.where(alike, match.evidence, -np.inf).max(axis=-1)
        best_person = np.where(self.people, match.evidence, -1e9).max(axis=-1)
        return np.asarray((best_thing - best_person) / self.sharpness)

    def _by_fingerprint(self, fingerprint: Floats, band: BandCues) -> tuple[Floats, Floats]:
        """The evidence, and for shape and for detail how far each label is, in its usual distances."""
        evidence, offsets = [], []
        for cue in band.shape, band.detail:
            distances = cue.distances(fingerprint)
            offsets.append(self._for_every_label(distances / cue.spread, band, np.inf))
            weight = _fit(offsets[-1].min(axis=-1, keepdims=True))
            evidence.append(weight * self._evidence(NAMING.fingerprint_weight, distances, band))
        return np.add(*evidence), np.array(offsets)

    def _evidence(self, weight: float, distances: Floats, band: BandCues) -> Floats:
        """A label that was taught on other links only counts as barely fitting."""
        elsewhere = np.maximum(distances.min(axis=-1, keepdims=True), NAMING.fits_within)
        return evidence_of(weight, self._for_every_label(distances, band, elsewhere))

    def _for_every_label(self, values: Floats, band: BandCues, otherwise: Any) -> Floats:
        every = np.full((*values.shape[:-1], len(self.labels)), otherwise, np.float64)
        every[..., band.rows] = values
        return every

    def _occupied(self, by_fingerprint: Floats, band: BandCues) -> NDArray[np.bool_]:
        people = [row for row in band.rows if self.people[row]]
        if not people or EMPTY not in self.labels or self.labels.index(EMPTY) not in band.rows:
            return np.zeros(by_fingerprint.shape[:-1], bool)
        lead = by_fingerprint[..., people].max(axis=-1) - by_fingerprint[..., self.labels.index(EMPTY)]
        # An empty room that drifts moves away from every label, which gives none of them a clear lead.
        return np.asarray(lead > NAMING.occupied_lead)


def _fit(offsets: Floats) -> Floats:
    return np.asarray(1 / (1 + (offsets / NAMING.fits_within) ** 3))


def _check_band(band: BandCues, embedding_size: int, labels: int) -> None:
    link = band.links[0].link
    if link.bins not in WIDTHS or not set(band.rows) <= set(range(labels)):
        raise ValueError("a band is not the profile's")
    size = link.basis.dct.shape[1]
    band.place.check(embedding_size, len(band.rows))
    band.shape.check(size, len(band.rows))
    band.detail.check(size, len(band.rows))
    for each in band.links:
        check_shape(each.landmarks, None, size)
        check_shape(each.ceilings, labels)
        for shape in each.empty_shapes:
            check_shape(shape.fingerprint, size)
        if not len(each.landmarks) or not 1 <= each.threshold <= MOTION.highest_threshold:
            raise ValueError("bad numbers")
