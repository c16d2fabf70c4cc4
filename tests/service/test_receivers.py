"""Each kind of receiver through the real daemon, and what becomes of its room when it fails."""

import itertools
import random
import socket
import threading
import time
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path

import psutil
import pytest

from csi_sense.capture.files import read_capture
from csi_sense.capture.frames import first_seconds, joined
from csi_sense.capture.playback import paced, sent_as_udp
from csi_sense.capture.recordings import find_recordings
from csi_sense.capture.sources import Udp
from csi_sense.capture.tally import OTHER_ADDRESS
from csi_sense.capture.writer import datagrams
from csi_sense.demo.stage import free_port
from csi_sense.service.capture_process import Report
from csi_sense.service.supervisor import ReceiverState
from csi_sense.simulation.esp32 import ruview_datagrams, serial_lines
from support import boards
from support.boards import BOOT_TEXT, Board, Bridge
from support.processes import cli, refusal, wait_for


class Node:
    """It sends datagrams while it is plugged in."""

    def __init__(self, encode):
        self.port, self._encode, self._on = free_port(socket.SOCK_DGRAM), encode, False

    def plug_in(self):
        self._on = True

    def unplug(self):
        self._on = False

    def send(self, frames):
        list(sent_as_udp([frames] * self._on, self.port, self._encode))


def entry(receiver):
    return (
        {"listen": f"127.0.0.1:{receiver.port}"} if isinstance(receiver, Node) else {"serial": receiver.port}
    )


def home(receivers):
    return {
        "receivers": {name: entry(each) for name, each in receivers.items()},
        "rooms": {name: {"links": [name]} for name in receivers},
    }


@contextmanager
def playing(pieces):
    """Goes through them in the background."""
    done = threading.Event()
    (player := threading.Thread(target=lambda: any(done.is_set() for _ in pieces), daemon=True)).start()
    try:
        yield
    finally:
        done.set()
        player.join()


def walk_for(receivers, lock):
    laps = (boards.heard("walking").shifted(20 * lap) for lap in itertools.count())
    for frames in paced(laps, step_s=0.02):
        with lock:
            for each in receivers:
                each.send(frames) if isinstance(each, Node) else each.print(serial_lines(frames))
        yield


def test_every_kind_of_receiver_may_come_late_fail_alone_and_return(start_daemon, broker, tmp_path, request):
    failing = {"serial": Board(tmp_path), "bridge": Bridge(), "ruview": Node(ruview_datagrams)}
    receivers, lock = {**failing, "nexmon": Node(datagrams)}, threading.Lock()
    daemon, heard = start_daemon(broker, settings=home(receivers)), broker.watch()

    def expect(names, motion):
        for name in names:
            daemon.wait(lambda status: (status["decision"] or {}).get("motion") is motion, room=name)
            heard.wait(f"csi-sense/{name}/motion", "ON" if motion else "None")

    def switch(names, on):
        with lock:
            for name in names:
                receivers[name].plug_in() if on else receivers[name].unplug()

    request.addfinalizer(lambda: switch(receivers, False))
    daemon.wait(lambda status: "plugged in" in (status["capture"]["problem"] or ""), room="serial")
    with playing(walk_for(receivers.values(), lock)):
        switch(receivers, True)
        expect(receivers, True)
        switch(failing, False)
        expect(failing, None)
        assert all(daemon.status(name)["health"]["problems"] for name in ("serial", "bridge"))
        assert heard.payloads("csi-sense/nexmon/signal")[-1] == "online"
        assert not daemon.status("nexmon")["health"]["problems"]
        switch(failing, True)
        expect(failing, True)

        before = {name: daemon.status(name)["health"]["frames_received"] for name in receivers}
        psutil.Process(daemon.status("serial")["capture"]["pid"]).kill()
        for name, count in before.items():
            status = daemon.wait(
                lambda status, count=count: status["health"]["frames_received"] > count + 150, room=name
            )
            assert (status["capture"]["restarts"], status["capture"]["problem"]) == (1, None)


@pytest.mark.parametrize(
    "report", [Report({}, problem="there is no such interface"), Report({OTHER_ADDRESS: 1000})]
)
def test_frames_end_a_receivers_problem_before_its_next_report(report):
    state = ReceiverState(Udp("127.0.0.1", 5500))
    state.note(report)
    assert state.problem.startswith("cannot receive on")
    state.count(25)
    assert state.problem is None
    state.note(Report(report.skipped))
    assert state.problem is None


def test_a_wrong_baud_rate_and_a_strangers_datagrams_are_named_and_are_no_signal(
    start_daemon, tmp_path, request
):
    request.addfinalizer((board := Board(tmp_path).plug_in()).unplug)
    settings = home({"shelf": board, "attic": (node := Node(ruview_datagrams))})
    settings["receivers"]["attic"]["from"] = "127.0.0.2"
    daemon, rng = start_daemon(settings=settings), random.Random(0)
    node.plug_in()

    def nonsense():
        for frames in paced([boards.heard("walking")], speed=2):
            node.send(frames)
            yield board.print(rng.randbytes(3000))

    with playing(nonsense()):
        for room, cause in {"shelf": "baud rate", "attic": "another address"}.items():
            status = daemon.wait(
                lambda status, cause=cause: cause in str(status["health"]["problems"]), room=room
            )
            assert (status["signal"], status["health"]["frames_received"]) == (False, 0)


def printed_at_their_pace(log, board):
    """An ESP32's own lines, each when its stamp is due."""
    (frames,) = read_capture(log)
    header, *lines = log.read_bytes().splitlines(keepends=True)
    board.print(BOOT_TEXT.encode() + header)
    start = time.monotonic()
    for line, due in zip(lines, frames.time, strict=True):
        time.sleep(max(start + due - time.monotonic(), 0))
        yield board.print(line)


def has_terminals_open(pid, count):
    with suppress(FileNotFoundError):  # It is still importing, and closed a file meanwhile.
        return sum(end.readlink().match("/dev/pts/*") for end in Path(f"/proc/{pid}/fd").iterdir()) >= count
    return False


def test_of_real_recordings_only_the_walk_is_motion_at_the_broker(
    start_daemon, broker, field, tmp_path, request
):
    """Lines go through pseudo-terminals. ESPectre's frames are printed as esp-csi would print them."""
    recordings = {"hall": "moving", "den": "still"}
    receivers = {}
    for name in (*recordings, "log"):
        (tmp_path / name).mkdir()
        receivers[name] = Board(tmp_path / name).plug_in()
        request.addfinalizer(receivers[name].unplug)
    daemon, heard = start_daemon(broker, settings=home(receivers)), broker.watch()
    wait_for(partial(has_terminals_open, daemon.status("hall")["capture"]["pid"], 3))

    def printed(name):
        recording = read_capture(field / f"formats/espectre_c6_{recordings[name]}.npz")
        for frames in paced(first_seconds(recording, 7), step_s=0.03):
            yield receivers[name].print(serial_lines(frames))

    with (
        playing(printed("hall")),
        playing(printed_at_their_pace(field / "formats/espcsi_c5_still.csv", receivers["log"])),
    ):
        list(printed("den"))
    motion = {name: set(heard.payloads(f"csi-sense/{name}/motion")) - {"None"} for name in receivers}
    assert ("ON" in motion["hall"], motion["den"], motion["log"]) == (True, {"OFF"}, {"OFF"})
    assert daemon.status("log")["health"]["frames_received"] == 300


def test_record_takes_one_rooms_links_with_a_file_for_each_receiver(start_daemon, tmp_path):
    pi, board = Node(datagrams), Node(ruview_datagrams)
    walk, rooms = (
        boards.heard("walking"),
        {"hall": {"links": ["pi/00:00:00:00:00:07"]}, "den": {"links": ["pi", "board"]}},
    )
    daemon = start_daemon(settings={**home({"pi": pi, "board": board}), "rooms": rooms})
    pi.plug_in()
    board.plug_in()

    def two_senders():
        for frames in paced([walk], step_s=0.02):
            pi.send(frames.renamed(lambda _: 7))
            yield pi.send(frames), board.send(frames)

    words = ["record", "walking", "--to", tmp_path, "--seconds", 1, "--real-addresses", *daemon.options]
    assert "name one with --room: hall, den" in refusal(*words)
    with playing(two_senders()):
        paths = cli(*words, "--room", "Den").stdout.split()
    recordings = find_recordings(tmp_path)
    assert sorted(paths) == [str(each.path) for each in recordings]
    assert [each.notes() for each in recordings] == [
        {"room": "den", "receiver": name} for name in ("board", "pi")
    ]
    assert [set(next(joined(each.frames())).sender) for each in recordings] == [
        {0x025256000001},
        {walk.sender[0]},
    ]
