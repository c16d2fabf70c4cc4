"""Several rooms in one daemon, at a real broker."""

import json
import shutil
import socket
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from csi_sense.capture.files import read_csi
from csi_sense.capture.frames import Frames, first_seconds
from csi_sense.capture.playback import paced, sent_as_udp
from csi_sense.config.keys import load_config
from csi_sense.demo.stage import free_port
from csi_sense.errors import CsiSenseError
from support.daemons import clip
from support.processes import cli, refusal, wait_for

SAMPLES = Path(__file__).parents[1] / "samples"
A, B = "02:00:00:00:00:0a", "02:00:00:00:00:0b"


def listening(**ports):
    return {name: {"listen": f"127.0.0.1:{port}"} for name, port in ports.items()}


def play(recordings, until=lambda: False):
    """(port, batches), all at once and in real time."""

    def send(port, batches):
        any(until() for _ in sent_as_udp(paced(batches, 0.01), port))

    with ThreadPoolExecutor() as pool:
        list(pool.map(send, *zip(*recordings, strict=True)))


def sent_by(address, batches):
    return [Frames.from_csi(each.time, each.csi(), int(address.replace(":", ""), 16)) for each in batches]


@pytest.fixture
def ports():
    return {name: free_port(socket.SOCK_DGRAM) for name in ("near", "far")}


@pytest.fixture
def two_rooms(new_daemon, broker, ports):
    rooms = {"hall": {"links": ["near"]}, "den": {"links": ["far"], "motion_off_delay_s": "7"}}
    return new_daemon(broker, settings={"receivers": listening(**ports), "rooms": rooms})


def test_a_real_walk_is_motion_only_in_its_own_room(two_rooms, broker, ports, scored):
    two_rooms.start()
    heard, home = broker.watch(), scored / "homes/bedroom-1"
    walk, still = (first_seconds(read_csi(home / label / "0.pcap"), 8) for label in ("walking", "empty"))
    play([(ports["near"], walk), (ports["far"], still)])
    assert "ON" in heard.payloads("csi-sense/hall/motion")
    assert set(heard.payloads("csi-sense/den/motion")) == {"None", "OFF"}


def test_a_dead_receiver_leaves_only_its_own_room_unknown(two_rooms, broker, ports):
    two_rooms.start()
    heard = broker.watch()
    play([(ports["near"], clip("walking"))], until=lambda: heard.latest.get("csi-sense/hall/motion") == "ON")
    assert heard.wait("csi-sense/hall/motion") == "ON"
    assert heard.payloads("csi-sense/den/motion") == ["None"]
    assert heard.wait("csi-sense/den/signal") == "offline"

    heard.publish("csi-sense/den/set/sensitivity", "0.9")
    den = two_rooms.wait(lambda status: status["sensing"]["sensitivity"] == 0.9, room="den")["sensing"]
    hall = two_rooms.status("hall")["sensing"]
    assert (den["motion_off_delay_s"], hall["motion_off_delay_s"], hall["sensitivity"]) == (7, 3, 0.5)
    lines = cli("status", "--json", *two_rooms.options).stdout.splitlines()
    assert [json.loads(line)["name"] for line in lines] == ["hall", "den"]
    assert "only hall, den" in refusal("status", "--room", "attic", *two_rooms.options)


def test_one_receiver_that_hears_two_senders_is_two_rooms(start_daemon, broker, ports):
    rooms = {"hall": {"links": [f"near/{A}"]}, "den": {"links": ["near"]}}
    start_daemon(broker, settings={"receivers": listening(near=ports["near"]), "rooms": rooms})
    heard, motion = broker.watch(), ("csi-sense/hall/motion", "csi-sense/den/motion")
    recordings = [(ports["near"], sent_by(A, clip("walking"))), (ports["near"], sent_by(B, clip("empty")))]
    play(recordings, until=lambda: tuple(map(heard.latest.get, motion)) == ("ON", "OFF"))
    assert "ON" in heard.payloads(motion[0])
    assert set(heard.payloads(motion[1])) == {"None", "OFF"}


def test_rooms_come_and_go_and_the_first_stays_the_same_sensor(new_daemon, broker, ports):
    def restart_with(*names):
        daemon.stop()
        rooms = {name: {"links": [{"test": "near", "den": "far"}[name]]} for name in names}
        daemon.settings |= {"listen": None, "receivers": listening(**ports), "rooms": rooms}
        daemon.start()

    def devices():
        """By room, the discovery topics that are retained."""
        found = {"test": set(), "den": set()}
        for topic, payload in dict(heard.latest).items():
            for room in found:
                if topic.startswith("homeassistant/") and f"csi-sense/{room}" in payload:
                    found[room].add(topic)
        return found

    daemon, heard = new_daemon(broker, udp=True), broker.watch()
    daemon.state_dir.mkdir()
    shutil.copy(SAMPLES / "profile-v1.zip", daemon.profile)
    daemon.start()
    heard.wait("csi-sense/test/availability", "online")
    alone = wait_for(lambda: devices()["test"])
    taught = daemon.status()["profile"]["seconds"].keys()

    restart_with("den", "test")
    heard.wait("csi-sense/den/availability", "online")
    wait_for(lambda: len(devices()["den"]) == len(devices()["test"]))
    assert alone <= devices()["test"]
    assert not devices()["den"] & devices()["test"]
    assert daemon.status("test")["profile"]["seconds"].keys() == taught != set()
    assert not daemon.status("den")["profile"]["seconds"]

    restart_with("den")
    heard.wait("csi-sense/test/motion", "")
    wait_for(lambda: not devices()["test"], "the removed room's entities to go")
    assert not daemon.status()["profile"]["seconds"]
    restart_with("test", "den")
    assert daemon.status("test")["profile"]["seconds"].keys() == taught


def test_the_stored_first_room_keeps_the_state_folder(tmp_path):
    shutil.copy(SAMPLES / "first-room-v1.json", tmp_path / "first-room.json")
    (config := tmp_path / "config.yaml").write_text(
        "state_dir: .\nreceivers: {a: {listen: localhost:1}, b: {listen: localhost:2}}\n"
        "rooms: {den: {links: a}, Hall: {links: b}}"
    )
    assert [room.folder for room in load_config(config).all_rooms] == [tmp_path / "rooms/den", tmp_path]


PI = "receivers: {pi: {interface: wlan0}}\n"


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (PI + "rooms: {hall: {links: [attic]}}", "rooms.hall.links: there is no receiver 'attic'"),
        (PI + f"rooms: {{a: {{links: [pi/{A}]}}, b: {{links: [PI/{A.upper()}]}}}}", "rooms.b.links: .* of a"),
        (PI + "rooms: {a: {links: [pi]}, b: {links: [pi]}}", "rooms.b.links: pi is already a link of a"),
        (PI + "rooms: {hall: {links: []}}", "rooms.hall.links: a room needs 1 to 8"),
        (PI + "rooms: {hall: {links: [pi/router]}}", "rooms.hall.links: 'router' is not a hardware"),
        (PI + "rooms: {hall: {links: pi, sensitivity: 2}}", "rooms.hall.sensitivity"),
        (PI + "rooms: {hall: {link: pi}}", "rooms.hall.link: no such key"),
        (PI + "rooms: {hall: {links: pi}, HALL: {links: pi}}", "rooms.HALL: hall has that name"),
        (PI + "rooms: {a/b: {links: pi}}", "rooms: "),
        (PI + "listen: localhost:5500", "listen: with `receivers`"),
        ("receivers: {a: {listen: 'localhost:5'}, b: {listen: '127.0.0.1:5'}}", "receivers.b: a .* port 5"),
        ("receivers: {a: {serial: /dev/x}, b: {serial: /dev/./x}}", "receivers.b: a already uses"),
        ("receivers: {a: {listen: '0.0.0.0:5005'}}", "receivers.a.from: name the board's IP address"),
        ("receivers: {a: {listen: '0.0.0.0:5005', from: esp}}", "receivers.a.from: it takes"),
        ("receivers: {a: {serial: /dev/x, interface: wlan0}}", "receivers.a: give one of"),
        ("receivers: {a: {interface: wlan0, baud: 9600}}", "receivers.a.baud: no such key"),
        ("receivers: {" + ", ".join(f"r{n}: {{interface: w{n}}}" for n in range(33)) + "}", "32 at most"),
        (PI + "rooms: {" + ", ".join(f"r{n}: {{links: pi}}" for n in range(17)) + "}", "16 at most"),
    ],
)
def test_a_wrong_config_is_refused_with_the_keys_name(tmp_path, content, message):
    (tmp_path / "config.yaml").write_text(content)
    with pytest.raises(CsiSenseError, match=message):
        load_config(tmp_path / "config.yaml")
