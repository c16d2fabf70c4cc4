"""Packets that the link has had before are the radio's doing, and very new ones are somebody's."""

import pytest

from csi_sense.simulation import Scene
from csi_sense.simulation.radios import Faults
from support.decisions import one_after_another, runs, seconds_when, whole

TWELVE_MODES = Faults(noise=0.03, ripples=0.14, dwell_s=0.011, patterns=0.16, pattern_dwell_s=0.02)
FLICKERING_PATTERNS = Faults(noise=0.028, smooth_noise=0.015, patterns=0.19, flicker=0.047, jitter=0.8)
NOISY = Faults(noise=0.04, ripples=0.02)


@pytest.mark.parametrize(
    ("seed", "rate_hz", "faults", "settling_s"),
    [(7016, 50, TWELVE_MODES, 0), (7014, 10, FLICKERING_PATTERNS, 60)],
)
def test_modes_that_a_window_cannot_line_up_are_not_motion_and_hide_no_walk(
    sense, seed, rate_hz, faults, settling_s
):
    decisions = sense(Scene(seed, rate_hz, 64, faults).play([("empty", 200), ("walking", 8)]))
    assert 200 < min(time for time in seconds_when(decisions, "motion", True) if time > settling_s) < 202


def test_modes_are_no_stir_after_a_visit_that_began_before_the_sensor_did(sense):
    scene = Scene(7014, 10, 64, FLICKERING_PATTERNS)
    decisions = sense(scene.play([("walking", 8), ("empty", 200)]))
    assert runs(decisions, "presence") == [None, True, False]


def test_a_weak_walker_on_a_slow_link_is_soon_seen_by_what_is_new(sense):
    decisions = sense(Scene(7009, 10, 64, NOISY).play([("empty", 40), ("walking", 8)]))
    assert 40 < min(seconds_when(decisions, "motion", True), default=0) < 43


def test_a_capture_in_a_loop_has_the_same_motion_each_time(sense):
    again = whole(Scene(5, 10, 64).play([("standing", 12), ("walking", 5)]))
    decisions = sense(one_after_another(*[again] * 4), motion_off_delay_s=0)
    assert {time // 17 for time in seconds_when(decisions, "motion", True) if time % 17 > 13} == {0, 1, 2, 3}
