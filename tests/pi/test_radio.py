import json
from pathlib import Path

import pytest

from csi_sense.capture.channels import Channel
from csi_sense.config.keys import Config
from csi_sense.errors import CsiSenseError
from csi_sense.radio.host import Host
from csi_sense.radio.listening import from_source
from csi_sense.radio.nexutil import Radio
from csi_sense.radio.scan import scan
from csi_sense.radio.watch import CHECK_EVERY_S, Watch
from pi.air import NEIGHBOUR, ROUTER
from pi.standin import link, run
from support import namespaces

HOME = Channel.parse("44/80")
PINNED = Config().with_values({"sensing.sender": "3c:a6:2f:01:02:03"})


@pytest.fixture
def radio(stock_pi):
    return Radio(Host(), "wlan0")


def test_arm_sends_the_block_and_status_reads_it_back(pi, configure):
    configure(sensing__sender=None)
    assert run("csi-sense", "radio", "arm", "36").stdout == "Collecting CSI on 36/80.\n"
    assert pi.changes() == [
        "rfkill unblock wifi",
        "ip link set wlan0 up",
        "iw dev wlan0 set power_save off",
        "nexutil -Iwlan0 -s86 -i -v0",
        "nexutil -Iwlan0 -s500 -b -l34 -vKuABEQAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA==",
        "nexutil -Iwlan0 -m1",
    ]
    status = run("csi-sense", "radio", "status").stdout
    assert status.split() == ["channel", "36/80", "collecting", "on", "monitor", "on"]


def test_dry_run_and_an_unconfigured_boot_change_nothing(pi, configure):
    assert "would: modprobe brcmfmac" in run("csi-sense", "radio", "reload", "--dry-run").stderr
    configure(radio__channel=None)
    assert run("csi-sense", "radio", "arm", "--if-configured").returncode == 0
    assert run("csi-sense", "radio", "watch", "--if-configured").returncode == 0
    assert pi.changes() == []


@pytest.mark.parametrize(
    ("fault", "fix"),
    [
        ("crashed", "does not answer.*radio reload"),
        ("crashed, old nexutil", "does not answer.*radio reload"),
        ("steered", "stays on 1/20 instead of 44/80"),
        ("not collecting", "did not start collecting"),
        ("no monitor", "did not enter monitor mode"),
        ("netlink", "built for Nexmon's own driver"),
    ],
)
def test_failures_behind_exit_status_zero_are_noticed(pi, radio, fault, fix):
    pi.set(faults=fault.split(", "))
    with pytest.raises(CsiSenseError, match=fix):
        radio.arm(HOME)


def test_a_radio_that_is_powered_down_is_only_not_collecting(pi, configure):
    assert "collecting  off" in run("csi-sense", "radio", "status").stdout


def test_a_channel_that_is_refused_at_80_mhz_is_heard_at_40(pi, air, configure):
    pi.set(refused_centres=[58])
    air.senders = {ROUTER: ("64/80", 50)}
    assert "64/40" in run("csi-sense", "radio", "scan", "64", "--seconds", 1).stdout
    assert "on 64/40" in run("csi-sense", "radio", "arm", "64").stdout


def test_a_scan_finds_40_mhz_at_2_ghz_and_keeps_narrow_senders_narrow(pi, air, configure):
    air.senders = {ROUTER: ("6/40u", 50), NEIGHBOUR: ("6/20", 20)}
    done = run("csi-sense", "radio", "scan", "6", "--seconds", 1, "--json")
    assert {json.loads(line)["channel"] for line in done.stdout.splitlines()} == {"6/40u", "6/20"}


def test_a_busy_neighbour_does_not_mask_the_router_and_a_scan_still_hears_it(pi, air, configure):
    air.senders = {ROUTER: ("44/80", 50), NEIGHBOUR: ("44/80", 10)}
    assert "00:11:22:33:44:55" in run("csi-sense", "radio", "scan", "44", "--seconds", 1).stdout
    air.stop()
    air.senders[NEIGHBOUR] = ("44/80", 1600)
    for command in (None, "arm", "reload"):
        assert command is None or run("csi-sense", "radio", command).returncode == 0
        assert (air.listen(1)[0].sender == ROUTER).sum() >= 49
    run("csi-sense", "radio", "arm", "--every-sender")
    assert NEIGHBOUR in air.listen(1)[0].sender


def test_the_block_that_stands_for_a_missing_country_stays(pi, radio):
    pi.set(country="00")
    with pytest.raises(CsiSenseError, match="no Wi-Fi country"):
        radio.arm(HOME)
    assert (pi.state["blocked"], pi.changes()) == (True, [])
    assert "radio wifi on" not in run("csi-sense-firmware", "restore", "--dry-run").stderr
    pi.write("/boot/firmware/cmdline.txt", "rootwait cfg80211.ieee80211_regdom=GB\n")
    assert radio.arm(HOME) == HOME


def test_stock_firmware_is_left_alone(stock_pi, radio):
    for action in (lambda: radio.arm(HOME), radio.reload):
        with pytest.raises(CsiSenseError, match="stock firmware"):
            action()
    assert stock_pi.changes() == []


def test_the_only_network_link_is_left_alone(pi, radio):
    pi.set(address=[link("wlan0", "192.168.1.21")])
    with pytest.raises(CsiSenseError, match="only network link"):
        radio.arm(HOME)
    assert pi.changes() == []


@pytest.mark.parametrize(
    ("faults", "last"), [([], "ip link set mon0 up"), (["stock driver"], "nexutil -Iwlan0 -m1")]
)
def test_old_kernels_get_a_monitor_interface(pi, radio, faults, last):
    pi.write("/proc/sys/kernel/osrelease", "5.10.92-v7l+")
    pi.set(faults=faults)
    for _ in range(2):
        radio.arm(HOME)
        assert pi.changes()[-1] == last


def test_scan_lists_senders_busiest_first_and_goes_home(pi, configure):
    pi.set(refused_centres=[155])
    done = run("csi-sense", "radio", "scan", "6", "149", "44", "36", "--seconds", "1.5", "--json")
    rows = [json.loads(line) for line in done.stdout.splitlines()]
    assert [(row["sender"], row["channel"]) for row in rows] == [
        ("3c:a6:2f:01:02:03", "44/80"),
        ("00:11:22:33:44:55", "6/20"),
    ]
    assert pi.state["chanspec"] == HOME.chanspec


def test_scan_of_a_steered_radio_says_so(pi, air, radio):
    pi.set(faults=["steered"])
    radio.wake()
    with pytest.raises(CsiSenseError, match="something else steers it"):
        scan(radio, air.listen, map(Channel.parse, ("1", "6", "44")))


@pytest.fixture
def watch(pi, air, radio, monkeypatch):
    monkeypatch.setattr("csi_sense.radio.watch.EVERY_TUNING", list(map(Channel.parse, ("6", "44", "157"))))
    radio.arm(HOME)
    pi.changes()
    return Watch(radio, air.listen, HOME, PINNED, print)


def reloads(pi):
    return pi.changes().count("modprobe brcmfmac")


def test_watch_leaves_a_working_radio_alone(pi, watch):
    assert (watch.check(), pi.changes()) == (CHECK_EVERY_S, [])


def test_watch_arms_again_before_anything_else(pi, watch):
    pi.set(collecting=False)
    assert watch.check() == CHECK_EVERY_S
    assert sum("-s500" in change or "modprobe" in change for change in pi.changes()) == 1


def test_watch_follows_the_router_past_a_neighbour_on_its_old_channel(pi, air, watch):
    air.senders = {ROUTER: ("157/80", 10), NEIGHBOUR: ("44/80", 100)}
    assert watch.check() == CHECK_EVERY_S
    assert (str(watch.channel), pi.state["chanspec"], reloads(pi)) == ("157/80", 0xE29B, 0)
    assert pi.state["filter"] == [ROUTER]


def test_watch_follows_the_router_to_a_channel_that_is_refused_at_80_mhz(pi, air, watch):
    pi.set(refused_centres=[155])
    air.senders = {ROUTER: ("157/80", 10)}
    assert (watch.check(), str(watch.channel), reloads(pi)) == (CHECK_EVERY_S, "157/40", 0)


@pytest.mark.parametrize("fault", ["stalled", "crashed"])
def test_watch_reloads_a_dead_firmware(pi, air, watch, fault):
    pi.set(faults=[fault])
    assert (watch.check(), reloads(pi)) == (CHECK_EVERY_S, 1)
    assert air.listen(1)


@namespaces.in_own_namespaces
def test_an_interface_that_is_down_or_gone_is_silence_and_no_error():
    listen = from_source(Config())
    assert listen(1) == []
    namespaces.run("ip", "link", "add", "wlan0", "type", "veth")
    assert listen(1) == []


@pytest.mark.slow
def test_watch_backs_off_without_reloading_while_only_the_router_is_gone(pi, air, watch):
    router = air.senders.pop(ROUTER)
    assert [watch.check() for _ in range(2)] == [20, 40]
    watch.pause_s = 640
    assert watch.check() == 900
    assert (reloads(pi), pi.state["chanspec"]) == (0, HOME.chanspec)
    air.senders[ROUTER] = router
    assert watch.check() == CHECK_EVERY_S


@namespaces.in_own_namespaces
def test_watch_does_not_reload_for_a_router_that_is_silent_while_its_target_is_off(request):
    pi, air, watch = map(request.getfixturevalue, ("pi", "air", "watch"))
    air.senders = {ROUTER: ("6/20", 0)}
    watch.channel, watch.config = Channel.parse("6"), PINNED.with_values({"traffic.target": "127.0.0.1"})
    for is_off in (1, 0):
        Path("/proc/sys/net/ipv4/icmp_echo_ignore_all").write_text(str(is_off))
        assert watch.check() > CHECK_EVERY_S
        assert reloads(pi) == (not is_off)
