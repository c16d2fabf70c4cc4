"""The installer's quick parts. `make check-systemd` runs all of it, for real, in a container."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

CHECKOUT = Path(__file__).parents[2]
ANALYZE = shutil.which("systemd-analyze")
KEPT = ("/etc/csi-sense/config.yaml", "/var/lib/csi-sense/profile.zip")
PROGRAM = ("/opt/csi-sense/env-1/bin/csi-sense", "/usr/local/lib/systemd/system/csi-sensed.service")


def installer(*arguments):
    command = [sys.executable, "-S", "systemd/install.py", *arguments]
    return subprocess.run(
        command, cwd=CHECKOUT, env=os.environ | {"PYTHONPATH": "daemon"}, capture_output=True, text=True
    )


def test_dry_run_names_every_unit_and_changes_nothing(pi):
    assert "does not run systemd" in installer("install", "--dry-run").stderr
    pi.path("/run/systemd/system").mkdir(parents=True)
    before = pi.files()
    done = installer("install", "--dry-run")
    assert done.stderr.count("would: write /usr/local/lib/systemd/system/") == 5
    assert (done.returncode, pi.files(), pi.changes()) == (0, before, [])


def test_an_upgrade_starts_a_unit_that_is_new_and_enables_no_other(pi):
    pi.path("/run/systemd/system").mkdir(parents=True)
    for name in ("/opt/csi-sense/current", PROGRAM[1]):
        pi.write(name, "")
    pi.set(active=["csi-sensed.service"])
    enabled = [line for line in installer("install", "--dry-run").stderr.splitlines() if " enable " in line]
    assert enabled == ["  would: systemctl enable --now csi-sense-dashboard.service"]


def test_a_32_bit_system_is_refused_or_gets_openblas_and_the_model_is_tried_before_the_switch(pi):
    pi.path("/run/systemd/system").mkdir(parents=True)
    pi.set(userland="armhf")
    assert "64-bit Raspberry Pi OS" in installer("install", "--dry-run").stderr
    pi.set(machine="armv7l")
    said = installer("install", "--dry-run").stderr
    if sys.version_info[:2] == (3, 11):
        assert said.index("libopenblas") < said.index("csi_sense.doctor.timing") < said.index("would: link")
    else:
        assert "64-bit Raspberry Pi OS" in said


def test_uninstall_keeps_config_and_profile_and_purge_does_not(pi):
    files = [pi.write(name, "") for name in (*KEPT, *PROGRAM)]
    assert "make restore-wifi" in installer("uninstall").stdout
    assert [file.exists() for file in files] == [True, True, False, False]
    assert installer("purge").returncode == 0
    assert not any(file.exists() for file in files)


@pytest.mark.skipif(not ANALYZE, reason="systemd-analyze is not installed")
def test_the_daemons_unit_is_rated_two_or_lower():
    unit = CHECKOUT / "systemd/csi-sensed.service"
    done = subprocess.run(
        [ANALYZE, "security", "--offline=true", "--threshold=20", unit], capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout
