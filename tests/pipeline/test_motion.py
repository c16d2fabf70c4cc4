"""A body from a radio, in simulation."""

from dataclasses import replace

import numpy as np
import pytest

from csi_sense.calibration.fitting import fit
from csi_sense.capture.frames import Frames
from csi_sense.pipeline import Pipeline, Sensing
from csi_sense.pipeline.denoise import denoised
from csi_sense.simulation import Scene, simulate
from csi_sense.simulation.radios import Faults
from support.decisions import one_after_another, runs, seconds_when, share, whole

CLEAN = Faults(gain_jumps=0, ripples=0, drift=0, strays=0)
TROUBLES = [
    {"gain_jumps": 0.5},
    {"ripples": 0.2},
    {"ripples": 0.2, "dwell_s": 1},
    {"ripples": 0.12, "dwell_s": 0.1, "noise": 0.04},
    {"drift": 0.05},
    {"noise": 0.08},
    {"smooth_noise": 0.012},
    {"strays": 0.02},
    {"flicker": 0.05},
    {"patterns": 0.4},
    {"patterns": 0.4, "pattern_dwell_s": 0.03},
    {"bursts_an_hour": 2000, "gaps_an_hour": 600},
]
LINKS = [(rate_hz, trouble) for trouble in TROUBLES for rate_hz in (12, 100)]
LINKS += [(100, {"smooth_noise": 0.08})]


@pytest.mark.parametrize(("rate_hz", "trouble"), LINKS, ids=str)
def test_a_radios_trouble_is_not_motion_and_hides_no_walk(sense, rate_hz, trouble):
    decisions = sense(Scene(5, rate_hz, 64, replace(CLEAN, **trouble)).play([("empty", 25), ("walking", 8)]))
    assert 25 < seconds_when(decisions, "motion", True)[0] < 30
    assert share(decisions[:100], "motion", False) > 0.7


def test_antenna_patterns_near_the_noise_are_seldom_motion(sense):
    faults = replace(CLEAN, patterns=0.1, pattern_dwell_s=0.1, noise=0.07)
    decisions = sense(Scene(1, 100, 64, faults).play([("empty", 25)]), motion_off_delay_s=0)
    assert share(decisions, "motion", True) < 0.1


@pytest.mark.parametrize("turns_hz", [2.3, 3.1, 5.8])
def test_a_fan_is_never_motion_and_a_walker_beside_it_is(sense, turns_hz):
    scene = Scene(5, 100, 64, replace(CLEAN, noise=0.005))
    scene.fan, scene.fan_hz = 0.3, turns_hz
    decisions = sense(scene.play([("empty", 20), ("walking", 6), ("empty", 10)]))
    assert runs(decisions, "motion") == [None, False, True, False]
    assert 20 < seconds_when(decisions, "motion", True)[0] < 21.5


@pytest.mark.parametrize("seed", range(3))
def test_a_walk_is_one_event_and_soon_seen(sense, seed):
    decisions = sense(simulate([("standing", 5), ("walking", 20), ("standing", 8)], seed))
    assert runs(decisions, "motion") == [None, False, True, False]
    assert 5 < seconds_when(decisions, "motion", True)[0] < 6
    assert len(runs(decisions, "activity")) <= 8


@pytest.mark.parametrize(("wall", "seen"), [(0.25, True), (0.02, False)])
def test_a_faint_walker_is_seen_and_a_trace_from_next_door_is_not(sense, wall, seen):
    scene = Scene(5, 100, 64, replace(CLEAN, noise=0.002))
    scene.wall = wall
    assert share(sense(scene.play([("walking", 20)]))[8:], "motion", seen) > 0.9


def test_a_runner_too_fast_for_the_packets_is_not_taken_for_noise(sense):
    decisions = sense(Scene(2, 35, 256, CLEAN).play([("empty", 5), ("running", 20)]), motion_off_delay_s=1)
    assert share(decisions[28:], "motion", True) > 0.9


@pytest.mark.parametrize(("activity", "rate_hz"), [("walking", 50), ("handling", 100), ("walking", 10)])
def test_nothing_learns_a_person_away(sense, activity, rate_hz):
    again = whole(Scene(5, rate_hz, 64).play([(activity, 20)]))
    assert runs(sense(one_after_another(*[again] * 12)), "motion") == [None, True]


def test_sensitivity_does_what_it_says(sense):
    scene = Scene(0, bins=64)
    scene.wall = 0.5
    batches = list(scene.play([("walking", 16)]))
    low, usual, high = (share(sense(batches, sensitivity=s), "motion", True) for s in (0, 0.5, 1))
    assert low < usual <= high


@pytest.mark.parametrize("delay_s", [0, 3, 10, 30])
def test_motion_goes_off_after_the_delay_however_noisy_the_link(sense, delay_s):
    scene = Scene(4, 100, 64, replace(CLEAN, smooth_noise=0.02))
    decisions = sense(scene.play([("walking", 6), ("standing", 40)]), motion_off_delay_s=delay_s)
    # The simulated walker takes 0.6 s to stop.
    assert seconds_when(decisions, "motion", True)[-1] == pytest.approx(6.6 + delay_s, abs=0.75)


def test_longer_times_do_not_bring_back_what_has_ended(model):
    pipeline = Pipeline(model, sensing=Sensing(presence_hold_s=5))
    *earlier, last = simulate([("walking", 4), ("empty", 20)], bins=64)
    assert pipeline.feed(whole(earlier))[-1].presence is False
    pipeline.sensing = Sensing(motion_off_delay_s=120, presence_hold_s=600)
    assert {(d.motion, d.presence) for d in pipeline.feed(last)} == {(False, False)}


def test_calibrating_empty_never_lowers_the_threshold_and_a_passer_by_never_raises_it(model):
    take = list(Scene(4, 100, 64, CLEAN).play([("empty", 12), ("walking", 3), ("empty", 12)]))
    (band,) = fit({"empty": [take]}, model).classes.taught.bands
    assert band.links[0].threshold == 1


def test_a_decision_has_motion_only_with_presence_and_gives_that_reason(sense):
    script = [("walking", 3), ("empty", 12)] * 2
    decisions = sense(simulate(script, bins=64), presence_hold_s=0, motion_off_delay_s=6)
    moving = [decision for decision in decisions if decision.motion]
    assert {(decision.presence, decision.reason) for decision in moving} == {(True, "movement")}
    assert np.diff([decision.time for decision in moving]).max() > 4


def test_a_body_that_swings_the_whole_band_fast_is_motion_from_a_cold_start(sense):
    rng, time = np.random.default_rng(0), np.arange(400) / 100
    steps = rng.normal(size=(402, 3))
    swings = steps[2:] + steps[1:-1] + steps[:-2] + rng.normal(size=(400, 3))
    echoes = np.cos(np.outer([1, 2, 3], np.linspace(0, np.pi, 128)))
    csi = 700 * (1 + 0.06 * swings @ echoes + 0.03 * rng.normal(size=(400, 128)))
    assert True in runs(sense([Frames.from_csi(1.8e9 + time, csi)]), "motion")


def test_packets_that_each_stray_their_own_way_are_dropped():
    rng = np.random.default_rng(0)
    rows = rng.normal(0, 0.003, (200, 51)).astype(np.float32)
    rows[5::8, :7] += rng.normal(0, 0.1, (25, 7))
    signal = denoised(np.linspace(-2, 0, 200, dtype=np.float32), rows, 7)
    assert len(signal.time) >= 170
    assert signal.smooth.std(axis=0).max() < 0.006
