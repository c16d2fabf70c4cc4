import zipfile

import pytest

from csi_sense.capture.channels import Channel
from csi_sense.capture.files import read_csi
from csi_sense.capture.tally import Tally
from csi_sense.config.keys import Config
from csi_sense.demo.stage import free_port
from csi_sense.doctor.privacy import Scrubber
from csi_sense.names import format_address
from csi_sense.radio.parameters import encode
from pi.air import ROUTER
from pi.standin import run

PRIVATE = {
    "hunter2 x": "refused with hunter2 x",
    "Tok-en_123": "http://attic.example:8550/#Tok-en_123",
    "attic.example": "http://attic.example:8550/",
    "old-nas.lan": "the broker old-nas.lan:1883 cannot be reached",
    "tv.fritz.box": "cannot find an IPv4 address for tv.fritz.box",
    "192.168.7.9": "192.168.7.9 has stopped answering at 192.168.7.9.",
    "fd00::1:2": "the broker [fd00::1:2]:1883",
    "34:85:18:AA:BB:CC": "/dev/serial/by-id/usb-Espressif_USB_JTAG_34:85:18:AA:BB:CC-if00",
    "maria": "/home/maria/ca.pem, mqtt://maria:pw@nas",
    "marias-speaker": "csi-sense: cannot find an IPv4 address for marias-speaker",
    "348518AABBCC": "/dev/serial/by-id/usb-Espressif_USB_JTAG_348518AABBCC-if00",
    "opensesame": "csi-sense: mqtt.password_file: /etc/csi-sense/opensesame: No such file or directory",
}
MISTYPED = {
    "3c:a6:2f:01:02": "sensing: {sender: '3c:a6:2f:01:02'}",
    "3ca6.2f01.0203": "rooms: {hall: {links: 3ca6.2f01.0203}}",
    "example.org": "mqtt: {broker: 'nas.example.org:port'}",
    "letmein": "mqtt: {password=letmein}",
}


def test_a_report_of_a_broken_sensor_has_everything_and_nothing_private(pi, configure, service, tmp_path):
    password = pi.write("/etc/csi-sense/mqtt-password", "hunter2 x\n")
    login = {"mqtt__username": "maria", "mqtt__password_file": password, "sensing__sender": "3CA62F010203"}
    config = configure(mqtt__broker=f"127.0.0.1:{free_port()}", **login)
    config.write_text(config.read_text() + "# The Wi-Fi's password is swordfish.\n")
    pi.set(journal=list(PRIVATE.values()))
    run("csi-sense", "radio", "arm")
    service()
    done = run("csi-sense", "doctor", "--seconds", 1, "--report", tmp_path / "report.zip")
    assert (done.returncode, "report.txt" in done.stderr) == (1, True), done.stderr

    with zipfile.ZipFile(tmp_path / "report.zip") as archive:
        archive.extractall(tmp_path)
    text, capture = (tmp_path / "report.txt").read_text(), tmp_path / "capture.pcap"
    for fact in ("BROKEN", "numpy: ", "Pi 4 Model B", "7.45.189", "chanspec: 0xe22a", "44/80", "ms a window"):
        assert fact in text
    for private in (*PRIVATE, "swordfish", "3CA62F010203", format_address(ROUTER)):
        assert private.lower() not in text.lower()
    assert ROUTER.to_bytes(6) not in capture.read_bytes()
    (alias,) = {int(sender) for frames in read_csi(capture, Tally()) for sender in frames.sender}
    assert f"sensing.sender: {format_address(alias)}" in text


def test_mistakes_and_failed_commands_give_nothing_away(pi, configure, tmp_path):
    journal = []
    for text in MISTYPED.values():
        (wrong := tmp_path / "config.yaml").write_text(text)
        journal.append(run("csi-sensed", "--config", wrong).stderr)
    configure(mqtt__password_file="correct horse")
    pi.write("/bin/nexutil", '#!/bin/sh\n[ "$2" != -s500 ]')
    journal.append(run("csi-sense", "radio", "arm").stderr)
    private = [*MISTYPED, encode(Channel.parse("44/80"), [ROUTER])]
    assert all(each in line for each, line in zip(private, journal, strict=True))
    pi.set(journal=journal)

    run("csi-sense", "doctor", "--report", tmp_path / "report.zip")
    text = zipfile.Path(tmp_path / "report.zip", "report.txt").read_text()
    assert [each for each in (*private, "horse") if each in text] == []
    assert all(cause in text for cause in ("is not a hardware address", "-s500", "mqtt.password_file"))


@pytest.mark.slow
def test_a_report_needs_neither_daemon_nor_radio_and_spares_other_files(stock_pi, tmp_path):
    (config := tmp_path / "config.yaml").write_text("interface: none0\n")
    zipfile.ZipFile(backup := tmp_path / "backup.zip", "w").close()
    for precious in (config, backup):
        assert "no earlier report" in run("csi-sense", "doctor", "--report", precious).stderr
    run("csi-sense", "doctor", "--config", config, "--report", tmp_path / "report.zip")
    assert (
        "Not available: the daemon is not running"
        in zipfile.Path(tmp_path / "report.zip", "report.txt").read_text()
    )


@pytest.mark.parametrize(
    "text", ["12:30:59", "7.45.189", "127.0.0.1:5500", "0.0.0.0", "6.12.34+rpt", "a :: b"]
)
def test_what_is_no_address_stays(text):
    assert Scrubber(Config()).scrub(text) == text
