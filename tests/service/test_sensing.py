"""Packets in, MQTT out, through the installed daemon."""

import json
import os
import socket

import pytest

from csi_sense.capture.files import read_capture
from csi_sense.capture.playback import paced
from csi_sense.capture.writer import write_capture
from support.brokers import Broker
from support.captures import packets_of
from support.daemons import TOPICS, clip
from support.namespaces import in_own_namespaces, run
from support.processes import cli, refusal, wait_for

UNKNOWN = {"signal": "offline", "activity": "unknown", "motion": "None", "presence": "None"}


def test_motion_follows_a_simulated_person_and_silence_is_unknown(start_daemon, broker):
    daemon, heard = start_daemon(broker), broker.watch()
    heard.wait(f"{TOPICS}/availability", "online")
    assert {leaf: heard.wait(f"{TOPICS}/{leaf}") for leaf in UNKNOWN} == UNKNOWN
    assert "no CSI packets have arrived" in cli("status", *daemon.options).stdout

    daemon.act("empty", speed=10)
    heard.wait(f"{TOPICS}/motion", "OFF")
    heard.wait(f"{TOPICS}/signal", "online")
    daemon.act("walking")
    for leaf, payload in {"motion": "ON", "presence": "ON", "activity": "walking"}.items():
        heard.wait(f"{TOPICS}/{leaf}", payload)
    state = json.loads(heard.wait(f"{TOPICS}/state"))
    assert {"time", "activity", "confidence", "scores", "motion", "presence"} <= set(state)
    assert "packets/s from" in cli("status", *daemon.options).stdout
    assert heard.payloads(f"{TOPICS}/motion")[-3:] == ["None", "OFF", "ON"]

    daemon.act(None)
    for leaf, payload in UNKNOWN.items():
        heard.wait(f"{TOPICS}/{leaf}", payload)
    health = json.loads(heard.wait(f"{TOPICS}/health", lambda text: json.loads(text)["frames_received"]))
    assert health["frames_dropped"] == 0

    daemon.act("walking")
    heard.wait(f"{TOPICS}/motion", "ON")
    assert daemon.stop() == 0
    heard.wait(f"{TOPICS}/availability", "offline")
    newcomer = broker.watch()
    assert {leaf: newcomer.wait(f"{TOPICS}/{leaf}") for leaf in UNKNOWN} == UNKNOWN


def test_real_still_and_walking_captures_as_udp_turn_motion_off_then_on(start_daemon, broker, scored):
    daemon, heard, topic = start_daemon(broker, udp=True), broker.watch(), f"{TOPICS}/motion"
    for recording, wanted in (("empty", "OFF"), ("walk", "ON")):
        (path,) = (scored / "uncut/lab").glob(f"*{recording}*")
        daemon.play(read_capture(path), until=lambda wanted=wanted: heard.latest.get(topic) == wanted)
    assert [payload for payload in heard.payloads(topic) if payload != "None"] == ["OFF", "ON"]


@pytest.mark.parametrize("step_s", [-86400, 86400])
def test_a_clock_step_in_a_still_room_is_not_motion(start_daemon, broker, step_s):
    daemon, heard = start_daemon(broker), broker.watch()
    heard.wait(f"{TOPICS}/availability", "online")
    daemon.play(clip("empty", 8), speed=20)
    daemon.stream_time += step_s
    daemon.play(clip("empty", 8), speed=20)
    daemon.wait(lambda status: abs((status["decision"] or {}).get("time", 0) - daemon.stream_time) < 1)
    heard.wait(f"{TOPICS}/motion", "OFF")
    heard.wait(f"{TOPICS}/signal", "online")
    assert "ON" not in heard.payloads(f"{TOPICS}/motion")


@in_own_namespaces
def test_the_packet_socket_over_a_veth_pair_that_comes_goes_and_returns(start_daemon, tmp_path, request):
    broker = Broker(tmp_path).start()
    request.addfinalizer(broker.stop)
    daemon, heard = start_daemon(broker, settings={"interface": "csi0"}), broker.watch()

    def plug_in_and_play(activity, motion):
        run("ip", "link", "add", "csi0", "type", "veth", "peer", "name", "radio")
        for end in ("csi0", "radio"):
            run("ip", "link", "set", end, "up")
        with socket.socket(socket.AF_PACKET, socket.SOCK_RAW) as radio:
            radio.bind(("radio", 0))
            for frames in paced(clip(activity), 0.01):
                for packet in packets_of(frames):
                    radio.send(packet)
                if heard.latest.get(f"{TOPICS}/motion") == motion:
                    return
        pytest.fail(f"motion never turned {motion}: {daemon.status()}")

    daemon.wait(lambda status: "no such interface" in str(status["capture"]["problem"]))
    plug_in_and_play("empty", "OFF")
    run("ip", "link", "delete", "csi0")
    heard.wait(f"{TOPICS}/signal", "offline")
    plug_in_and_play("walking", "ON")
    assert daemon.status()["health"]["problems"] == []


def test_a_capture_file_plays_to_its_end_with_flags_alone(broker, tmp_path):
    write_capture(tmp_path / "walk.pcap", clip("walking", 3))
    heard, deep = broker.watch(), tmp_path / ("deep" * 30)
    cli(
        "run",
        "--input",
        tmp_path / "walk.pcap",
        "--broker",
        broker.url,
        "--name",
        "Küche 2",
        "--state-dir",
        deep,
    )
    heard.wait("csi-sense/Küche 2/availability", "offline")
    assert "ON" in heard.payloads("csi-sense/Küche 2/motion")


def test_input_that_is_no_capture_ends_the_daemon_with_the_cause(tmp_path):
    options = {"input": "12:00:01 IP 10.10.10.10.5500 > ...", "stdin": None}
    assert "tcpdump -w" in refusal("run", "--input", "-", "--state-dir", tmp_path, **options)


def test_systemd_hears_ready_watchdog_and_stopping(new_daemon):
    name = f"csi-sense-test-{os.getpid()}"
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as systemd:
        systemd.bind(f"\0{name}")
        systemd.settimeout(30)
        daemon = new_daemon().start(
            env={**os.environ, "NOTIFY_SOCKET": f"@{name}", "WATCHDOG_USEC": "2000000"}
        )
        assert systemd.recv(999).startswith(b"READY=1\n")
        assert [systemd.recv(999), systemd.recv(999)] == [b"WATCHDOG=1"] * 2
        daemon.stop()
        wait_for(lambda: systemd.recv(999) == b"STOPPING=1")


@pytest.mark.parametrize(
    ("words", "heavy"),
    [
        (["--help"], "numpy zmq yaml rich"),
        (["status"], "numpy paho"),
        (["run", "-h"], "scipy scapy tensorflow keras"),
    ],
    ids=["help", "status", "run"],
)
def test_a_command_loads_nothing_heavy_that_it_does_not_need(words, heavy):
    done = cli(*words, check=False, env={**os.environ, "PYTHONPROFILEIMPORTTIME": "1"})
    loaded = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "typer" in loaded
    assert not loaded & set(heavy.split())


def test_a_slow_link_is_unknown_everywhere_with_its_cause(start_daemon, broker):
    daemon, heard = start_daemon(broker), broker.watch()
    daemon.play(clip("empty", 8), speed=20)
    heard.wait(f"{TOPICS}/motion", "OFF")
    daemon.act("walking", speed=2, every=25)
    for leaf, payload in UNKNOWN.items():
        heard.wait(f"{TOPICS}/{leaf}", payload)
    heard.wait(f"{TOPICS}/diagnostics", lambda text: "too few packets: add steady traffic" in text)
    assert "packets a second is too few" in cli("status", *daemon.options).stdout
