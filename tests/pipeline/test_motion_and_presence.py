from dataclasses import replace
from itertools import groupby

import numpy as np
import pytest

from csi_sense.calibration.fitting import fit
from csi_sense.capture.files import read_csi
from csi_sense.capture.frames import joined
from csi_sense.pipeline import Pipeline
from csi_sense.pipeline.classes import Look
from csi_sense.pipeline.motion import MotionDetector
from csi_sense.pipeline.presence import PresenceTracker
from csi_sense.simulation import Scene, simulate
from csi_sense.simulation.radios import Faults

START = 1.8e9
CLEAN = Faults(gain_jumps=0, hopping=0, drift=0, strays=0)


def runs(decisions, key):
    return [value for value, _ in groupby(getattr(decision, key) for decision in decisions)]


def seconds_when(decisions, key, value):
    return [decision.time - START for decision in decisions if getattr(decision, key) is value]


@pytest.mark.parametrize(
    "fault",
    [
        {"gain_jumps": 0.5},
        {"hopping": 0.2},
        {"hopping": 0.2, "dwell_s": 1},
        {"drift": 0.05},
        {"noise": 0.08},
        {"strays": 0.005},
        {"bursts_an_hour": 2000, "gaps_an_hour": 600},
    ],
    ids=str,
)
@pytest.mark.parametrize("rate_hz", [12, 100])
def test_the_receivers_faults_are_not_motion(sense, fault, rate_hz):
    decisions = sense(Scene(4, rate_hz, 64, replace(CLEAN, **fault)).play([("empty", 25)]))
    assert set(runs(decisions, "motion")) == {None, False}


@pytest.mark.parametrize("seed", range(3))
def test_a_walk_is_one_event_and_soon_seen(sense, seed):
    decisions = sense(simulate([("standing", 5), ("walking", 20), ("standing", 8)], seed))
    assert runs(decisions, "motion") == [None, False, True, False]
    assert 5 < seconds_when(decisions, "motion", True)[0] < 6
    assert len(runs(decisions, "activity")) <= 8


def test_a_long_walk_is_not_taken_for_the_rooms_noise(sense):
    scene = Scene(5, 50, 64)
    scene.wall = 0.6
    assert runs(sense(scene.play([("walking", 160)])), "motion") == [None, True]


def test_a_fan_fades_out_and_a_walker_is_still_seen(sense):
    scene = Scene(5, 100, 64)
    scene.fan = 0.5
    decisions = sense(scene.play([("empty", 140), ("walking", 6)]))
    assert runs(decisions, "motion") == [None, True, False, True]
    assert decisions[4 * 139].motion is False


def test_sensitivity_and_off_delay_do_what_they_say(sense):
    scene = Scene(0, bins=64)
    scene.wall = 0.3
    batches = list(scene.play([("walking", 8), ("empty", 16)]))
    on = {s: len(seconds_when(sense(batches, sensitivity=s), "motion", True)) for s in (0, 1)}
    assert on[0] < on[1]
    last = {
        d: seconds_when(sense(batches, sensitivity=1, motion_off_delay_s=d), "motion", True)[-1]
        for d in (1, 9)
    }
    assert last[9] - last[1] == pytest.approx(8, abs=0.3)


def test_a_sitter_stays_present_and_the_room_clears_after(sense):
    script = [("walking", 4), ("sitting", 120), ("walking", 4), ("empty", 62)]
    decisions = sense(simulate(script, 1, rate_hz=50))
    assert runs(decisions, "presence") == [None, True, False]
    assert 128 < seconds_when(decisions, "presence", False)[0] <= 188
    assert not any(d.activity == "empty" for d in decisions if d.presence)
    assert decisions[-1].activity == "empty"


@pytest.mark.parametrize(("activity", "present"), [("sitting", True), ("empty", False)])
def test_after_a_restart_presence_waits_for_evidence(sense, activity, present):
    assert runs(sense(simulate([(activity, 55)], 1, rate_hz=50)), "presence") == [None, present]


def test_the_hold_time_is_kept(sense):
    decisions = sense(simulate([("walking", 4), ("empty", 16)], bins=64), presence_hold_s=10)
    assert seconds_when(decisions, "presence", False)[0] == pytest.approx(4 + 2 + 10, abs=1)


def test_a_new_profile_keeps_presence(model):
    pipeline, batches = Pipeline(model), simulate([("walking", 4), ("empty", 12)], bins=64)
    for _ in range(3):
        pipeline.feed(next(batches))
    pipeline.use(model.classes)
    assert runs(pipeline.feed(next(batches)), "presence") == [True]


def test_a_real_empty_rooms_own_rhythm_is_calibrated_away(sense, model, scored):
    frames = next(joined(read_csi(next(scored.glob("uncut/lab/empty*")))))
    early = frames.time < frames.time[0] + 30
    assert sense([frames[~early]])[-1].presence is True
    assert sense([frames[~early]], fit({"empty": [[frames[early]]]}, model).classes)[-1].presence is False


@pytest.mark.parametrize(("breath", "present"), [(0.7, True), (0, False)])
def test_a_breath_is_heard_under_a_stronger_sway(breath, present):
    tracker, motion, rng = PresenceTracker(), MotionDetector(), np.random.default_rng(0)
    tracker.present = True
    for turn in 2 * np.pi * np.arange(0, 120, 0.25):
        sway = np.array([np.sin(0.06 * turn), breath * np.sin(0.3 * turn)]) + 0.01 * rng.normal(size=2)
        tracker.update(sway, motion, Look.NEITHER, 45)
    assert tracker.present is present
