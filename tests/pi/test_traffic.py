import pytest

from csi_sense.errors import CsiSenseError
from csi_sense.radio import traffic
from csi_sense.radio.traffic import Echoes
from pi.standin import run


def test_pings_are_answered_and_never_exceed_the_rate(may_ping):
    echoes = traffic.ping("127.0.0.1", 50, 1)
    assert 1 <= len(echoes.round_trips_s) <= echoes.sent <= 51


def test_check_sees_usable_frames_rise(may_ping, configure):
    run("csi-sense", "radio", "arm")
    done = run("csi-sense", "traffic", "127.0.0.1", "--check")
    assert done.stdout.startswith("Pinging 127.0.0.1 raises usable frames from"), done.stderr


def test_a_target_that_puts_nothing_on_the_air_is_called_wired(may_ping, air):
    air.pi.set(collecting=True, monitor=True, chanspec=0xE22A)
    with pytest.raises(CsiSenseError, match=r"only from 50 to 50 a second.*wired"):
        traffic.check("127.0.0.1", 100, air.listen, None, seconds=1)


@pytest.mark.parametrize(
    ("echoes", "cause"),
    [
        (Echoes(100), "does not answer"),
        (Echoes(100, [0.003] * 20), "asleep"),
        (Echoes(100, [0.002, *[0.15] * 99]), "asleep"),
        (Echoes(100, [0.0003] * 100), "wired"),
        (Echoes(100, [0.003] * 98), "other band"),
    ],
)
def test_likely_cause(echoes, cause):
    assert cause in traffic.likely_cause(echoes)


@pytest.mark.parametrize(
    ("address", "why"),
    [
        ("192.168.1.1", "by cable"),
        *((far, "own network") for far in ("1.2.3.4", "224.0.0.1", "255.255.255.255")),
    ],
)
def test_addresses_that_cannot_be_a_target(address, why):
    with pytest.raises(CsiSenseError, match=why):
        traffic.check_address(address, router="192.168.1.1")


def test_the_service_ends_quietly_without_a_target(configure):
    done = run("csi-sense", "traffic", "--service")
    assert (done.returncode, done.stderr) == (0, "")
