import socket
import time
from dataclasses import replace
from threading import Event

import pytest

from csi_sense.errors import CsiSenseError
from csi_sense.radio import pings, traffic
from csi_sense.radio.pings import Echoes, Pings
from pi.standin import run
from support import namespaces


def test_pings_are_answered_and_never_exceed_the_rate(may_ping):
    echoes = pings.ping("127.0.0.1", 50, 1, Event())
    assert 1 <= len(echoes.round_trips_s) <= echoes.sent <= 51


def test_check_sees_usable_frames_rise(may_ping, configure):
    run("csi-sense", "radio", "arm")
    done = run("csi-sense", "traffic", "127.0.0.1", "--check")
    assert done.stdout.startswith("Pinging 127.0.0.1 raises usable frames from"), done.stderr


def test_a_target_that_puts_nothing_on_the_air_is_called_wired(may_ping, air):
    air.pi.set(collecting=True, monitor=True, chanspec=0xE22A)

    def while_pings_are_answered(seconds):
        time.sleep(seconds)
        return air.listen(seconds)

    with pytest.raises(CsiSenseError, match=r"only from 50 to 50 a second.*wired"):
        traffic.check(Pings("127.0.0.1", 100), while_pings_are_answered, None, seconds=1)


@pytest.mark.parametrize(
    ("echoes", "cause"),
    [
        (Echoes(100), "does not answer"),
        (Echoes(100, [0.003] * 20), "asleep"),
        (Echoes(100, [0.002, *[0.15] * 99]), "asleep"),
        (Echoes(100, [0.0003] * 100), "wired"),
        (Echoes(100, [0.003] * 98), "cannot decode"),
    ],
)
def test_likely_cause(echoes, cause):
    assert cause in pings.likely_cause(echoes)


@pytest.mark.parametrize(
    ("address", "why"),
    [
        ("192.168.1.1", "by cable"),
        *((far, "own network") for far in ("1.2.3.4", "224.0.0.1", "255.255.255.255")),
    ],
)
def test_addresses_that_cannot_be_a_target(address, why):
    with pytest.raises(CsiSenseError, match=why):
        pings.check_address(address, router="192.168.1.1")


def test_the_service_ends_quietly_without_a_target(configure):
    done = run("csi-sense", "traffic", "--service")
    assert (done.returncode, done.stderr) == (0, "")


def test_traffic_that_the_router_holds_back_until_its_beacons_does_not_pass(may_ping, air):
    air.pi.set(collecting=True, monitor=True, chanspec=0xE22A)
    (frames,) = air.listen(3)
    heard = iter(
        [frames[::15], replace(frames, time=frames.time // 0.1024 * 0.1024 + frames.time % 0.1024 / 100)]
    )
    with pytest.raises(CsiSenseError, match="in bunches"):
        traffic.check(Pings("127.0.0.1", 100), lambda seconds: [next(heard)], None)


@namespaces.in_own_namespaces
def test_broadcasts_stay_on_the_subnet_and_work_where_pings_do_not(request):
    pi, air, wire = map(request.getfixturevalue, ("pi", "air", "cable"))
    request.getfixturevalue("configure")
    air.carries_pings = False
    run("csi-sense", "radio", "arm")
    done = run("csi-sense", "traffic", "broadcast", "--check")
    assert done.stdout.startswith("Broadcasting to 192.168.1.0/24 raises usable frames"), done.stderr
    assert 50 < len(wire) <= 100 * (traffic.CHECK_S + 1)
    assert {(packet[:6], socket.inet_ntoa(packet[30:34])) for packet in wire} == {
        (b"\xff" * 6, "192.168.1.255")
    }
    assert "200 at most" in run("csi-sense", "traffic", "broadcast", "--rate", 1000, "--check").stderr
    pi.set(route=[])
    assert "router's own" in run("csi-sense", "traffic", "broadcast", "--check").stderr
