"""Fitted classes, in the room they were taught in and after it changes."""

from collections import Counter
from dataclasses import replace

import numpy as np
import pytest

from csi_sense.calibration.examples import FOLDS, seen_in
from csi_sense.calibration.fitting import fit
from csi_sense.calibration.packing import packed, unpacked
from csi_sense.errors import CsiSenseError
from csi_sense.pipeline import DEFAULT_LABELS, Pipeline
from csi_sense.pipeline.taught import Taught
from csi_sense.simulation import Scene

SEED = 11
TAUGHT = {"empty": "empty", "pacing": "walking", "hello": "waving"}
SPOT = np.array([1.5, 1.5, 0])


def take(scene, activity, seconds):
    scene.cut_to(SPOT)
    return list(scene.play([(activity, seconds)]))


@pytest.fixture(scope="module")
def takes():
    scene = Scene(SEED, 50)
    return {label: [take(scene, activity, 24)] for label, activity in TAUGHT.items()}


@pytest.fixture(scope="module")
def calibration(takes, model):
    return fit(takes, model)


def heard(model, classes, batches, **options):
    pipeline = Pipeline(model, classes, **options)
    decisions = [d for frames in batches for d in pipeline.feed(frames) if d.motion is not None]
    ((commonest, _),) = Counter(d.activity for d in decisions).most_common(1)
    return commonest, pipeline.health()["calibration"]["state"]


@pytest.mark.parametrize("label", TAUGHT)
def test_taught_labels_are_named_in_a_new_recording(model, calibration, label):
    assert heard(model, calibration.classes, take(Scene(SEED, 50), TAUGHT[label], 8)) == (label, "fits")


def test_where_a_movement_shows_counts_only_while_the_fingerprint_fits(model, takes, calibration):
    taught = calibration.classes.taught
    pacing, hello = (seen_in(takes[label][0], model).examples for label in ("pacing", "hello"))
    elsewhere = pacing.embedding[:40].copy()
    elsewhere[:, model.portable :] = hello.embedding[:40, model.portable :]

    def gain(fingerprint):
        matches = (
            taught.match(embedding, fingerprint, taught.bands[0], np.zeros(40))
            for embedding in (pacing.embedding[:40], elsewhere)
        )
        own, other = (match.evidence[:, taught.labels.index("pacing")] for match in matches)
        return (own - other).mean()

    assert gain(pacing.fingerprint[:40]) > 0.1
    assert gain(pacing.fingerprint[:40] + 1) == pytest.approx(0, abs=1e-3)


@pytest.mark.slow
def test_a_rearranged_room_ages_and_keeps_what_holds(model, calibration):
    scene = Scene(SEED, 50)
    scene.rearrange(1)
    assert heard(model, calibration.classes, take(scene, "empty", 560))[1] == "aged"
    assert heard(model, calibration.classes, take(scene, "walking", 8))[0] == "pacing"


def test_somebody_in_a_new_spot_at_start_up_does_not_age_the_room(model, calibration):
    scene = Scene(SEED, 50)
    scene.cut_to(np.array([2.5, 2.0, 0]))
    assert heard(model, calibration.classes, scene.play([("sitting", 55)]))[1] != "aged"


def test_what_nobody_taught_is_unknown(model, takes):
    scene = Scene(SEED, 50)
    classes = fit({"empty": takes["empty"], "reading": [take(scene, "sitting", 24)]}, model).classes
    assert heard(model, classes, take(scene, "jumping", 8))[0] == "unknown"


def test_a_fingerprint_holds_only_for_its_link(model, calibration):
    scene = Scene(SEED, 50)
    scene.rearrange(1)
    renamed = [frames.renamed(lambda sender: sender + 1) for frames in take(scene, "walking", 6)]
    assert heard(model, calibration.classes, renamed) == ("pacing", "other_link")
    assert heard(model, calibration.classes, renamed, alias=lambda sender: sender - 1)[1] != "other_link"


@pytest.mark.parametrize(
    ("given", "labels"),
    [
        (["empty"], DEFAULT_LABELS),
        (["hello"], (*DEFAULT_LABELS, "hello")),
        (["hello", "empty"], ("hello", "empty")),
    ],
)
def test_one_label_joins_the_defaults_and_two_replace_them(model, takes, given, labels):
    assert fit({label: takes[label] for label in given}, model).classes.labels == labels


def test_labels_that_cannot_be_told_apart_are_reported(model, takes, calibration):
    report = fit({"here": takes["pacing"], "there": takes["pacing"], "empty": takes["empty"]}, model).report
    assert report.confused() == [("here", "there")]
    assert calibration.report.confused() == []


def test_held_out_windows_share_no_packet_with_the_rest(model, takes):
    examples = seen_in(takes["pacing"][0], model).examples
    for fold in range(FOLDS):
        learnt, held = examples.divided(fold)
        assert np.abs(learnt.time[:, None] - held.time).min() >= 2


def test_too_short_a_take_is_refused_by_name(model, takes):
    with pytest.raises(CsiSenseError, match="blink has too little"):
        fit({"empty": takes["empty"], "blink": [take(Scene(SEED, 50), "waving", 1)]}, model)


def test_classes_survive_being_stored(sense, takes, calibration):
    stored = replace(calibration.classes, taught=unpacked(packed(calibration.classes.taught), Taught))
    assert sense(takes["hello"][0], stored) == sense(takes["hello"][0], calibration.classes)
