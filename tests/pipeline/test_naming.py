"""The default classes, in simulation."""

from collections import Counter

import numpy as np
import pytest

from csi_sense.calibration.fitting import fit
from csi_sense.pipeline import DEFAULT_LABELS
from csi_sense.pipeline.classes import Classes, Match
from csi_sense.pipeline.gait import Gait
from csi_sense.pipeline.observer import evidence_in
from csi_sense.pipeline.smoothing import Context, Smoother
from csi_sense.simulation import Scene


def name_of(decisions):
    return Counter(d.activity for d in decisions if d.motion).most_common(1)[0][0]


@pytest.mark.parametrize(("rate_hz", "bins"), [(10, 64), (50, 64), (50, 256), (200, 128), (100, 256)])
def test_a_walk_is_called_walking_on_every_radio(sense, rate_hz, bins):
    assert name_of(sense(Scene(5, rate_hz, bins).play([("standing", 3), ("walking", 10)]))) == "walking"


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    ("activity", "name"), [("jumping", "jumping"), ("handling", "moving"), ("exercising", "moving")]
)
def test_other_movement_is_right_or_modest(sense, seed, activity, name):
    assert name_of(sense(Scene(seed).play([("standing", 3), (activity, 8)]))) == name


@pytest.mark.parametrize(
    ("effort_s", "speed_m_s", "name"), [(0.5, 0.1, "moving"), (3, 0.1, "walking"), (0.5, 0.4, "walking")]
)
def test_a_walk_has_to_be_brisk_or_last(model, effort_s, speed_m_s, name):
    smoother = Smoother(model.classes)
    smoother.add(Match(np.zeros(len(DEFAULT_LABELS)), 0), Gait(speed_m_s))
    assert smoother.answer(Context(True, effort_s, True))[0] == name


@pytest.mark.parametrize(("present", "name"), [(False, "empty"), (None, "unknown"), (True, "unknown")])
def test_what_looks_empty_gets_no_other_label_of_a_users_model(present, name):
    smoother = Smoother(Classes(("empty", "walking"), {}))
    smoother.add(Match(np.array([0.0, -5.0]), 0), Gait(0))
    assert smoother.answer(Context(False, 0, present))[0] == name


def test_a_speed_is_the_same_in_both_bands():
    speeds = []
    for at_2_ghz, chanspec in (True, 0x1006), (False, 0xD024):
        scene = Scene(5, 128, 64)
        scene.room.at_2_ghz, scene.chanspec = at_2_ghz, chanspec
        speeds.append(np.median([seen.gait.speed_m_s for seen in evidence_in(scene.play([("walking", 12)]))]))
    assert speeds[0] == pytest.approx(speeds[1], rel=0.3)


def test_one_taught_label_is_named_and_leaves_walking_alone(sense, model):
    scene = Scene(0)
    classes = fit({"squats": [list(scene.play([("squatting", 20)]))]}, model).classes
    assert name_of(sense(scene.play([("squatting", 6)]), classes)) == "squats"
    assert name_of(sense(scene.play([("walking", 8)]), classes)) == "walking"
