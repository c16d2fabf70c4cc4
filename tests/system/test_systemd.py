"""The life of an install under real systemd. Only the radio tools are stand-ins; wlan0 is a veth."""

import json
import re
import shutil
import subprocess
import sys
import time
from contextlib import contextmanager

import pytest

from pi.standin import Pi
from support.processes import wait_for
from system import machines

pytestmark = pytest.mark.slow

PASSWORD = "correct horse $battery"
STAND_INS = "CSI_SENSE_ROOT=/run/pi PATH=/run/pi/bin:/usr/local/bin:/usr/sbin:/usr/bin"
HELPERS = "csi-sense-radio csi-sense-radio-watch csi-sense-traffic"
WALK_ON_CUE = 'echo "$line"; case "$line" in *"Walk now"*) touch /run/walking;; esac'
VISIT_DASHBOARD = """
import sys
from urllib.request import Request, urlopen
address, token = sys.argv[1].split("#")
headers = {"X-Csi-Sense-Token": token, "Content-Type": "application/json"}
for path, body in (("", None), ("page/main.js", None), ("api/live", None), ("api/tune", b"{}")):
    print(urlopen(Request(address + path, body, headers)).read())
"""


@pytest.fixture
def pi(tmp_path):
    pi = Pi(tmp_path / "pi")
    pi.build(python="/usr/bin/python3")
    pi.install_nexmon()
    for real in ("systemctl", "journalctl", "id"):
        (pi.bin / real).unlink()
    pi.path("/etc/csi-sense").symlink_to("/etc/csi-sense")
    return pi


@pytest.fixture
def box(tmp_path, pi):
    machines.require("systemd-nspawn", "debootstrap", packages="systemd-container debootstrap")
    root = tmp_path / "root"
    machines.call("cp", "-a", machines.bootstrapped("debian", f"--include={machines.PACKAGES}"), root)
    machines.copy_checkout(root / "home/pi/csi-sense")
    machines.download_wheels(root / "srv/wheels")
    files = {
        "etc/pip.conf": "[global]\nno-index = true\nfind-links = /srv/wheels\n",
        "etc/sudoers.d/pi": "pi ALL=(ALL) NOPASSWD: ALL\n",
        "etc/mosquitto/conf.d/test.conf": "listener 1883 127.0.0.1\npassword_file /etc/mosquitto/passwords\n",
        "etc/mosquitto/passwords": "",
        "etc/systemd/system/csi-sense-radio.service.d/pi.conf": f"[Service]\nEnvironment={STAND_INS}\n",
        "etc/systemd/system/csi-sense-radio-watch.service.d/pi.conf": f"[Service]\nEnvironment={STAND_INS}\n",
    }
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)
    with machines.booted(root, f"--bind={pi.root}:/run/pi") as box:
        box.sh("useradd -s /bin/sh pi && chown -R pi: /home/pi")
        box.sh("ip link add wlan0 type veth peer air0 && ip link set wlan0 up && ip link set air0 up")
        box.sh(f"mosquitto_passwd -b /etc/mosquitto/passwords sensor '{PASSWORD}'")
        box.sh("mosquitto_passwd -b /etc/mosquitto/passwords reader reader && systemctl restart mosquitto")
        yield box
    shutil.rmtree(root)


@pytest.fixture
def act(box, pi):
    command = [*box.enter, "--net", sys.executable, "-m", "system.transmitter", pi.root]
    with subprocess.Popen(command, cwd=machines.CHECKOUT / "tests", stdin=subprocess.PIPE, text=True) as air:
        yield lambda activity: print(activity, file=air.stdin, flush=True)


@contextmanager
def step(name):
    start = time.monotonic()
    yield
    print(f"{time.monotonic() - start:5.1f} s  {name}")


def test_install_set_up_sense_calibrate_recover_upgrade_and_uninstall(box, pi, act):
    def user(script, **options):
        return box.sh(f"runuser -l pi -c 'cd csi-sense && {script}'", **options)

    def status():
        return json.loads(user("csi-sense status --json"))

    def published(topic, payload, room="hall"):
        read = f"mosquitto_sub -h 127.0.0.1 -u reader -P reader -t csi-sense/{room}/{topic} -C 1 -W 2"
        wait_for(lambda: box.attempt(read).stdout.strip() == payload, f"{topic} {payload}", deadline_s=120)

    def unit(name):
        return box.sh(f"systemctl show --value -p {name} csi-sensed")

    with step("a dry run installs nothing"):
        user("make install DRY_RUN=1")
        box.sh("test ! -e /opt/csi-sense -a ! -e /etc/csi-sense")
    with step("make install, and the service starts before any set-up"):
        assert "Installed" in user("sudo make install")
        assert box.sh("find /home/pi ! -user pi") == ""
        box.sh("systemctl start csi-sensed && systemctl is-enabled csi-sensed")
        assert status()["mqtt"]["broker"] is None
    with step("setup, answered at its prompts"):
        answers = ["hall", "127.0.0.1", "sensor", PASSWORD, "127.0.0.1", "", "n", "", "y", "n"]
        said = user(
            f"sudo env {STAND_INS} csi-sense setup --seconds 10 --delay 0", input="\n".join(answers) + "\n"
        )
        print(said)
        assert re.search(r"ok +channel +44/80.*ok +profile +empty.*ok +mqtt", said, re.DOTALL)
    with step("after a reboot of the chip, starting the service arms it; packets in, MQTT out"):
        box.sh("systemctl stop csi-sensed")
        published("availability", "offline")
        pi.boot()
        box.sh("systemctl start csi-sensed")
        published("motion", "OFF")
        assert box.sh(f"systemctl is-active {HELPERS}").split() == ["active"] * 3
        assert box.sh(f"ps -o user:20= -p {unit('MainPID')}") == "csi-sense"
        act("walking")
        published("motion", "ON")
    with step("calibrate as an ordinary user"):
        user("csi-sense calibrate pacing --seconds 15 --delay 0 --yes")
        published("activity", "pacing")
    with step("and use doctor, record, inspect and the dashboard"):
        box.sh("chmod -R a+w /run/pi")  # The stand-ins keep their state there.
        assert re.search(r"skipped +channel.*ok +mqtt", user(f"env {STAND_INS} csi-sense doctor"), re.DOTALL)
        user("csi-sense record pacing --seconds 5 && csi-sense inspect --plot recordings/pacing/*.pcap")
        link = user("csi-sense history --nobody 1m >&2 && csi-sense dashboard --new-token")
        assert link.startswith("http://127.0.0.1:8550/#")
        assert '"pacing"' in box.sh(f"python3 - '{link}'", input=VISIT_DASHBOARD)
    with step("the walk test, and a report"):
        assert "hall saw the walk" in user("csi-sense room walk --seconds 8 --delay 0")
        box.sh(f"env {STAND_INS} csi-sense doctor --report /root/report.zip")
        report = box.sh("python3 -m zipfile -e /root/report.zip /root/report && cat /root/report/report.txt")
        assert ("Sensing as 'hall'" in report, "3c:a6:2f" in report) == (True, False)
    with step("a board on a serial port becomes a second room, and goes again"):
        board = "/opt/csi-sense/current/bin/python /home/pi/csi-sense/tests/system/board.py"
        box.sh(f"systemd-run --unit=board {board}")
        wait_for(lambda: box.attempt("test -e /dev/board").returncode == 0, "the board")
        add = "csi-sense room add attic --serial /dev/board --seconds 8 --delay 0 --yes"
        print(box.sh(f"{add} 2>&1 | while read -r line; do {WALK_ON_CUE}; done"))
        published("motion", "ON", room="attic")
        published("activity", "pacing")
        box.sh("csi-sense room remove attic && systemctl stop board")
        published("motion", "", room="attic")
    with step("the password is in no log, process list or world-readable file"):
        assert PASSWORD not in box.sh("journalctl --no-pager; ps axeww")
        found = box.sh(f"grep -rlsF -D skip '{PASSWORD}' /etc /var /opt /tmp /run/csi-sense || true")
        assert found == "/etc/csi-sense/mqtt-password"
        assert box.sh(f"stat -c %a:%U {found}") == "600:csi-sense"
    with step("the watch unit reloads a stalled chip"):
        pi.set(faults=["stalled"])
        published("signal", "offline")
        wait_for(lambda: not pi.state["faults"], "a reload", deadline_s=240)
        published("signal", "online")
    with step("and raises an interface that went down"):
        box.sh("ip link set wlan0 down")
        pi.set(up=False)
        published("signal", "offline")
        wait_for(lambda: pi.state["up"], "arming", deadline_s=240)
        box.sh("ip link set wlan0 up")  # The stand-in's `ip` cannot.
        published("signal", "online")
    with step("the watchdog restarts a frozen daemon"):
        box.sh(f"kill -STOP {unit('MainPID')}")
        wait_for(
            lambda: unit("NRestarts") == "1" and unit("SubState") == "running", "a restart", deadline_s=180
        )
        assert "Watchdog timeout" in box.sh("journalctl -u csi-sensed")
        published("activity", "pacing")
    with step("systemd-analyze"):
        box.sh(
            "systemd-analyze verify --recursive-errors=no /usr/local/lib/systemd/system/csi-sense*.service"
        )
        print(box.sh("systemd-analyze security --threshold=20 csi-sensed").splitlines()[-1])

    kept = "sha256sum /etc/csi-sense/config.yaml /etc/csi-sense/mqtt-password /var/lib/csi-sense/identity"
    before = box.sh(kept)
    with step("a failed upgrade leaves the old release running"):
        pid = unit("MainPID")
        assert box.attempt(
            "PIP_CONFIG_FILE=/dev/null PIP_NO_INDEX=1 make -C /home/pi/csi-sense install"
        ).returncode
        assert (unit("MainPID"), box.sh("ls -d /opt/csi-sense/env-* | wc -l")) == (pid, "1")
    with step("an upgrade keeps config and profile"):
        user('sed -i "s/^version = .*/version = \\"99.0\\"/" pyproject.toml')
        assert "Upgraded" in user("sudo make install")
        assert (status()["version"], box.sh(kept)) == ("99.0", before)
        published("activity", "pacing")
    with step("so does uninstalling; purging does not"):
        user("sudo make uninstall")
        assert box.sh(kept) == before
        assert box.sh("find /opt /usr/local -name '*csi-sense*'; pgrep -u csi-sense || true") == ""
        box.sh("test -s /var/lib/csi-sense/profile.zip")
        user("sudo make purge")
        box.sh("test ! -e /etc/csi-sense -a ! -e /var/lib/csi-sense && ! getent passwd csi-sense")
    journal = box.sh("journalctl -u 'csi-sense*'")
    print(journal)
    assert "Traceback" not in journal
