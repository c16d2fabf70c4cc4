"""`calibrate --from`, and the commands that manage a profile, without a daemon."""

import json
import shutil
from collections import Counter

import pytest

from csi_sense.calibration.folders import read_offers
from csi_sense.capture.recordings import find_recordings
from csi_sense.capture.writer import write_capture
from csi_sense.ipc.identity import Identity
from csi_sense.simulation import simulate
from support.captures import noise, recordings
from support.daemons import clip
from support.processes import cli, refusal


def commonest_activity(capture, profile):
    lines = cli("replay", capture, "--json", "--profile", profile).stdout.splitlines()
    return Counter(json.loads(line)["activity"] for line in lines).most_common(1)[0][0]


def listed(profile):
    lines = cli("calibrate", "--list", "--profile", profile).stdout.splitlines()
    return [line.partition(":")[0] for line in lines if " s in " in line and line[0] != " "]


def test_a_profile_is_taught_added_to_trimmed_reset_and_taken_back(tmp_path):
    profile = ["--profile", tmp_path / "new/profile"]
    first = recordings(tmp_path / "first", **{"Empty": "empty", "Déjà vu": "walking"})
    (first / "Empty/._take.pcap").write_text("left by macOS")
    (first / "notes.txt").touch()
    assert "held-out" in cli("calibrate", "--from", first, *profile).stdout
    assert commonest_activity(first / "Déjà vu/take.pcap", profile[1]) == "déjà vu"
    assert profile[1].stat().st_mode & 0o007 == 0

    cli("calibrate", "--from", recordings(tmp_path / "second", hop="jumping"), "--yes", *profile)
    cli("calibrate", "--remove", "DÉJÀ VU", *profile)
    assert listed(profile[1]) == ["empty", "hop"]
    assert "default classes" in cli("calibrate", "--reset", *profile).stdout
    assert "Undid the reset" in cli("calibrate", "--undo", *profile).stdout
    cli("calibrate", "--undo", *profile)
    assert listed(profile[1]) == ["déjà vu", "empty", "hop"]
    assert "Redid removing déjà vu" in cli("calibrate", "--redo", *profile).stdout


def test_a_profile_that_is_not_there_is_not_made(tmp_path):
    for words in ["--reset"], ["--undo"], ["--remove", "empty"]:
        assert "there is no profile at" in refusal("calibrate", *words, "--profile", tmp_path / "typo.zip")
    assert not list(tmp_path.iterdir())


def test_a_held_change_fails_the_command_until_it_is_insisted_on(pupil, tmp_path):
    pupil.teach({"hello": clip("waving", 12), "walking": clip("walking", 12)})
    words = "calibrate", "--profile", pupil.path
    assert "hello falls from" in refusal(*words, "--from", recordings(tmp_path / "new", 20, goodbye="waving"))
    assert "Went ahead with teaching goodbye" in cli(*words, "--insist").stdout


def test_labels_that_cannot_be_told_apart_are_reported_not_refused(tmp_path):
    folder = recordings(tmp_path / "takes", strolling="walking", walking="walking")
    assert (
        "strolling and walking get confused"
        in cli("calibrate", "--from", folder, "--profile", tmp_path / "p").stdout
    )


def test_a_failure_leaves_the_old_profile(tmp_path):
    profile = tmp_path / "profile"
    cli("calibrate", "--from", recordings(tmp_path / "good", empty="empty"), "--profile", profile)
    before, short = profile.read_bytes(), recordings(tmp_path / "short", seconds=0.5, blink="waving")
    failures = {
        "too little usable signal": ["--from", short],
        "No such file": ["--from", tmp_path / "nowhere"],
        "no recordings": ["--from", short / "blink"],
        "cannot be a name": ["--from", recordings(tmp_path / "odd", **{"c#": "empty"})],
        "no label 'sitting'": ["--remove", "sitting"],
        "do not go together": ["--reset", "--undo"],
    }
    for cause, words in failures.items():
        assert cause in refusal("calibrate", *words, "--profile", profile)
    assert profile.read_bytes() == before


def test_a_file_that_is_no_profile_is_never_overwritten(tmp_path):
    folder = recordings(tmp_path / "takes", empty="empty")
    shutil.copy(folder / "empty/take.pcap", tmp_path / "precious.pcap")
    assert "damaged" in refusal("calibrate", "--from", folder, "--profile", tmp_path / "precious.pcap")
    assert "no whole profile" in refusal("calibrate", "--reset", "--profile", tmp_path / "precious.pcap")
    assert (tmp_path / "precious.pcap").read_bytes() == (folder / "empty/take.pcap").read_bytes()


def test_a_label_keeps_five_minutes_at_most(tmp_path):
    (tmp_path / "empty").mkdir()
    for name in "abc":
        write_capture(tmp_path / f"empty/{name}.pcap", simulate([("empty", 200)], rate_hz=10, bins=64))
    warnings = []
    offers = list(read_offers(find_recordings(tmp_path), None, None, warnings.append))
    assert [offer.source for offer in offers] == ["b.pcap", "c.pcap"]
    assert sum(offer.frames.seconds for offer in offers) == pytest.approx(300, abs=1)
    assert warnings == ["empty: only 300 s are used, from b.pcap on"]


@pytest.mark.parametrize("recorded_by", [b"secret", b"an earlier install"])
def test_the_pinned_sender_is_found_behind_its_alias(tmp_path, recorded_by):
    alias, router = Identity(recorded_by).alias, clip("empty", 12)
    sender, neighbour = int(router[0].sender[0]), noise(3000 if recorded_by == b"secret" else 50, sender=5)
    (tmp_path / "empty").mkdir()
    neighbour = neighbour.shifted(router[-1].time[-1] - neighbour.time[0])
    write_capture(tmp_path / "empty/ours.pcap", [frames.renamed(alias) for frames in (*router, neighbour)])
    (offer,) = read_offers(find_recordings(tmp_path), sender, Identity(b"secret").alias, print)
    assert {each for frames in offer.frames for each in frames.sender.tolist()} == {alias(sender)}
