"""What a link learns of its own noise, and what it must not."""

import pytest

from csi_sense.pipeline.restlessness import Restlessness
from csi_sense.simulation import Scene
from csi_sense.simulation.radios import Faults
from support.decisions import seconds_when


def believed(link, movements, clear=True, at=0):
    return [link.believed(at + hop / 4, movement, clear) for hop, movement in enumerate(movements)]


@pytest.mark.parametrize(("movement", "threshold"), [(0.1, 1), (0.35, 1.4), (0.9, 2)])
def test_a_restless_link_needs_more_movement_up_to_twice(movement, threshold):
    link = Restlessness()
    believed(link, [movement] * 200)
    assert link.threshold == pytest.approx(threshold)


def test_a_faint_walker_who_is_not_yet_noticed_raises_nothing():
    link = Restlessness()
    believed(link, [0] * 80 + [0.9] * 40)
    assert link.threshold == 1


def test_nothing_is_learnt_from_a_person():
    link = Restlessness()
    believed(link, [0, 0.9, 0, 0.6, 0.7] * 200, clear=False)
    assert link.threshold == 1
    assert believed(link, [0, 2]) == [0, 2]


def test_after_a_blip_a_movement_counts_from_its_second_window_for_some_hours():
    link = Restlessness()
    believed(link, [0, 0.6, 0])
    assert believed(link, [0, 2, 0, 2, 2], at=3600) == [0, 0, 0, 0, 2]
    assert believed(link, [0, 2], at=86400) == [0, 2]


@pytest.mark.slow
def test_a_slow_link_with_smooth_noise_settles_and_still_sees_a_walk(sense):
    scene = Scene(5, 25, 64, Faults(noise=0.04, smooth_noise=0.031))
    decisions = sense(scene.play([("empty", 900), ("walking", 8)]), presence_hold_s=0)
    assert 900 < min(time for time in seconds_when(decisions, "motion", True) if time > 300) < 905
