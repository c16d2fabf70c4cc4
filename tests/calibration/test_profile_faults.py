"""Kills, bad disks and bad files. After each, the profile is whole and the daemon is sensing."""

import json
import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import psutil
import pytest

from csi_sense.calibration.changes import load_classes, stamp
from csi_sense.calibration.store import UNDO_STEPS, ProfileStore
from csi_sense.capture.recordings import find_recordings
from csi_sense.errors import CsiSenseError
from csi_sense.pipeline import DEFAULT_LABELS, load_model
from csi_sense.pipeline.settings import Sensing
from csi_sense.service.saved import SavedState
from support.captures import noise
from support.daemons import TOPICS, clip
from support.namespaces import in_own_namespaces, run
from support.processes import cli, is_alive, refusal, wait_for

SAMPLES = Path(__file__).parent.parent / "samples"
SAMPLE = SAMPLES / "profile-v1.zip"
SAMPLE_LABELS = ["empty", "walking"]
# Forks for each line of the store's code in turn, and kills itself there.
KILLED_AT_EVERY_LINE = """
import itertools, os, shutil, sys
from pathlib import Path
from csi_sense.calibration.store import ProfileStore

def kill_at(line):
    lines = itertools.count()
    def trace(frame, *_):
        code = frame.f_code
        if code.co_filename.endswith(("store.py", "storage.py")) or code.co_name == "write_profile":
            if next(lines) == line:
                os.kill(os.getpid(), 9)
            return trace
    sys.settrace(trace)

for line in itertools.count():
    store = ProfileStore(shutil.copytree(sys.argv[1], Path(sys.argv[2], str(line))) / "profile.zip")
    if not os.fork():
        takes = {"new": store.takes()["old"]}
        kill_at(line)
        with store.changing():
            store.save(takes, {})
        os._exit(0)
    if not os.wait()[1]:
        break
"""


def with_sample(daemon):
    daemon.state_dir.mkdir(exist_ok=True)
    shutil.copy(SAMPLE, daemon.profile)
    return daemon


def test_stored_formats_of_the_first_release_open(tmp_path):
    assert list(load_classes(SAMPLE, load_model()).labels) == SAMPLE_LABELS
    (recording,) = find_recordings(SAMPLES / "recordings-v1")
    assert (recording.label, recording.notes()) == ("walking", {"room": "simulated"})
    assert sum(map(len, recording.frames())) > 10
    shutil.copy(SAMPLES / "state-v1.json", tmp_path / "state.json")
    assert SavedState(tmp_path, Sensing()).sensing.sensitivity == 0.7


def test_switching_models_fits_the_stored_takes_again(new_daemon, broker):
    daemon, heard, stamps = with_sample(new_daemon(broker)), broker.watch(), set()
    for name in ("mba", "zprcn"):
        daemon.settings["model"] = name
        daemon.start().wait(lambda status: status["labels"] == SAMPLE_LABELS)
        stamps.add(ProfileStore(daemon.profile).manifest().fitted_with)
        heard.wait(f"{TOPICS}/activity", "unknown")
        daemon.play(ProfileStore(SAMPLE).takes()["walking"][0])
        heard.wait(f"{TOPICS}/activity", "walking")
        daemon.stop()
    assert stamps == {stamp(load_model("mba")), stamp(load_model("zprcn"))}


def test_a_kill_at_any_line_of_saving_leaves_the_old_profile_or_the_new(tmp_path):
    store = ProfileStore(tmp_path / "before/profile.zip")
    with store.changing():
        for label in ("older", "old"):
            store.save({label: [[noise()]]}, {})
    alone = {**os.environ, "OPENBLAS_NUM_THREADS": "1"}
    subprocess.run(
        [sys.executable, "-c", KILLED_AT_EVERY_LINE, store.path.parent, tmp_path / "after"],
        check=True,
        env=alone,
    )
    outcomes = set()
    for folder in (tmp_path / "after").iterdir():
        survivor = ProfileStore(folder / "profile.zip")
        (label,) = survivor.takes()
        with survivor.changing():
            survivor.undo()
        outcomes.add((label, *survivor.takes()))
    assert outcomes == {("old", "older"), ("new", "old")}


def test_undo_goes_back_five_steps(tmp_path):
    store = ProfileStore(tmp_path / "profile.zip")
    with store.changing():
        for label in "abcdefgh":
            store.save({label: [[noise()]]}, {})
        for _ in range(UNDO_STEPS):
            store.undo()
        with pytest.raises(CsiSenseError, match="no earlier"):
            store.undo()
    assert store.manifest().labels == ["c"]


def test_killing_the_worker_or_the_daemon_during_calibration(new_daemon):
    daemon = with_sample(new_daemon()).start()
    daemon.wait(
        lambda status: status["labels"] == SAMPLE_LABELS and status["job"]["phase"] == "done", "the refit"
    )
    before = daemon.profile.read_bytes()
    daemon.act("walking")

    def recording_worker():
        daemon.client.calibrate(["sitting"], seconds=300, delay_s=0, attended=False)
        daemon.wait(lambda status: status["job"]["phase"] == "recording")
        return next(
            each
            for each in psutil.Process(daemon.process.pid).children()
            if "teaching.worker" in str(each.cmdline())
        )

    recording_worker().kill()
    assert daemon.wait(lambda status: status["job"]["phase"] == "failed")["signal"]
    worker = recording_worker()
    daemon.process.kill()
    wait_for(lambda: not is_alive(worker.pid), "the worker to follow")
    daemon.stop()
    assert daemon.profile.read_bytes() == before
    assert daemon.start().status()["labels"] == SAMPLE_LABELS


@in_own_namespaces
def test_a_full_and_then_read_only_disk(new_daemon, start_broker, tmp_path):
    broker = start_broker()
    daemon, heard = new_daemon(broker, settings={"socket_dir": tmp_path}), broker.watch()
    daemon.state_dir.mkdir()
    run("mount", "-t", "tmpfs", "-o", "size=2m", "tmpfs", daemon.state_dir)
    with_sample(daemon).start().wait(lambda status: status["labels"] == SAMPLE_LABELS)
    before = daemon.profile.read_bytes()
    daemon.act("walking", speed=10)
    assert "to leave 200 MB" in refusal("record", "x", "--to", daemon.state_dir, *daemon.options)

    with pytest.raises(OSError, match="No space"):
        (daemon.state_dir / "filler").write_bytes(bytes(2**22))
    assert "No space left" in refusal("calibrate", "x", "--seconds", 5, "--delay", 0, *daemon.options)
    daemon.client.adjust(sensitivity=0.6)
    daemon.wait(lambda status: "No space left" in str(status["health"]["problems"]))

    daemon.stop()
    run("mount", "-o", "remount,ro", daemon.state_dir)
    daemon.start().act("walking")
    assert "Read-only" in refusal("calibrate", "x", *daemon.options)
    heard.wait(f"{TOPICS}/motion", "ON")
    assert daemon.status()["labels"] == SAMPLE_LABELS
    assert daemon.profile.read_bytes() == before


def test_a_damaged_profile_model_and_state_are_named_and_the_defaults_serve(new_daemon, broker, tmp_path):
    (tmp_path / "mine.tflite").write_bytes(b"half a model")
    daemon = with_sample(new_daemon(broker, settings={"model": tmp_path / "mine.tflite"}))
    daemon.profile.write_bytes(damaged := SAMPLE.read_bytes()[:5000])
    (daemon.state_dir / "state.json").write_text('{"adjusted": ')
    daemon.start().act("walking")
    broker.watch().wait(f"{TOPICS}/activity", "walking")
    shown = cli("status", *daemon.options).stdout
    assert "mine.tflite" in shown
    assert "profile.zip is damaged" in shown
    assert "damaged" in refusal("calibrate", "walking", *daemon.options)
    assert daemon.profile.read_bytes() == damaged
    cli("calibrate", "--reset", *daemon.options)
    assert daemon.status()["profile"]["problem"] is None


def test_a_profile_from_a_newer_release_is_left_untouched(new_daemon):
    daemon = with_sample(new_daemon())
    with zipfile.ZipFile(daemon.profile, "w") as archive:
        archive.writestr("profile.json", json.dumps({"version": 2, "unheard of": True}))
    before, status = daemon.profile.read_bytes(), daemon.start().status()
    assert "newer release" in status["profile"]["problem"]
    assert status["labels"] == list(DEFAULT_LABELS)
    for words in (["empty"], ["--reset"], ["--undo"], ["--list"]):
        assert "newer release" in refusal("calibrate", *words, *daemon.options)
    assert daemon.profile.read_bytes() == before


def test_corrections_add_takes_to_a_label(daemon):
    for _ in range(2):
        *_, last = daemon.client.follow(daemon.client.correct("walking", clip("walking", 12)))
    assert last.phase == "done"
    assert len(daemon.status()["profile"]["seconds"]["walking"]) == 2
