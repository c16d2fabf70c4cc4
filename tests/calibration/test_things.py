"""Labels that are not people. The simulator has no curtains, so a restless body stands in for one."""

import pytest

from csi_sense.errors import CsiSenseError
from support.teaching import Pupil, commonest, on_channel_11, played, take


def curtain(seconds=24):
    return take("handling", seconds, wall=2)


def later(batches):
    return [frames for frames in batches if frames.time[0] > batches[0].time[0] + 24]


@pytest.fixture(scope="module")
def taught(tmp_path_factory):
    pupil = Pupil(tmp_path_factory.mktemp("things") / "profile.zip")
    pupil.teach({"empty": take("empty"), "walking": later(take("walking", 48))})
    assert "neither motion nor presence" in pupil.teach({"curtain": curtain()}, not_person=True).message
    return pupil


def test_a_thing_is_named_and_raises_neither_motion_nor_presence(taught, pupil):
    swaying = later(curtain(40))
    assert any(d.motion for d in pupil.sense(swaying)[0])
    decisions, _ = taught.sense(swaying)
    assert commonest(decisions) == "curtain"
    assert not any(d.motion or d.presence for d in decisions)


@pytest.mark.parametrize("seed", [1, 2, 3])
def test_a_walk_is_seen_as_well_as_without_it(taught, pupil, seed):
    walk = take("walking", 8, seed=seed)
    # It starts from rest on the very spot of the thing, and so may pass for it for a second.
    assert [d.motion for d in taught.sense(walk)[0]][4:] == [d.motion for d in pupil.sense(walk)[0]][4:]


def test_somebody_who_walks_in_while_it_moves_is_seen_within_a_second_or_two(taught):
    decisions, _ = taught.sense(played(("handling", 6), ("walking", 6), wall=2))
    first = next(d for d in decisions if d.motion)
    assert 6 < first.time - 1.8e9 < 8


def test_on_a_link_where_no_walk_was_taught_it_excuses_nothing(taught):
    assert any(d.motion for d in taught.sense(on_channel_11(later(curtain(40))))[0])


def test_it_is_refused_without_a_walk_to_check_against_or_if_it_is_like_one(pupil, taught):
    with pytest.raises(CsiSenseError, match="teach walking first"):
        pupil.teach({"curtain": curtain()}, not_person=True)
    pupil.teach({"walking": take("walking", 24)})
    with pytest.raises(CsiSenseError, match="cannot be told from a walk"):
        pupil.teach({"dog": take("walking", 24, seed=1)}, not_person=True, insists=True)
    with pytest.raises(CsiSenseError, match="might hide a walk"):
        taught.change("remove", "walking")
    with pytest.raises(CsiSenseError, match="default class"):
        taught.change("not_person", "walking")


def test_a_new_model_that_cannot_tell_it_from_a_walk_excuses_nothing(taught, monkeypatch):
    monkeypatch.setattr("csi_sense.calibration.changes.release", lambda: "the next")
    monkeypatch.setattr("csi_sense.calibration.verdict.MOST_WALK_EXCUSED", -1)
    assert any(d.motion for d in taught.sense(later(curtain(40)))[0])
