"""Where a walk could have passed unseen, the answer is unknown."""

from dataclasses import replace

import pytest

from csi_sense.pipeline import Pipeline, Sensing
from csi_sense.simulation import Scene
from csi_sense.simulation.radios import Faults
from support.decisions import START, one_after_another, runs, seconds_when, share, whole

BLIND = [
    (4, Faults(), "too few packets", "packets a second is too few"),
    (100, Faults(bunch_s=0.2), "bunched packets", "100 packets a second come in bunches"),
    (200, Faults(duty=0.15), "bursty packets", "come in bursts"),
]


def take(activity, seconds, rate_hz=50, faults=Faults()):  # noqa: B008
    return whole(Scene(5, rate_hz, 64, replace(faults, drift=0)).play([(activity, seconds)]))


@pytest.mark.parametrize(("rate_hz", "faults", "reason", "explained"), BLIND)
def test_from_a_clear_room_a_walk_on_a_blind_link_is_unknown(model, rate_hz, faults, reason, explained):
    pipeline = Pipeline(model)
    before, after = one_after_another(take("empty", 50), take("walking", 20, rate_hz, faults))
    assert pipeline.feed(before)[-1].activity == "empty"
    late = [d for d in pipeline.feed(after) if d.time > START + 56]
    assert {(d.motion, d.presence, d.activity) for d in late} == {(None, None, "unknown")}
    assert (late[-1].reason, pipeline.signal) == (reason, False)
    assert explained in pipeline.health()["blind"]["explained"]


@pytest.mark.parametrize(
    ("rate_hz", "faults"), [(9.77, Faults()), (100, Faults(bunch_s=0.1024)), (100, Faults(duty=0.6))]
)
def test_where_enough_can_be_seen_it_senses(sense, rate_hz, faults):
    decisions = sense(Scene(5, rate_hz, 64, faults).play([("empty", 12), ("walking", 12)]))
    assert runs(decisions, "motion") == [None, False, True]


def test_a_lost_second_or_two_do_not_blink_the_light(sense):
    decisions = sense(one_after_another(take("walking", 5), 3, take("walking", 5)))
    assert runs(decisions, "motion") == [None, True]


def test_a_link_that_is_seldom_seen_through_is_mostly_unknown(sense):
    decisions = sense(one_after_another(*[take("empty", 0.95), 4] * 8))
    assert share(decisions, "motion", None) > 0.4


def test_both_timers_go_on_after_a_gap(sense):
    stream = one_after_another(take("walking", 4), take("empty", 4), 7, take("empty", 50))
    decisions = sense(stream, motion_off_delay_s=20, presence_hold_s=40)
    assert runs(decisions, "motion") == [None, True, None, True, False]
    assert runs(decisions, "presence") == [None, True, None, True, False]
    assert seconds_when(decisions, "motion", True)[-1] == pytest.approx(4 + 20, abs=1.5)


@pytest.mark.parametrize(
    ("gap_s", "then", "presence"), [(7, "empty", False), (7, "standing", None), (60, "empty", None)]
)
def test_a_clear_room_stays_clear_only_over_a_brief_gap_that_changed_nothing(model, gap_s, then, presence):
    pipeline = Pipeline(model, sensing=Sensing())
    before, after = one_after_another(take("empty", 50), gap_s, take(then, 5))
    assert pipeline.feed(before)[-1].presence is False
    assert pipeline.feed(after)[-1].presence is presence
