import os
import subprocess
import sys
from pathlib import Path

import pytest

from pi.standin import STOCK_FILE, Pi, link, run

UNMANAGED = "/etc/NetworkManager/conf.d/csi-sense.conf"
ONLY_WIFI = [link("eth0"), link("wlan0", "192.168.1.21")]
BOTH_LINKS = [link("eth0", "192.168.1.20"), link("wlan0", "192.168.1.21")]


def firmware(*arguments):
    return run("csi-sense-firmware", *arguments)


@pytest.fixture
def build(tmp_path):
    (tmp_path / "built.bin").write_bytes(Pi.NEXMON_BUILD)
    return tmp_path / "built.bin"


def test_activate_then_restore_and_each_again(stock_pi, build):
    assert "Nexmon CSI is active" in firmware("activate", build).stdout
    assert (stock_pi.state["nexmon"], stock_pi.state["managed"]) == (True, False)
    assert "interface-name:wlan0" in stock_pi.path(UNMANAGED).read_text()
    assert stock_pi.path(STOCK_FILE).read_bytes() == b"7.45.265"
    assert stock_pi.changes()[-3:] == [
        "modprobe -r brcmfmac_wcc",
        "modprobe -r brcmfmac",
        "modprobe brcmfmac",
    ]

    for step, nexmon in (("activate", True), ("restore", False)):
        assert firmware(step).returncode == 0
        assert (stock_pi.state["nexmon"], stock_pi.state["managed"]) == (nexmon, not nexmon)
        files, _ = stock_pi.files(), stock_pi.changes()
        assert firmware(step).returncode == 0
        assert stock_pi.files() == files
        assert all(change.startswith("nmcli") for change in stock_pi.changes())
    assert not stock_pi.path(UNMANAGED).exists()


def test_restore_waits_until_network_manager_has_learnt_of_the_interface(pi):
    pi.set(managed=False, manager_lag_s=3)
    assert "Stock Wi-Fi is back" in firmware("restore").stdout
    assert pi.state["managed"]


def test_release_does_not_need_network_manager_to_know_the_interface(pi):
    pi.set(manager_lag_s=600)
    pi.boot()
    assert firmware("release").returncode == 0


@pytest.mark.parametrize(
    ("model", "chip", "said"),
    [
        ("Raspberry Pi 5 Model B Rev 1.0", "BCM4345/6", "Board: Raspberry Pi 5 Model B Rev 1.0\n"),
        ("Raspberry Pi 3 Model A Plus Rev 1.0", "BCM4345/6", "untried"),
        ("Raspberry Pi 500 Rev 1.0", "BCM4345/6", "untried"),
        ("Raspberry Pi Compute Module 5 Rev 1.0", "unlogged", "untried"),
        ("Raspberry Pi Compute Module 4 Rev 1.1", "BCM4345/9", "has a BCM4345/9"),
        ("Raspberry Pi Zero 2 W Rev 1.0", "BCM43430/1", "3B+, 4B or 5"),
    ],
)
def test_a_board_is_judged_by_its_chip(stock_pi, model, chip, said):
    stock_pi.become(model, chip)
    done = firmware("check")
    assert (said in done.stdout + done.stderr, done.returncode) == (
        True,
        chip not in ("BCM4345/6", "unlogged"),
    )


def test_a_32_bit_system_under_a_64_bit_kernel_is_refused_before_the_build(stock_pi):
    stock_pi.set(userland="armhf")
    assert "64-bit Raspberry Pi OS" in firmware("check").stderr


def test_restore_when_nexmon_has_the_highest_priority(pi):
    assert "Stock Wi-Fi is back" in firmware("restore").stdout
    assert not pi.state["nexmon"]


@pytest.mark.parametrize("step", ["activate", "release", "restore"])
def test_dry_run_names_changes_and_makes_none(pi, step):
    files = pi.files()
    done = firmware(step, "--dry-run")
    assert (done.returncode, done.stdout) == (0, "")
    assert "would: nmcli device set wlan0 managed" in done.stderr
    assert (pi.files(), pi.changes()) == (files, [])


@pytest.mark.parametrize(
    ("state", "files", "cause"),
    [
        ({"address": ONLY_WIFI}, {}, "only network link"),
        ({"address": [*ONLY_WIFI, link("tailscale0", "100.64.0.2")]}, {}, "only network link"),
        ({"address": BOTH_LINKS, "logins": ["192.168.1.21"]}, {}, "connect to 192.168.1.20"),
        ({"address": BOTH_LINKS, "logins": ["[::ffff:192.168.1.21]"]}, {}, "connect to 192.168.1.20"),
        ({"log": []}, {"/proc/device-tree/model": "Raspberry Pi 3 Model B Rev 1.2"}, "3B+, 4B or 5"),
        ({}, {"/etc/os-release": 'PRETTY_NAME="Ubuntu 24.04"\nID=ubuntu'}, "use Raspberry Pi OS"),
    ],
)
def test_activate_refuses_before_changing_anything(stock_pi, build, state, files, cause):
    stock_pi.set(**state)
    for name, content in files.items():
        stock_pi.write(name, content)
    before = stock_pi.files()
    done = firmware("activate", build)
    assert (done.returncode, done.stderr.count("\n")) == (1, 1)
    assert cause in done.stderr
    assert (stock_pi.files(), stock_pi.changes()) == (before, [])


def test_a_mistyped_interface_does_not_get_past_the_refusal(stock_pi, build):
    stock_pi.set(address=ONLY_WIFI)
    assert "this Pi has wlan0" in firmware("activate", build, "--interface", "wlan1").stderr
    assert stock_pi.changes() == []


def test_wifi_may_go_while_ethernet_carries_the_login(stock_pi):
    stock_pi.set(address=BOTH_LINKS, logins=["192.168.1.20"])
    assert firmware("release").returncode == 0
    assert not stock_pi.state["managed"]


def test_a_file_that_is_no_nexmon_build_is_refused(stock_pi):
    assert "not a Nexmon CSI build" in firmware("activate", stock_pi.path(STOCK_FILE)).stderr
    assert "no firmware at" in firmware("activate").stderr
    assert stock_pi.changes() == []


def test_a_build_that_does_not_load_names_the_way_back(stock_pi, build):
    stock_pi.set(faults=["will not load"])
    done = firmware("activate", build)
    assert done.returncode == 1
    assert "csi-sense-firmware restore" in done.stderr


def test_check_runs_from_a_checkout_with_nothing_installed(stock_pi):
    done = subprocess.run(
        [sys.executable, "-S", "-m", "firmware_setup", "check"],
        cwd=Path(__file__).parents[2],
        env=os.environ | {"PYTHONPATH": "daemon"},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    assert "Raspberry Pi 4 Model B" in done.stdout
    assert "Firmware: 7.45.265" in done.stdout
