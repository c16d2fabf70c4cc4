"""Kills, bad disks and bad files. After each, the profile is whole and the daemon is sensing."""

import gzip
import json
import os
import shutil
import subprocess
import sys
import zipfile
from functools import partial
from pathlib import Path

import msgspec
import numpy as np
import psutil
import pytest

from csi_sense.calibration.changes import load_classes, stamp
from csi_sense.calibration.contents import VERSION, Manifest
from csi_sense.calibration.profile import DamagedProfileError, open_profile, write_profile
from csi_sense.calibration.store import UNDO_STEPS, ProfileStore
from csi_sense.capture.frames import joined
from csi_sense.capture.recordings import find_recordings
from csi_sense.capture.writer import pcap_pieces
from csi_sense.pipeline import DEFAULT_LABELS, load_model
from csi_sense.pipeline.settings import Sensing
from csi_sense.service.profile_watch import ProfileWatch
from csi_sense.service.saved import SavedState
from support.daemons import TOPICS
from support.namespaces import in_own_namespaces, run
from support.processes import cli, is_alive, refusal, wait_for
from support.teaching import take

SAMPLES = Path(__file__).parent.parent / "samples"
SAMPLE = SAMPLES / "profile-v1.zip"
SAMPLE_LABELS = ["empty", "walking"]
# Forks for each line of the store's code in turn, and kills itself there.
KILLED_AT_EVERY_LINE = """
import itertools, os, shutil, sys
from pathlib import Path
from csi_sense.calibration.contents import Manifest
from csi_sense.calibration.profile import write_profile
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
        kill_at(line)
        with store.changing():
            if sys.argv[3] == "undo":
                store.undo()
            else:
                store.save(lambda file: write_profile(file, Manifest(change="new")))
        os._exit(0)
    if not os.wait()[1]:
        break
"""


def with_sample(daemon):
    daemon.state_dir.mkdir(exist_ok=True)
    shutil.copy(SAMPLE, daemon.profile)
    return daemon


def sample_take(label):
    with open_profile(SAMPLE) as profile:
        return list(profile.frames(profile.manifest.contents.of(label)[0]))


def saved_as(store, *changes):
    with store.changing():
        for change in changes:
            store.save(partial(write_profile, manifest=Manifest(change=change)))
    return store


def with_member(source, target, name, content):
    with zipfile.ZipFile(source) as old, zipfile.ZipFile(target, "w") as new:
        for member in old.namelist():
            new.writestr(member, content if member == name else old.read(member))
    return target


def test_the_sample_of_each_version_opens_whole():
    assert list(load_classes(SAMPLE, load_model()).labels) == SAMPLE_LABELS
    second = SAMPLES / "profile-v2.zip"
    classes, contents = load_classes(second, load_model()), ProfileStore(second).manifest().contents
    assert classes.labels == ("empty", "standing", "walking", "moving", "curtain")
    assert classes.taught.not_people == ("curtain",)
    assert [
        (take.label, take.origin, take.link.receiver, take.link.described) for take in contents.takes
    ] == [
        ("empty", "file", "", "channel 6 at 20 MHz"),
        ("walking", "live", "pi", "channel 6 at 20 MHz"),
        ("curtain", "live", "pi", "channel 6 at 20 MHz"),
        ("empty", "correction", "attic", "channel 11 at 20 MHz"),
    ]


def test_migrating_keeps_every_packet_and_cleans_the_addresses_in_the_undo_history_too(pupil):
    router = 0x3CA62F010203
    take = b"".join(pcap_pieces(frames.renamed(lambda _: router) for frames in sample_take("walking")))
    pupil.store.history.mkdir()
    for path in pupil.path, pupil.store.history / "00000001.zip":
        with_member(SAMPLE, path, "takes/walking/0.pcap", take)
    before = np.concatenate([frames.csi() for frames in pupil.store.frames()])
    pupil.change("refit")
    files = [path for path in pupil.path.parent.rglob("*") if path.is_file()]
    assert not any(router.to_bytes(6) in path.read_bytes() for path in files)
    for _ in range(2):
        assert pupil.store.manifest().version == VERSION
        assert np.array_equal(np.concatenate([frames.csi() for frames in pupil.store.frames()]), before)
        assert list(pupil.classes.labels) == SAMPLE_LABELS
        pupil.change("undo" if pupil.store.earlier() else "redo")


def test_a_recording_that_version_1_learnt_from_is_not_added_again(pupil):
    shutil.copy(SAMPLE, pupil.path)
    (frames,) = joined(sample_take("walking"))
    thinner = frames[np.arange(len(frames)) != 9]
    assert "has that take already" in pupil.teach({"walking": [thinner]}, "teach").message


def test_every_array_of_a_wrong_shape_is_damage(pupil, tmp_path):
    pupil.teach({"empty": take("empty", 6), "walking": take("walking", 6)})
    stored = msgspec.msgpack.decode(zipfile.ZipFile(pupil.path).read("taught.msgpack"))

    def arrays(node):
        if isinstance(node, list) and len(node) == 3 and isinstance(node[2], bytes):
            yield node
        elif isinstance(node, list | dict):
            for child in node.values() if isinstance(node, dict) else node:
                yield from arrays(child)

    assert len(list(arrays(stored))) > 20
    for array in arrays(stored):
        shape = array[1]
        for array[1] in [*shape, 1], [2**31, 2**10]:
            bad = with_member(
                pupil.path, tmp_path / "bad.zip", "taught.msgpack", msgspec.msgpack.encode(stored)
            )
            with pytest.raises(DamagedProfileError):
                load_classes(bad, load_model())
        array[1] = shape
    watch = ProfileWatch(ProfileStore(bad), load_model())
    watch.reload()
    assert (watch.classes, "is damaged" in watch.problem) == (None, True)


def test_a_flipped_bit_in_an_old_take_is_damage_and_nothing_is_saved(pupil):
    pupil.teach({"empty": take("empty", 6)})
    content = bytearray(pupil.path.read_bytes())
    content[content.index(b"NEXMON") + 500] ^= 1
    pupil.path.write_bytes(content)
    with pytest.raises(DamagedProfileError):
        pupil.teach({"walking": take("walking", 6)})
    assert pupil.path.read_bytes() == content


def test_a_take_that_is_a_gzip_is_refused_unread(tmp_path):
    bomb = gzip.compress(b"".join(pcap_pieces(sample_take("walking")))) * 2
    with pytest.raises(DamagedProfileError, match="not a plain pcap"):
        load_classes(with_member(SAMPLE, tmp_path / "bomb.zip", "takes/walking/0.pcap", bomb), load_model())


def test_stored_formats_of_the_first_release_open(tmp_path):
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
        daemon.play(sample_take("walking"))
        heard.wait(f"{TOPICS}/activity", "walking")
        daemon.stop()
    assert stamps == {stamp(load_model("mba")), stamp(load_model("zprcn"))}


@pytest.mark.parametrize(
    ("action", "whole"),
    [
        ("save", {("", "older", "old"), ("", "older", "old", "new")}),
        ("undo", {("", "older", "old")}),
    ],
)
@pytest.mark.slow
def test_a_kill_at_any_line_leaves_the_old_profile_or_the_new_and_every_step(tmp_path, action, whole):
    store = saved_as(ProfileStore(tmp_path / "before/profile.zip"), "older", "old")
    alone = {**os.environ, "OPENBLAS_NUM_THREADS": "1"}
    command = [sys.executable, "-c", KILLED_AT_EVERY_LINE, store.path.parent, tmp_path / "after", action]
    subprocess.run(command, check=True, env=alone)
    outcomes = set()
    for folder in (tmp_path / "after").iterdir():
        survivor = ProfileStore(folder / "profile.zip")
        steps = [*survivor.earlier(), survivor.path, *survivor.undone()]
        outcomes.add(tuple(ProfileStore(path).manifest().change for path in steps))
    assert outcomes == whole


def test_undo_goes_back_twenty_steps_or_five_large_ones(tmp_path, monkeypatch):
    store = saved_as(ProfileStore(tmp_path / "profile.zip"), *"abcdefghijklmnopqrstuvwxyz")
    assert len(store.earlier()) == UNDO_STEPS == 20
    monkeypatch.setattr("csi_sense.calibration.store.LARGEST_HISTORY_BYTES", 1)
    assert [ProfileStore(path).manifest().change for path in saved_as(store, "last").earlier()] == [*"vwxyz"]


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
            if each.cmdline() == psutil.Process(daemon.process.pid).cmdline()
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
@pytest.mark.slow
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
        archive.writestr("profile.json", json.dumps({"version": VERSION + 1, "unheard of": True}))
    before, status = daemon.profile.read_bytes(), daemon.start().status()
    assert "newer release" in status["profile"]["problem"]
    assert status["labels"] == list(DEFAULT_LABELS)
    for words in (["empty"], ["--reset"], ["--undo"], ["--list"]):
        assert "newer release" in refusal("calibrate", *words, *daemon.options)
    assert daemon.profile.read_bytes() == before


def test_corrections_add_takes_and_one_that_is_sent_twice_counts_once(daemon):
    def correct(seed):
        return daemon.client.correct("walking", [("", take("walking", seed=seed, start=1.8e9 + 60 * seed))])

    for seed in 0, 1:
        for job in correct(seed), correct(seed):
            *_, last = daemon.client.follow(job)
            assert last.phase == "done"
    profile = daemon.status()["profile"]
    assert (len(profile["seconds"]["walking"]), len(profile["corrections"]), profile["undo_steps"]) == (
        2,
        2,
        2,
    )
