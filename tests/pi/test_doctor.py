import json

import pytest

from csi_sense.capture.channels import Channel
from csi_sense.capture.writer import write_capture
from csi_sense.config.keys import Config, load_config
from csi_sense.doctor.findings import walk
from csi_sense.doctor.hardware import Hardware
from csi_sense.doctor.service import Service
from csi_sense.radio.host import Host
from csi_sense.radio.nexutil import Radio
from csi_sense.simulation import simulate
from pi.air import NEIGHBOUR
from pi.standin import run
from support.processes import wait_for

TRAP = "brcmfmac: brcmf_fw_crashed: Firmware has halted or crashed"
TIMEOUT = "ieee80211 phy0: brcmf_cfg80211_get_tx_power: error (-110)"


def doctor(*arguments):
    done = run("csi-sense", "doctor", "--json", *arguments)
    findings = {finding["step"]: finding for finding in map(json.loads, done.stdout.splitlines())}
    assert done.returncode == any(finding["verdict"] == "BROKEN" for finding in findings.values()), (
        done.stderr
    )
    return findings


def last(steps):
    finding = list(walk(steps))[-1]
    return f"{finding.verdict} {finding.step}: {finding.detail}"


@pytest.fixture
def armed(pi):
    Radio(Host(), "wlan0").arm(Channel.parse("44/80"))
    pi.changes()
    return pi


@pytest.mark.parametrize(
    ("state", "files", "settings", "expected"),
    [
        ({}, {}, {}, "ok channel: 44/80"),
        (
            {"log": []},
            {"/proc/device-tree/model": "Raspberry Pi Zero 2 W"},
            {},
            "BROKEN board: Raspberry Pi Zero",
        ),
        (
            {"log": ["brcmfmac: Firmware: BCM4345/6 version 7.45.265"]},
            {},
            {},
            "BROKEN firmware: Nexmon CSI is",
        ),
        ({"log": [TRAP]}, {}, {}, "BROKEN firmware: the firmware crashed"),
        ({"log": [TRAP, "brcmfmac: Firmware: version 7.45.189 (nexmon.org/csi: 1)"]}, {}, {}, "ok channel"),
        ({}, {}, {"interface": "mon0"}, "BROKEN interface: CSI arrives on wlan0"),
        ({}, {}, {"interface": "wlan1"}, "BROKEN interface: there is no wlan1"),
        ({"blocked": True}, {}, {}, "BROKEN interface: Wi-Fi is switched off"),
        ({"blocked": True, "country": "00"}, {}, {}, "BROKEN interface: no Wi-Fi country"),
        ({"log": [TIMEOUT]}, {}, {}, "ok channel"),
        ({"powered": False}, {}, {}, "BROKEN channel: the radio is not armed"),
        ({"chanspec": 0xD82E}, {}, {}, "note channel: on 44/40, since the firmware refuses 44/80"),
        ({"up": False}, {}, {}, "BROKEN interface: wlan0 is down"),
        ({"faults": ["crashed"]}, {}, {}, "BROKEN channel: the firmware does not answer"),
        ({"faults": ["netlink"]}, {}, {}, "BROKEN channel: this nexutil was built for"),
        ({"collecting": False}, {}, {}, "BROKEN channel: the radio is not armed"),
        ({"chanspec": 0x1006}, {}, {}, "note channel: on 6/20, not the config's 44/80"),
    ],
)
def test_hardware_faults(armed, state, files, settings, expected):
    armed.set(**state)
    for name, content in files.items():
        armed.write(name, content)
    config = Config().with_values({"radio.channel": "44/80", **settings})
    assert last(Hardware(Host(), config).steps()).startswith(expected)
    assert armed.changes() == []


def test_firmware_that_cannot_be_seen_is_not_called_stock(armed):
    (armed.bin / "dmesg").unlink()
    assert Hardware(Host(), Config()).firmware() == "Nexmon CSI is selected"
    (armed.bin / "update-alternatives").unlink()
    assert "says which firmware runs" in last(Hardware(Host(), Config()).steps())


@pytest.mark.slow
def test_from_a_stopped_daemon_to_a_stopped_broker(broker, armed, air, configure, service):
    config = load_config(configure(mqtt__broker=broker.url))
    assert doctor()["daemon"]["verdict"] == "BROKEN"
    client = service()
    wait_for(lambda: client.status().mqtt.connected, "the broker")
    findings = doctor("--seconds", 2)
    steps = "board firmware interface channel daemon packets link packet rate live band model profile mqtt"
    assert " ".join(findings) == steps
    assert (findings["profile"]["verdict"], findings["mqtt"]["verdict"]) == ("note", "ok")

    def diagnosis(start):
        wait_for(lambda: last(Service(Host(), config, 1).steps()).startswith(start), start)

    broker.stop()
    diagnosis("BROKEN mqtt")
    air.senders = {NEIGHBOUR: ("44/80", 50)}
    diagnosis("BROKEN link: 00:11:22:33:44:55 can be heard, but not the pinned sender")
    air.senders = {}
    diagnosis("BROKEN packets: none in 1 s: Nexmon's broadcasts never reach 127.0.0.1")
    armed.write("/proc/sys/net/ipv4/conf/all/rp_filter", "2\n")
    diagnosis("BROKEN packets: none in 1 s: rp_filter")


@pytest.mark.parametrize(
    ("rate_hz", "step", "verdict"),
    [(100, "model", "ok"), (10, "packet rate", "note"), (1, "packet rate", "BROKEN")],
)
def test_a_capture_is_judged_by_its_rate(tmp_path, rate_hz, step, verdict):
    write_capture(tmp_path / "walk.pcap", simulate([("walking", 10)], rate_hz=rate_hz))
    assert doctor(tmp_path / "walk.pcap")[step]["verdict"] == verdict


def test_text_saved_as_a_capture_is_named(tmp_path):
    (tmp_path / "text.pcap").write_text("12:00:00.000000 IP 10.10.10.10.5500 > 255.255.255.255.5500: UDP\n")
    assert doctor(tmp_path / "text.pcap")["file"]["verdict"] == "BROKEN"


def test_real_captures(captures):
    assert "busiest of" in doctor(captures / "pi-20mhz-seven-senders.pcap")["link"]["detail"]
    assert "cut off" in doctor(captures / "pi-cut-off.pcap")["file"]["detail"]
