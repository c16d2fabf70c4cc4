"""Visits, in simulation."""

import json
from dataclasses import replace

import numpy as np
import pytest

from csi_sense.calibration.fitting import fit
from csi_sense.pipeline import Pipeline
from csi_sense.pipeline.empty_room import EmptyRoom, Remembered
from csi_sense.pipeline.observer import evidence_in
from csi_sense.pipeline.signs import Listen, Weight, signs_in
from csi_sense.pipeline.stillness import BandShape, breath_clarity
from csi_sense.simulation import Scene, simulate
from csi_sense.simulation.radios import Faults
from support.decisions import START, runs, seconds_when, whole

STEADY = Faults(drift=0.002)
ARRIVAL = [("empty", 50), ("walking", 6)]


def room():
    return Scene(5, 32, 64, STEADY)


def test_a_room_that_is_as_it_was_clears_after_the_hold(sense):
    decisions = sense(room().play([*ARRIVAL, ("empty", 60)]))
    assert runs(decisions, "presence") == [None, False, True, False]
    assert seconds_when(decisions, "presence", True)[-1] == pytest.approx(56 + 1 + 45, abs=1.5)
    assert runs(decisions, "reason") == ["warming up", "listening", "quiet", "movement", "hold", "quiet"]
    assert {d.activity for d in decisions if d.presence is None} == {"unknown"}
    assert {d.activity for d in decisions if d.presence is False} == {"empty"}


def test_a_door_left_open_holds_the_room_for_minutes_and_only_once(sense):
    scene = room()
    batches = list(scene.play(ARRIVAL))
    scene.leave_door_open()
    decisions = sense([*batches, *scene.play([("empty", 620), ("walking", 6), ("empty", 55)])])
    assert runs(decisions, "presence") == [None, False, True, False, True, False]
    held = [d.time - START for d in decisions if d.reason == "room changed"]
    assert 56 + 300 < held[-1] < 56 + 600


def test_somebody_who_only_breathes_stays_present_after_other_evidence_has_run_out(sense):
    decisions = sense(room().play([*ARRIVAL, ("sitting", 620)]))
    assert runs(decisions, "presence") == [None, False, True]
    assert (decisions[-1].reason, decisions[-1].activity) == ("breathing", "standing")


@pytest.mark.parametrize(("activity", "presence"), [("sitting", [None]), ("empty", [None, False])])
def test_a_cold_start_is_never_present_without_movement(sense, activity, presence):
    assert runs(sense(room().play([(activity, 70)])), "presence") == presence


def test_a_sitter_is_found_again_after_a_restart_by_the_remembered_empty_room(model):
    scene, learnt = room(), EmptyRoom()
    Pipeline(model, empty_room=learnt).feed(whole(scene.play([*ARRIVAL, ("sitting", 5)])))
    kept = EmptyRoom.from_list(json.loads(json.dumps(learnt.as_list())))
    decisions = Pipeline(model, empty_room=kept).feed(whole(scene.play([("sitting", 60)])))
    assert runs(decisions, "presence") == [None, True]


def test_a_sitter_who_hardly_changes_the_shape_is_not_learnt_into_it_after_a_restart(model):
    patterns = Faults(noise=0.026, drift=0.006, ripples=0, patterns=0.32, pattern_dwell_s=0.11)
    scene, learnt = Scene(7002, 100, 64, patterns), EmptyRoom()
    Pipeline(model, empty_room=learnt).feed(
        whole(scene.play([("empty", 90), ("walking", 8), ("sitting", 5)]))
    )
    decisions = Pipeline(model, empty_room=learnt).feed(whole(scene.play([("sitting", 200)])))
    assert False not in runs(decisions, "presence")


def test_a_sitter_from_before_the_first_start_is_not_learnt_as_the_empty_room(sense):
    decisions = sense(room().play([("sitting", 70), ("waving", 2), ("sitting", 70)]))
    assert False not in runs(decisions, "presence")


def test_a_taught_fingerprint_alone_runs_out(sense, model):
    scene = room()
    empty = list(scene.play([("empty", 25)]))
    scene.leave_door_open()
    classes = fit({"empty": [empty], "sitting": [list(scene.play([("empty", 25)]))]}, model).classes
    decisions = sense(scene.play([("walking", 10), ("empty", 600)]), classes)
    assert runs(decisions, "presence") == [None, True, False]
    assert "recognised" in runs(decisions, "reason")


def test_the_hold_time_is_kept(sense):
    decisions = sense(simulate([("walking", 4), ("empty", 16)], bins=64), presence_hold_s=10)
    assert seconds_when(decisions, "presence", False)[0] == pytest.approx(4 + 1 + 10, abs=1)


def test_a_new_profile_keeps_presence(model):
    pipeline, batches = Pipeline(model), simulate([("walking", 4), ("empty", 12)], bins=64)
    for _ in range(3):
        pipeline.feed(next(batches))
    pipeline.use(model.classes)
    assert runs(pipeline.feed(next(batches)), "presence") == [True]


@pytest.mark.parametrize(("breath", "heard"), [(0.7, True), (0, False)])
def test_a_breath_is_heard_under_a_stronger_lean(breath, heard):
    turn = 2 * np.pi * np.arange(0, 45, 0.25)
    changes = np.column_stack([np.sin(0.06 * turn), breath * np.sin(0.3 * turn)])
    changes += 0.01 * np.random.default_rng(0).normal(size=changes.shape)
    assert (breath_clarity(changes) > 9) == heard


def test_a_jolt_hides_no_breath():
    changes = 0.01 * np.random.default_rng(0).normal(size=(180, 2))
    changes[:, 0] += 0.02 * np.sin(2 * np.pi * 0.3 * np.arange(180) / 4)
    changes[80:84, 0] += 0.5
    assert breath_clarity(changes) > 9


QUIET = BandShape(np.zeros(3), scatter=0, unrest=1e-6, breath_clarity=2)


@pytest.mark.parametrize(
    ("now", "when_empty", "movement", "signs"),
    [
        ({}, {}, 0, []),
        ({}, {}, 0.8, []),
        ({"unrest": 3e-6}, {}, 0.3, [(Weight.FURNITURE, "stirring")]),
        ({"unrest": 3e-6}, {}, 0.8, [(Weight.LIFE, "stirring"), (Weight.FURNITURE, "stirring")]),
        ({"breath_clarity": 5}, {}, 0, [(Weight.LIKELY, "breathing")]),
        ({"breath_clarity": 15}, {}, 0, [(Weight.LIFE, "breathing")]),
        ({"breath_clarity": 15}, {"breath_clarity": 15}, 0, []),
    ],
)
def test_what_counts_as_a_sign_in_a_room_that_has_its_empty_shape(now, when_empty, movement, signs):
    link = next(evidence_in(simulate([("empty", 3)], bins=64))).link
    known = Remembered(link, replace(QUIET, **when_empty), 600)
    assert signs_in(Listen(replace(QUIET, **now), movement, 0.1, True, known, False)) == signs


def test_what_is_remembered_stays_small():
    link, learnt = next(evidence_in(simulate([("empty", 3)], bins=64))).link, EmptyRoom()
    for number in range(500):
        learnt.learn(
            replace(link, sender=number % 9), replace(QUIET, fingerprint=np.full(3, number)), 2, False
        )
    assert len(learnt.as_list()) == 32
