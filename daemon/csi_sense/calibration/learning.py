"""From sittings to the taught classes' cues."""

from collections.abc import Sequence

import numpy as np

from csi_sense.calibration.prototypes import learn_sittings, placed
from csi_sense.calibration.sittings import Sitting
from csi_sense.pipeline.basis import Floats
from csi_sense.pipeline.classes import MOVEMENT
from csi_sense.pipeline.labels import EMPTY, WALKING
from csi_sense.pipeline.links import Link
from csi_sense.pipeline.model import Model
from csi_sense.pipeline.motion import threshold_for
from csi_sense.pipeline.stillness import BandShape
from csi_sense.pipeline.taught import BandCues, Taught, TaughtLink
from csi_sense.pipeline.tuning import PRESENCE, TEACHING

SHRINKAGE = 0.3
PROTOTYPES = 6
"""For a sitting, at most. Several follow it closely, and so hold less well on another day."""


def learn_taught(sittings: Sequence[Sitting], not_people: Sequence[str], model: Model) -> Taught:
    labels = tuple(dict.fromkeys(sitting.label for sitting in sittings))
    things = tuple(label for label in labels if label in not_people)
    embeddings = _by_label(sittings, "embedding", labels)
    movement = learn_sittings(embeddings, slice(model.portable), SHRINKAGE, 1)
    rivals = placed(embeddings, model.classes.cues[MOVEMENT].projection, PROTOTYPES)
    chances = _by_label(sittings, "default_chances", labels)
    overlap = np.array([np.concatenate(rows).mean(axis=0) for rows in chances]).clip(0, 1)
    bands = [
        _band([sitting for sitting in sittings if sitting.link.tuning == tuning], labels, things)
        for tuning in dict.fromkeys(sitting.link.tuning for sitting in sittings)
    ]
    return Taught(labels, things, movement, rivals, overlap, bands)


def _by_label(sittings: Sequence[Sitting], column: str, labels: Sequence[str]) -> list[list[Floats]]:
    return [[getattr(each.examples, column) for each in sittings if each.label == label] for label in labels]


def _band(sittings: Sequence[Sitting], labels: Sequence[str], things: Sequence[str]) -> BandCues:
    here = [label for label in labels if any(sitting.label == label for sitting in sittings)]
    fingerprints = _by_label(sittings, "fingerprint", here)
    edge = sittings[0].link.basis.smooth * 2 // 3
    links = dict.fromkeys(sitting.link for sitting in sittings)
    return BandCues(
        [_link(link, sittings, labels, things) for link in links],
        [labels.index(label) for label in here],
        place=learn_sittings(_by_label(sittings, "embedding", here), slice(None), SHRINKAGE, PROTOTYPES),
        shape=learn_sittings(fingerprints, slice(edge), SHRINKAGE, PROTOTYPES),
        detail=learn_sittings(fingerprints, slice(edge, None), SHRINKAGE, PROTOTYPES),
    )


def _link(link: Link, band: Sequence[Sitting], labels: Sequence[str], things: Sequence[str]) -> TaughtLink:
    own = [sitting for sitting in band if sitting.link == link]
    movements = {
        label: np.concatenate(rows)
        for label, rows in zip(labels, _by_label(own, "movement", labels), strict=True)
        if rows
    }
    ceilings = np.zeros(len(labels), np.float32)
    # Without a walk in this band, nothing could show that a walk is not excused too.
    if any(sitting.label == WALKING for sitting in band):
        for thing in movements.keys() & set(things):
            ceilings[labels.index(thing)] = TEACHING.ceiling_over_own * movements[thing].max()
    return TaughtLink(
        link,
        np.array([landmark for sitting in own for landmark in sitting.landmarks]),
        threshold_for(movements[EMPTY]) if EMPTY in movements else 1.0,
        _empty_shapes([sitting for sitting in own if sitting.label == EMPTY]),
        ceilings,
    )


def _empty_shapes(sittings: Sequence[Sitting]) -> list[BandShape]:
    """A door open and a door shut are two. Of shapes that are alike, one with a rhythm says more."""
    newest_first = [shape for sitting in reversed(sittings) for shape in sitting.quiet_shapes]
    kept: list[BandShape] = []
    for shape in sorted(newest_first, key=lambda shape: not shape.has_rhythm):
        if all(known.distance(shape.fingerprint) > 1 for known in kept):
            kept.append(shape)
    return sorted(kept, key=newest_first.index)[: PRESENCE.most_empty_shapes]
