"""From labelled takes to classes, checked on time that was held out."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from csi_sense.calibration.check import Report, Trial, checked, matched
from csi_sense.calibration.examples import FOLDS, seen_in
from csi_sense.calibration.learning import learn_taught
from csi_sense.calibration.prototypes import rescaled
from csi_sense.calibration.sittings import Labelled, Sitting, sittings_of
from csi_sense.capture.frames import Frames
from csi_sense.errors import CsiSenseError
from csi_sense.pipeline.basis import Floats
from csi_sense.pipeline.classes import Classes
from csi_sense.pipeline.cues import Cue
from csi_sense.pipeline.model import Model
from csi_sense.pipeline.taught import BandCues, Taught
from csi_sense.pipeline.threads import one_thread

SHARPNESSES = np.geomspace(0.25, 2, 10)
TOO_LITTLE = "has too little usable signal: it needs 3 s of steady packets, and 30 s is better"

Fold = tuple[Taught, list[Sitting]]
"""What was learnt without some stretches, and those stretches."""


@dataclass(frozen=True)
class Calibration:
    classes: Classes
    report: Report


@one_thread()
def fit(takes: Mapping[str, Sequence[Iterable[Frames]]], model: Model) -> Calibration:
    """Two labels or more are the classes. One joins the defaults."""
    sittings = []
    for label, group in takes.items():
        seen = [Labelled(label, 0, take) for frames in group if (take := seen_in(frames, model))]
        if not seen:
            raise CsiSenseError(f"{label} {TOO_LITTLE}")
        if not (found := sittings_of(seen)):
            raise CsiSenseError(f"something moves all through the takes of {label}")
        sittings += found
    return fit_sittings(sittings, model, removed=model.classes.defaults if len(takes) > 1 else ())


def fit_sittings(
    sittings: Sequence[Sitting], model: Model, removed: tuple[str, ...] = (), not_people: Sequence[str] = ()
) -> Calibration:
    untaught = replace(model.classes, removed=removed)
    if not sittings:
        return Calibration(untaught, checked(untaught, [], []))
    folds = [_fold(sittings, fold, not_people, model) for fold in range(FOLDS)]
    taught, *trials = _scaled(
        [learn_taught(sittings, not_people, model), *(each for each, _ in folds)], folds
    )
    held = [
        Trial(replace(untaught, taught=trial), sitting)
        for trial, (_, stretches) in zip(trials, folds, strict=True)
        for sitting in stretches
    ]
    sharpness = _best_sharpness(held, taught.labels)
    classes = replace(untaught, taught=replace(taught, sharpness=sharpness))
    return Calibration(classes, checked(classes, sittings, held))


def _fold(sittings: Sequence[Sitting], fold: int, not_people: Sequence[str], model: Model) -> Fold:
    learnt, held = [], []
    for sitting in sittings:
        rest, stretch = sitting.examples.divided(fold)
        learnt.append(replace(sitting, examples=rest))
        if len(stretch):
            held.append(replace(sitting, examples=stretch))
    return learn_taught(learnt, not_people, model), held


def _scaled(versions: Sequence[Taught], folds: Sequence[Fold]) -> list[Taught]:
    """Each in units of how far held-out windows lay from their own label."""
    labels = versions[0].labels
    own = _own_distances([(taught.movement, held) for taught, held in folds], labels, "embedding")
    bands = [
        _scaled_band([each.bands[number] for each in versions], labels, folds)
        for number in range(len(versions[0].bands))
    ]
    return [
        replace(each, movement=rescaled(each.movement, own), bands=its_bands)
        for each, *its_bands in zip(versions, *bands, strict=True)
    ]


def _scaled_band(
    versions: Sequence[BandCues], labels: Sequence[str], folds: Sequence[Fold]
) -> list[BandCues]:
    whole, *trials = versions
    here = [labels[row] for row in whole.rows]
    held = [[each for each in stretches if each.link.tuning == whole.tuning] for _, stretches in folds]
    pairs = list(zip(trials, held, strict=True))
    place = _own_distances([(band.place, each) for band, each in pairs], here, "embedding")
    shape = _own_distances([(band.shape, each) for band, each in pairs], here, "fingerprint")
    detail = _own_distances([(band.detail, each) for band, each in pairs], here, "fingerprint")
    return [
        replace(
            band,
            place=rescaled(band.place, place),
            shape=rescaled(band.shape, shape),
            detail=rescaled(band.detail, detail),
        )
        for band in versions
    ]


def _own_distances(
    folds: Sequence[tuple[Cue, list[Sitting]]], labels: Sequence[str], column: str
) -> list[Floats]:
    found: list[list[Floats]] = [[np.empty(0)] for _ in labels]
    for cue, held in folds:
        for sitting in held:
            row = labels.index(sitting.label)
            found[row].append(cue.distances(getattr(sitting.examples, column))[:, row])
    return [np.concatenate(distances) for distances in found]


def _best_sharpness(held: Sequence[Trial], labels: Sequence[str]) -> float:
    if not held or len(labels) == 1:
        return 1.0
    surprises = []
    for trial in held:
        scaled = SHARPNESSES[:, None, None] * matched(trial)[1].evidence
        surprises.append(
            np.logaddexp.reduce(scaled, axis=2) - scaled[:, :, labels.index(trial.sitting.label)]
        )
    # When nothing held out was missed, the sharpest would win; a small cost keeps some doubt.
    return float(SHARPNESSES[(np.hstack(surprises).mean(axis=1) + 0.05 * SHARPNESSES).argmin()])
