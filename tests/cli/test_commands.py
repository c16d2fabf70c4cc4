import json
import os
import signal
import subprocess
from contextlib import suppress

import numpy as np
import pytest
from matplotlib.image import imread

from csi_sense.capture.files import read_capture
from csi_sense.capture.frames import joined
from csi_sense.capture.recordings import find_recordings
from csi_sense.capture.writer import write_capture
from csi_sense.pipeline import load_model
from support.captures import noise
from support.daemons import clip
from support.processes import BIN, cli, refusal, spawn, wait_for


@pytest.fixture(scope="module")
def walk(tmp_path_factory):
    path = tmp_path_factory.mktemp("capture") / "a $walk$.pcap"
    write_capture(path, clip("walking", 12))
    return path


def test_replay_starts_each_file_cold_and_goes_on_past_a_bad_one(walk, tmp_path):
    (tmp_path / "text.pcap").write_text("12:00:01 IP 10.10.10.10.5500 > 255.255.255.255.5500")
    done = cli("replay", walk, tmp_path / "text.pcap", walk, "--json", check=False)
    decisions = [json.loads(line) for line in done.stdout.splitlines()]
    assert (done.returncode, "tcpdump -w" in done.stderr) == (1, True)
    assert 44 <= len(decisions) / 2 <= 48
    assert decisions[: len(decisions) // 2] == decisions[len(decisions) // 2 :]
    assert (decisions[-1]["source"], decisions[-1]["motion"]) == (str(walk), True)


def test_replay_reads_a_pipe_and_ends_quietly_when_its_reader_leaves(walk):
    with walk.open("rb") as capture:
        assert "walking" in cli("replay", "-", stdin=capture).stdout
    reader, writer = os.pipe()
    os.close(reader)
    done = subprocess.run(
        [BIN / "csi-sense", "replay", walk, walk, "--json"], stdout=writer, stderr=subprocess.PIPE
    )
    os.close(writer)
    assert done.stderr == b""


def test_a_long_replay_shows_a_bar_on_a_terminal_and_keeps_it_out_of_the_results(tmp_path):
    write_capture(tmp_path / "long.pcap", [noise(50_000, 256, rate_hz=5000)])
    terminal, inside = os.openpty()
    replay = spawn(
        "replay", tmp_path / "long.pcap", "--json", stderr=inside, env={**os.environ, "TERM": "xterm"}
    )
    os.close(inside)
    shown = b""
    with suppress(OSError):  # How a terminal ends.
        while True:
            shown += os.read(terminal, 2**16)
    os.close(terminal)
    assert b"Replaying" in shown
    assert b"100%" in shown
    assert len([json.loads(line) for line in replay.communicate()[0].splitlines()]) == 39


def test_inspect_describes_and_draws(walk, tmp_path):
    shown = cli("inspect", "--plot", walk, cwd=tmp_path).stdout
    assert f"{sum(map(len, clip('walking', 12))):,}" in shown
    assert "80 MHz, 240 bins" in shown
    picture = imread(tmp_path / "a $walk$.png")
    assert (picture[..., 0] - picture[..., 2] > 0.3).mean() > 0.002, "a walker shows as red and blue"


def test_export_holds_the_frames_windows_and_embeddings(tmp_path):
    batches, narrow = clip("walking", 4), noise(3, bins=64)
    write_capture(tmp_path / "mixed.pcap", [*batches, narrow])
    cli("export", "mixed.pcap", cwd=tmp_path)
    (wide,) = joined(batches)
    with np.load(tmp_path / "mixed.npz") as saved:
        assert np.array_equal(saved["csi"][:-3], wide.csi())
        assert np.array_equal(saved["csi"][-3:, 96:160], narrow.csi())
        assert np.array_equal(saved["rssi"][:-3], wide.rssi)
        assert np.allclose(saved["time"][:-3], wide.time, rtol=0, atol=1e-6)
        assert saved["mask"].sum(axis=1)[[0, -1]].tolist() == [240, 52]
        assert len(saved["window_time"]) == len(saved["windows"]) > 8
        assert np.array_equal(saved["embeddings"], load_model().embed(saved["windows"]))
    assert "--force" in refusal("export", "mixed.pcap", cwd=tmp_path)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["mixed.npz", "mixed.pcap"]


def test_record_labels_notes_hides_senders_and_never_overwrites(daemon, tmp_path):
    daemon.act("walking", speed=10)
    words = ["record", "Walking", "--to", tmp_path, "--seconds", 2, *daemon.options]
    hidden = cli(*words, "--room", "Küche", "--note", "shoes=a=b").stdout.strip()
    real = cli(*words, "--real-addresses").stdout.strip()
    found = {str(each.path): each for each in find_recordings(tmp_path)}
    assert set(found) == {hidden, real} != {hidden}
    assert (found[hidden].label, found[hidden].notes()) == ("walking", {"room": "Küche", "shoes": "a=b"})
    (frames,), sender = joined(read_capture(hidden)), clip("walking")[0].sender[0]
    assert frames.time[-1] - frames.time[0] == pytest.approx(2, abs=0.2)
    assert sender not in frames.sender
    assert sender in next(read_capture(real)).sender
    assert "cannot be a name" in refusal("record", "../up", *daemon.options, cwd=tmp_path)


def test_ctrl_c_keeps_what_was_recorded(daemon, tmp_path):
    daemon.act("walking")
    recorder = spawn("record", "long", "--to", tmp_path, "--seconds", 9999, *daemon.options)
    wait_for(lambda: any(path.stat().st_size > 20_000 for path in tmp_path.glob("long/*.pcap")))
    recorder.send_signal(signal.SIGINT)
    path = recorder.communicate()[0].strip()
    assert recorder.returncode == 0
    assert not json.loads(cli("inspect", path, "--json").stdout)["cut_off"]


def test_the_demo_plays_a_capture_through_its_own_daemon_and_leaves_nothing(walk, tmp_path):
    elsewhere = {
        "TMPDIR": tmp_path,
        "CSI_SENSE_STATE_DIR": tmp_path / "mine",
        "CSI_SENSE_CONFIG": tmp_path / "no",
    }
    shown = cli("demo", walk, "--seconds", 5, env={**os.environ, **elsewhere}).stdout
    assert "MQTT csi-sense/demo/motion ON" in shown
    assert not list(tmp_path.iterdir())


@pytest.mark.slow
def test_the_demos_simulated_person_comes_and_goes():
    lines = [line.split("s  ", 1)[1].strip() for line in cli("demo").stdout.splitlines() if line]
    motion = [line.split()[-1] for line in lines if "demo/motion" in line]
    assert lines[0] == "simulated: empty"
    assert motion == ["OFF", "ON", "OFF", "ON", "OFF"]
    assert [line for line in lines if "demo/activity" in line][-1].endswith("empty")
    assert [line.split()[-1] for line in lines if "kitchen/motion" in line] == ["OFF", "ON", "OFF"]
