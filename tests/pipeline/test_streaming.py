"""Time, batches and silence."""

import json
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from csi_sense.capture.frames import Frames
from csi_sense.pipeline import Pipeline, observe
from csi_sense.simulation import Scene, simulate
from support.decisions import START, whole


def shifted(frames, seconds):
    return frames.shifted(seconds)


@pytest.fixture(scope="module")
def eventful():
    """A walk, a gap, a clock step and a second sender."""
    first = whole(simulate([("empty", 3), ("walking", 3)], bins=64))
    other = whole(simulate([("empty", 6)], seed=1, bins=64, rate_hz=20)).renamed(lambda sender: 2)
    both = whole([first, other])
    both = both[np.argsort(both.time, kind="stable")]
    return whole([both[:300], both[380:], shifted(first[:250], -1000)])


@settings(max_examples=15)
@given(st.lists(st.integers(0, 890), max_size=60))
def test_batching_changes_nothing(sense, eventful, cuts):
    edges = [0, *sorted(cuts), len(eventful)]
    assert sense(eventful[a:b] for a, b in pairwise(edges)) == sense([eventful])


def test_one_frame_at_a_time_changes_nothing(sense, eventful):
    decisions = sense(eventful[n : n + 1] for n in range(len(eventful)))
    assert decisions == sense([eventful])
    assert {decision.motion for decision in decisions} == {None, False, True}


@pytest.mark.parametrize(("rate_hz", "bins"), [(10, 64), (50, 128), (100, 256), (1000, 256)])
def test_four_decisions_a_second_and_the_first_within_two(model, sense, rate_hz, bins):
    batches = list(simulate([("walking", 4)], rate_hz=rate_hz, bins=bins))
    decisions = sense(batches)
    assert np.diff([decision.time for decision in decisions]) == pytest.approx(0.25)
    assert next(d.time for d in decisions if d.motion is not None) - START <= 2
    assert decisions[0].activity == "unknown"
    assert decisions[-1].motion is True
    assert {(seen.window.shape, seen.embedding.shape) for seen in observe(batches, model)} == {
        ((50, 240), (64,))
    }


@pytest.mark.parametrize("step_s", [0.6, 1.9, 4, 30, 1e8, -0.2, -1, -3600, -1.7e9])
def test_gaps_and_clock_steps_are_not_motion(sense, step_s):
    frames = whole(simulate([("empty", 10)], seed=2, bins=64))
    decisions = sense([frames[:500], shifted(frames[500:], step_s)])
    assert not any(decision.motion for decision in decisions)
    assert decisions[-1].motion is False


def test_a_room_that_changed_during_a_gap_is_not_motion(sense):
    scene = Scene(3, bins=64)
    before = whole(scene.play([("empty", 4)]))
    scene.rearrange(1)
    decisions = sense([before, shifted(whole(scene.play([("empty", 4)])), 1)])
    assert {decision.motion for decision in decisions} == {None, False}


def test_silence_turns_everything_unknown_once(model):
    pipeline = Pipeline(model)
    assert pipeline.feed(whole(simulate([("walking", 4)], bins=64)))[-1].presence is True
    assert pipeline.tick(4.9) == []
    (decision,) = pipeline.tick(5)
    assert (decision.activity, decision.motion, decision.presence) == ("unknown", None, None)
    assert not pipeline.signal
    assert pipeline.tick(6) == []


@pytest.mark.parametrize("value", [0, 8191 + 8191j])
def test_flat_frames_count_as_silence(model, value):
    pipeline = Pipeline(model)
    pipeline.feed(whole(simulate([("walking", 4)], bins=64)))
    decisions = pipeline.feed(Frames.from_csi(START + 4 + np.arange(700) / 100, np.full((700, 64), value)))
    assert all(d.motion is None for d in decisions if d.time > START + 4 + 5.3)
    assert decisions[-1].activity == "unknown"
    assert pipeline.health()["skipped"]["flat"] > 600


@settings(max_examples=25)
@given(st.integers(0, 2**32), st.floats(3, 300), st.floats(0.6, 9000), st.floats(0, 1))
def test_any_samples_give_finite_decisions(sense, seed, rate_hz, size, lit):
    rng = np.random.default_rng(seed)
    time = START + rng.exponential(1 / rate_hz, int(rate_hz * 4)).cumsum()
    csi = size * rng.normal(size=(len(time), 64)) * (rng.random(64) < lit) + 0j
    for decision in sense([Frames.from_csi(time, csi)]):
        json.dumps(decision.as_dict(), allow_nan=False)
        assert 0 <= decision.confidence <= 1
        assert not (decision.activity == "empty" and decision.presence)
