"""A profile outlives its link, its receiver's name and its install."""

import zipfile

import pytest

from csi_sense.capture.frames import ANONYMOUS
from csi_sense.ipc.identity import Identity
from csi_sense.pipeline import Pipeline
from csi_sense.pipeline.settings import LinkChoice
from support.teaching import Pupil, commonest, model, on_channel_11, take

OLD, NEW = Identity(b"old").alias, Identity(b"new").alias


def elsewhere(activity, seconds=12, seed=0):
    """Another channel has another fingerprint."""
    return on_channel_11(take(activity, seconds, seed=seed, room=12))


def test_after_a_change_of_channel_one_empty_take_makes_it_fit_and_going_back_finds_the_old(pupil):
    pupil.teach({"empty": take("empty"), "pacing": take("walking"), "reading": take("sitting")}, "teach")
    decisions, state = pupil.sense(elsewhere("walking", 8))
    assert (commonest(decisions), state) == ("pacing", "other_link")
    assert "new link (channel 11 at 20 MHz)" in pupil.teach({"empty": elsewhere("empty")}).message
    assert pupil.sense(elsewhere("empty", 6, seed=1))[1] == "fits"
    assert commonest(pupil.sense(elsewhere("walking", 8))[0]) == "pacing"
    decisions, state = pupil.sense(take("sitting", 6))
    assert (commonest(decisions), state) == ("reading", "fits")


def test_a_label_from_another_link_counts(pupil):
    pupil.teach({"empty": take("empty")})
    pupil.teach({"squats": elsewhere("squatting")}, "correct")
    assert commonest(pupil.sense(elsewhere("squatting", 6))[0]) == "squats"


def test_one_new_take_makes_a_rearranged_room_fit_and_the_old_one_still_does(pupil):
    pupil.teach({"empty": take("empty", 30)})
    pupil.teach({"empty": take("empty", 6, room=13)})
    assert [pupil.sense(take("empty", 6, seed=1, room=room))[1] for room in (11, 13)] == ["fits", "fits"]


def test_a_copied_profile_fits_on_an_install_with_other_stand_ins(tmp_path):
    pupil = Pupil(tmp_path / "profile.zip", alias=OLD)
    pupil.teach({"empty": take("empty"), "reading": take("sitting")})
    assert pupil.sense(take("empty", 6, seed=1), alias=NEW)[1] == "fits"
    assert pupil.sense(take("empty", 6, room=13), alias=NEW)[1] == "other_link"
    Pupil(pupil.path, alias=NEW).teach({"walking": take("walking")})
    assert commonest(pupil.sense(take("sitting", 6), alias=NEW)[0]) == "reading"


@pytest.mark.parametrize("receivers", [["pi"], ["attic", "pi"]])
def test_a_profile_goes_on_fitting_when_its_receiver_gets_a_name(pupil, receivers):
    pupil.teach({"empty": take("empty")})
    links = [LinkChoice(receiver) for receiver in receivers]
    assert pupil.sense(take("empty", 6, seed=1), "pi", links=links)[1] == "fits"
    if "attic" in receivers:
        assert pupil.sense(take("empty", 6, room=13), "attic", links=links)[1] == "other_link"


def test_it_fits_only_once_the_room_has_been_seen_to(pupil):
    pupil.teach({"empty": take("empty")})
    assert Pipeline(model(), pupil.classes).checkup().calibration.state == "unchecked"
    assert pupil.sense(take("empty", 6, room=13))[1] == "unchecked"


@pytest.mark.parametrize("install", [{}, {"alias": OLD}])
def test_a_profile_holds_no_real_address(tmp_path, install):
    pupil = Pupil(tmp_path / "profile.zip", **install)
    pupil.teach({"walking": take("walking")}, "correct")
    assert take("walking")[0].sender[0] == ANONYMOUS
    assert ANONYMOUS not in {sender for frames in pupil.store.frames() for sender in frames.sender.tolist()}
    assert str(ANONYMOUS).encode() not in zipfile.ZipFile(pupil.path).read("profile.json")
    assert pupil.classes.taught.bands[0].links[0].link.sender != ANONYMOUS
    assert pupil.sense(take("walking", 4, room=13), **install)[1] != "other_link"
