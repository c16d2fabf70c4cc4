"""Kills, floods and bad clients. After each, the daemon senses again by itself."""

import json
import os
import signal
import socket
from functools import partial

import numpy as np
import psutil
import pytest
import zmq

from csi_sense.capture.frames import Frames
from csi_sense.capture.playback import sent_as_udp
from csi_sense.errors import CsiSenseError
from csi_sense.ipc.addresses import CONTROL, address
from csi_sense.ipc.client import Client
from csi_sense.ipc.line import REFUSED, NotRunningError
from support.captures import noise
from support.daemons import TOPICS, clip
from support.processes import is_alive, refusal, spawn, wait_for


def memory_mb(daemon):
    main = psutil.Process(daemon.process.pid)
    return sum(process.memory_info().rss for process in (main, *main.children())) / 2**20


def accounted(status):
    return status["health"]["frames_received"] + status["health"]["frames_dropped"]


def await_capture(daemon):
    """Until the capture process has its port, packets go nowhere and are not counted."""
    capture = psutil.Process(daemon.status()["capture"]["pid"])
    wait_for(lambda: any(line.laddr for line in capture.net_connections("udp")), "the port to be bound")
    return capture


def test_killed_processes_and_second_daemons(start_daemon, broker, tmp_path):
    daemon, heard = start_daemon(broker, udp=True), broker.watch()
    await_capture(daemon).kill()
    daemon.act("walking")
    heard.wait(f"{TOPICS}/motion", "ON")
    status = daemon.status()
    assert status["capture"]["restarts"] == 1

    assert "another daemon is using it" in refusal("run", *daemon.options)
    assert "Address already in use" in refusal("run", *daemon.options, "--state-dir", tmp_path)
    assert daemon.status()["pid"] == status["pid"]
    assert heard.payloads(f"{TOPICS}/availability") == ["online"]

    daemon.process.kill()
    heard.wait(f"{TOPICS}/availability", "offline")
    wait_for(lambda: not is_alive(status["capture"]["pid"]), "the capture process to follow")
    with socket.socket(type=socket.SOCK_DGRAM) as free:
        free.bind(("127.0.0.1", daemon.port))
    with pytest.raises(NotRunningError):
        daemon.status()

    daemon.act(None)
    daemon.start()
    heard.wait(f"{TOPICS}/availability", "online")
    assert heard.latest[f"{TOPICS}/motion"] == "None"


@pytest.mark.slow
def test_a_hung_capture_process_is_replaced(start_daemon):
    daemon = start_daemon(udp=True)
    await_capture(daemon).suspend()
    daemon.act("walking")
    assert daemon.wait(lambda status: status["signal"])["capture"]["restarts"] == 1


@pytest.mark.slow
def test_a_flood_from_thousands_of_senders_is_counted_in_bounded_memory(start_daemon, broker):
    daemon, heard = start_daemon(broker, udp=True), broker.watch()
    await_capture(daemon)
    before, crowd, rng = memory_mb(daemon), noise(5000, 256), np.random.default_rng(0)

    def flood(rounds):
        for _ in range(rounds):
            crowd.sender[:] = rng.integers(0, 2**48, len(crowd))
            list(sent_as_udp([crowd], daemon.port))

    flood(20)
    # Held still, the daemon is over capacity on any machine.
    daemon.process.send_signal(signal.SIGSTOP)
    flood(20)
    daemon.process.send_signal(signal.SIGCONT)
    status = daemon.wait(lambda status: accounted(status) == 200_000, "every packet to be accounted for")
    assert status["health"]["frames_dropped"] > 50_000
    assert memory_mb(daemon) - before < 80, "the flood was 200 MB"
    assert len(daemon.log.splitlines()) < 20

    daemon.act("walking")
    sender = int(clip("walking")[0].sender[0]).to_bytes(6).hex(":")
    daemon.wait(lambda status: status["signal"] and status["health"]["link"]["sender"] == sender)
    heard.wait(f"{TOPICS}/motion", "ON")


@pytest.mark.parametrize("value", [0, 8191 + 8191j], ids=["all zero", "saturated"])
def test_flat_frames_are_no_signal(daemon, value):
    daemon.play([Frames.from_csi(np.arange(600) / 100, np.full((600, 256), value, complex))], speed=50)
    status = daemon.wait(lambda status: status["health"]["skipped"].get("flat", 0) > 500)
    assert (status["signal"], status["decision"]["motion"]) == (False, None)
    json.dumps(status, allow_nan=False)


@pytest.mark.slow
def test_stalled_and_vanished_clients_cost_only_themselves(daemon, tmp_path, request):
    def client(*words, **streams):
        started = spawn(*words, *daemon.options, env={**os.environ, "XDG_CONFIG_HOME": tmp_path}, **streams)
        request.addfinalizer(started.communicate)
        request.addfinalizer(started.kill)
        return started

    terminal = os.openpty()
    for end in terminal:
        request.addfinalizer(partial(os.close, end))
    monitor, dashboard = client("monitor", stdout=terminal[1]), client("dashboard", "--port", 0)
    assert dashboard.stdout.readline().startswith("http")
    recorder, vanishing = (client("record", label, "--to", tmp_path, "--seconds", 999) for label in "ab")
    daemon.act("walking")
    wait_for(lambda: len(list(tmp_path.glob("*/*.pcap"))) == 2, "both to be recording")
    for stalled in (monitor, dashboard, recorder):
        assert stalled.poll() is None
        stalled.send_signal(signal.SIGSTOP)
    vanishing.kill()

    daemon.act(None)
    before = memory_mb(daemon)
    for _ in range(12):
        daemon.play([noise(20_000, 256, rate_hz=1000)], speed=1000)
    status = daemon.wait(lambda status: status["health"]["frames_received"] >= 12 * 20_000)
    assert status["health"]["frames_dropped"] == 0
    assert memory_mb(daemon) - before < 120, "250 MB went past"

    for stalled in (monitor, dashboard, recorder):
        stalled.kill()
    daemon.act("walking")
    daemon.wait(lambda status: status["decision"]["activity"] == "walking")


def test_bad_requests_get_an_answer_and_change_nothing(daemon):
    texts = [
        b"hello",
        b"[]",
        b"[" * 50_000,
        b"{}",
        b'{"type": ["AskStatus"]}',
        b'{"type": "Adjust", "values": {"sensitivity": NaN}}',
        b'{"type": "Adjust", "values": {"sender": 1}}',
        b'{"type": "StartChange", "change": {"action": "record", "labels": ["../x"]}}',
        b'{"type": "StartChange", "change": {"action": "record", "labels": ["x"], "seconds": 1e9}}',
    ]
    status = b'{"type": "AskStatus"}'
    requests = [
        [status],
        [b"cellar", status, b""],
        [b"\xff", status, b""],
        *([b"", text, b""] for text in texts),
    ]
    before = daemon.status()
    with zmq.Context.instance().socket(zmq.REQ) as line:
        line.rcvtimeo = 30_000
        line.connect(address(daemon.client.sockets, CONTROL))
        for request in requests:
            line.send_multipart(request)
            assert line.recv_multipart()[0] == REFUSED, request
    after = daemon.status()
    assert (after["sensing"], after["job"]) == (before["sensing"], None)
    with pytest.raises(CsiSenseError, match="no longer knows"):
        daemon.client.progress(7)


def test_only_the_services_group_may_use_its_files_and_sockets(daemon):
    assert not [
        path for path in (daemon.state_dir, *daemon.state_dir.iterdir()) if path.stat().st_mode & 0o007
    ]


def test_without_a_daemon_status_says_how_to_start_one(tmp_path):
    assert not Client(tmp_path).running()
    assert "systemctl start csi-sensed" in refusal("status", "--state-dir", tmp_path)
    assert not list(tmp_path.iterdir())
