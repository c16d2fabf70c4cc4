"""Real recordings, joined into what happens in a home."""

import numpy as np
import pytest

from csi_sense.calibration.fitting import fit
from csi_sense.capture.files import read_csi
from csi_sense.capture.frames import Frames
from csi_sense.pipeline.links import survey
from support.decisions import START, one_after_another, runs, seconds_when, share, whole
from support.processes import cli


@pytest.fixture
def read(scored):
    return lambda name: whole(read_csi(scored / f"{name}.pcap"))


@pytest.mark.parametrize("delay_s", [3, 10, 30])
def test_motion_goes_off_after_the_delay(sense, read, delay_s):
    walk, empty = read("homes/bedroom-3/walking/0"), read("homes/bedroom-3/empty/0")
    stream = one_after_another(walk[walk.time < walk.time[0] + 10], empty, empty, empty)
    on = seconds_when(sense(stream, motion_off_delay_s=delay_s), "motion", True)
    assert on[-1] == pytest.approx(10 + delay_s, abs=1)


@pytest.mark.slow
def test_a_weak_walker_is_never_learnt(sense, read):
    decisions = sense(one_after_another(*[read("homes/bedroom-9/walking/0")] * 10))
    assert runs(decisions, "motion")[-2:] in ([None, True], [False, True])
    assert share(decisions, "motion", True) > 0.98


@pytest.mark.slow
def test_an_empty_room_with_a_rhythm_is_not_present(sense, read):
    empty = read("homes/lab-1/empty/0")
    assert True not in runs(sense(one_after_another(*[empty] * 10)), "presence")


def test_that_rhythm_is_calibrated_away(sense, model, read):
    empty = read("homes/lab-1/empty/0")
    classes = fit({"empty": [[empty]]}, model).classes
    assert sense([empty], classes)[-1].presence is False


@pytest.mark.slow
def test_a_moved_chair_taught_as_a_sitter_clears_within_ten_minutes(sense, model, read):
    chair = read("homes/bedroom-6/empty/1")
    classes = fit({"empty": [[read("homes/bedroom-6/before/empty/0")]], "sitting": [[chair]]}, model).classes
    laps = round(660 / np.ptp(chair.time)) + 1
    decisions = sense(one_after_another(*[chair] * laps), classes)
    assert {d.presence for d in decisions if d.time > START + 600} == {False}


def test_calibrating_empty_adds_no_false_motion(sense, model, read):
    classes = fit({"empty": [[read("homes/bedroom-3/before/empty/0")]]}, model).classes
    assert runs(sense([read("homes/bedroom-3/empty/0")], classes), "motion") == [None, False]


def test_a_calibrated_sender_that_changes_channel_is_followed_at_once(sense, model, read):
    classes = fit({"empty": [[read("homes/bedroom-1/before/empty/0")]]}, model).classes
    walk = read("homes/bedroom-1/walking/0")
    moved = Frames.from_csi(walk.time, walk.csi(), int(walk.sender[0]), chanspec=0x100B)
    empty = read("homes/bedroom-1/empty/0")
    decisions = sense(one_after_another(empty[:2000], moved), classes)
    assert seconds_when(decisions, "motion", True)[0] - np.ptp(empty.time[:2000]) < 2


def test_edge_bins_that_come_and_go_make_no_second_link(scored):
    assert len(survey(read_csi(scored / "cases/moves/flicker-walk.pcap"))) == 1


def test_replay_says_that_one_packet_a_second_is_too_few(field):
    said = cli("replay", field / "formats/one-per-second.pcap").stderr
    assert "0.9 packets a second is too few" in said


def test_replay_does_not_call_a_fast_link_with_pauses_too_slow(captures):
    assert "108 packets a second come in bursts" in cli("replay", captures / "pi-80mhz.pcap").stderr
