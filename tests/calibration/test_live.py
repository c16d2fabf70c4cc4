"""Calibration through the running daemon."""

import signal

import pytest

from csi_sense.calibration.guide import guided_labels
from csi_sense.pipeline import DEFAULT_LABELS
from support.captures import recordings
from support.daemons import TOPICS, clip
from support.processes import cli, refusal, spawn
from support.teaching import on_channel_11

QUICK = ["--seconds", 10, "--delay", 0]


def announcement_of(label, heard):
    """The number of the first discovery message that has it."""
    return next(n for n, (topic, text) in enumerate(heard.messages) if "/config" in topic and label in text)


def test_a_new_label_is_published_without_a_restart_and_after_one(start_daemon, broker):
    daemon, heard = start_daemon(broker), broker.watch()
    daemon.act("waving", speed=10)
    assert "Recording conducting" in cli("calibrate", "Conducting", *QUICK, *daemon.options).stderr
    heard.wait(f"{TOPICS}/activity", "conducting")
    assert announcement_of("conducting", heard) < heard.messages.index((f"{TOPICS}/activity", "conducting"))
    assert int(clip("waving")[0].sender[0]).to_bytes(6) not in daemon.profile.read_bytes()

    daemon.stop()
    daemon.start().act("empty", speed=10)
    status = daemon.wait(lambda status: status["signal"])
    assert "conducting" in status["labels"]
    assert status["health"]["calibration"]["state"] != "other_link"
    assert "Added 10 s in 1 take to empty" in cli("calibrate", "empty", *QUICK, *daemon.options).stdout
    assert daemon.status()["labels"] == [*DEFAULT_LABELS, "conducting"]
    assert cli("calibrate", "--undo", *daemon.options).stdout.endswith("Undid teaching empty.\n")
    assert list(daemon.status()["profile"]["seconds"]) == ["conducting"]


def test_folders_reach_the_running_daemon_and_a_label_that_goes_is_withdrawn(start_daemon, broker, tmp_path):
    daemon, heard = start_daemon(broker), broker.watch()
    daemon.act("walking")
    heard.wait(f"{TOPICS}/activity", "walking")
    cli("calibrate", "--from", recordings(tmp_path, away="empty", here="walking"), *daemon.options)
    assert daemon.status()["labels"] == ["away", "here"]
    heard.wait(f"{TOPICS}/activity", "here")
    assert dict(heard.messages[: announcement_of("away", heard)])[f"{TOPICS}/activity"] == "unknown"
    cli("calibrate", "--reset", "--profile", daemon.profile)
    daemon.wait(lambda status: status["labels"] == list(DEFAULT_LABELS), "the changed file to be noticed")


def test_a_take_from_another_channel_is_not_said_to_be_in_use(daemon):
    daemon.act("walking")
    daemon.wait(lambda status: status["signal"])
    job = daemon.client.correct("hello", [("", on_channel_11(clip("waving", 4)))])
    *_, last = daemon.client.follow(job)
    assert last.message.endswith("on another channel now, where only its kind of movement counts.")


@pytest.mark.slow
def test_empty_with_movement_in_it_is_taken_again(daemon):
    daemon.act("walking", speed=10)
    steps = daemon.client.follow(daemon.client.calibrate(["empty"], seconds=6, delay_s=1))
    next(step for step in steps if "taken again" in step.message)
    daemon.act("empty", speed=10)
    *_, last = steps
    assert last.phase == "done", last.message

    before = daemon.profile.read_bytes()
    daemon.act("walking", speed=20)
    assert "moved in all 3 takes" in refusal("calibrate", "empty", *QUICK, *daemon.options)
    assert daemon.profile.read_bytes() == before


@pytest.mark.slow
def test_without_packets_it_stops_and_says_why(start_daemon):
    """Three daemons side by side, as each waits some seconds."""
    silent, fading, picky = (
        start_daemon(),
        start_daemon(),
        start_daemon(settings={"sensing.sender": "0a" * 6}),
    )
    fading.act("walking")
    picky.act("walking", speed=1)
    causes = {
        silent: "no CSI packets have arrived",
        fading: "arrived on standard input for",
        picky: "pinned sender 0a:0a",
    }
    jobs = {daemon: daemon.client.calibrate(["walking"], 300, 0, attended=False) for daemon in causes}
    fading.wait(lambda status: status["job"]["phase"] == "recording")
    fading.act(None)
    for daemon, cause in causes.items():
        *_, last = daemon.client.follow(jobs[daemon])
        assert (last.phase, cause in last.message, daemon.profile.exists()) == ("failed", True, False), last


def test_one_calibration_at_a_time_and_ctrl_c_cancels_it(daemon, tmp_path):
    daemon.act("walking")
    first = spawn("calibrate", *daemon.options)
    status = daemon.wait(lambda status: (status["job"] or {}).get("phase") == "prepare")
    assert status["job"]["steps"] == len(DEFAULT_LABELS)
    assert "another calibration" in refusal("calibrate", "sitting", *daemon.options)
    folder = recordings(tmp_path, empty="empty")
    assert "another calibration" in refusal("calibrate", "--from", folder, "--profile", daemon.profile)
    first.send_signal(signal.SIGINT)
    assert "cancelled" in first.communicate()[1]
    assert (daemon.status()["job"]["phase"], daemon.profile.exists()) == ("cancelled", False)


@pytest.mark.slow
def test_a_calibration_whose_terminal_has_gone_is_cancelled(daemon):
    daemon.act("walking")
    daemon.client.calibrate(["sitting"], seconds=300)
    daemon.wait(lambda status: status["job"]["phase"] == "cancelled")


def test_the_guide_covers_the_defaults_with_empty_last():
    assert sorted(guided_labels()) == sorted(DEFAULT_LABELS)
    assert guided_labels()[-1] == "empty"
