"""What `make install`, `make uninstall` and `make purge` do. Runs on the standard library alone."""

import argparse
import importlib.util
import os
import shutil
import sys
import tempfile
import time
from pathlib import Path

from csi_sense.errors import CsiSenseError
from csi_sense.radio import board, driver
from csi_sense.radio.host import Host

CHECKOUT = Path(__file__).resolve().parent.parent
SOURCES = ("daemon", "training", "firmware_setup", "models", "pyproject.toml", "README.md", "LICENSE")
EXAMPLE_CONFIG = CHECKOUT / "daemon/csi_sense/config/config.example.yaml"
UNITS = sorted((CHECKOUT / "systemd").glob("*.service"))
COMMANDS = ("csi-sense", "csi-sensed", "csi-sense-firmware")
DAEMON = "csi-sensed.service"
DASHBOARD = "csi-sense-dashboard.service"
USER = "csi-sense"

PREFIX = Path("/opt/csi-sense")
CURRENT = PREFIX / "current"
BIN_DIR = Path("/usr/local/bin")
UNIT_DIR = Path("/usr/local/lib/systemd/system")
CONFIG_DIR = Path("/etc/csi-sense")
STATE_DIR = Path("/var/lib/csi-sense")
DOWNLOAD_TIMEOUT_S = 3600.0


def install(host: Host) -> str:
    if not host.path("/run/systemd/system").is_dir():
        raise CsiSenseError(
            "this machine does not run systemd: use `pip install .` and `csi-sense run` instead"
        )
    board.check_userland(host)
    upgrading = host.path(CURRENT).exists()
    new_units = [name for name in (DAEMON, DASHBOARD) if not host.path(UNIT_DIR / name).exists()]
    _install_packages(host)
    environment = _build_environment(host)

    if not host.ask("getent", "passwd", USER):
        host.run("useradd", "--system", "--user-group", "-d", str(STATE_DIR), "-s", "/usr/sbin/nologin", USER)
    person = os.environ.get("SUDO_USER", "root")
    joins = person != "root" and USER not in host.ask("id", "-nG", person).split()
    if joins:
        host.run("usermod", "--append", "--groups", USER, person)
    if not host.path(CONFIG_DIR / "config.yaml").exists():
        host.write(CONFIG_DIR / "config.yaml", EXAMPLE_CONFIG.read_bytes())

    host.link(CURRENT, environment.name)
    for command in COMMANDS:
        host.link(BIN_DIR / command, CURRENT / "bin" / command)
    for unit in UNITS:
        host.write(UNIT_DIR / unit.name, unit.read_bytes())
    host.run("systemctl", "daemon-reload")
    if upgrading:
        host.run("systemctl", "try-restart", DAEMON, DASHBOARD, timeout_s=300)
    # Only once, so that a unit which the user has disabled stays so.
    for name in new_units:
        now = ["--now"] if host.ask("systemctl", "is-active", DAEMON) else []
        host.run("systemctl", "enable", *now, name)
    for old in host.path(PREFIX).glob("env-*"):
        if old.name != environment.name:
            host.remove(PREFIX / old.name)

    outcome = (
        "Upgraded. Config and calibration are kept." if upgrading else "Installed. Next: sudo csi-sense setup"
    )
    return outcome + (f"\nLog in again to use csi-sense as {person}, without sudo." if joins else "")


def uninstall(host: Host) -> str:
    _remove_program(host)
    return (
        f"Uninstalled. {CONFIG_DIR} and {STATE_DIR} are kept; `sudo make purge` removes them."
        + _wifi_note(host)
    )


def purge(host: Host) -> str:
    _remove_program(host)
    host.remove(CONFIG_DIR)
    host.remove(STATE_DIR)
    for database, remover in (("passwd", "userdel"), ("group", "groupdel")):
        if host.ask("getent", database, USER):
            host.run(remover, USER)
    return "Removed, with config and calibration." + _wifi_note(host)


def _install_packages(host: Host) -> None:
    missing = [
        package
        for tool, package in (("ip", "iproute2"), ("iw", "iw"), ("rfkill", "rfkill"))
        if not host.has(tool)
    ]
    if not importlib.util.find_spec("ensurepip"):
        missing.append("python3-venv")
    if board.userland(host) == "armhf":
        missing.append("libopenblas0-pthread")  # The 32-bit NumPy does not bring its own.
    if missing:
        host.run("apt-get", "update", timeout_s=DOWNLOAD_TIMEOUT_S)
        host.run("apt-get", "install", "--yes", *missing, timeout_s=DOWNLOAD_TIMEOUT_S)


def _build_environment(host: Host) -> Path:
    """A new one beside the running one, so that a failed upgrade leaves the old release working."""
    environment = PREFIX / f"env-{time.time_ns()}"
    with tempfile.TemporaryDirectory() as copy:
        # Building in place would leave root's files in the user's checkout.
        for name in SOURCES:
            (shutil.copytree if (CHECKOUT / name).is_dir() else shutil.copy)(
                CHECKOUT / name, Path(copy, name)
            )
        try:
            host.run(sys.executable, "-m", "venv", str(host.path(environment)), timeout_s=300)
            pip = str(host.path(environment) / "bin/pip")
            host.run(
                pip,
                "install",
                "--disable-pip-version-check",
                f"{copy}[dashboard,demo,plot]",
                timeout_s=DOWNLOAD_TIMEOUT_S,
            )
            # Wheels can install and still not run, for want of a library or an instruction.
            python = str(host.path(environment) / "bin/python")
            host.run(python, "-I", "-m", "csi_sense.doctor.timing", timeout_s=300)
        except BaseException:
            host.remove(environment)
            raise
    return environment


def _remove_program(host: Host) -> None:
    if present := [unit.name for unit in UNITS if host.path(UNIT_DIR / unit.name).exists()]:
        host.run("systemctl", "disable", "--now", *present, timeout_s=300)
        for name in present:
            host.remove(UNIT_DIR / name)
        host.run("systemctl", "daemon-reload")
    for command in COMMANDS:
        host.remove(BIN_DIR / command)
    host.remove(PREFIX)


def _wifi_note(host: Host) -> str:
    files = driver.choices(host)
    if files and driver.is_nexmon(host, files.selected):
        return "\nThe Wi-Fi chip still runs Nexmon: `sudo make restore-wifi` goes back to stock."
    return ""


def main() -> None:
    actions = {action.__name__: action for action in (install, uninstall, purge)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("action", choices=actions)
    parser.add_argument("--dry-run", action="store_true")
    arguments = parser.parse_args()
    host = Host(dry_run=arguments.dry_run, log=lambda change: print(f"  {change}", file=sys.stderr))
    os.umask(0o022)  # The service's user must be able to read what root installs.
    try:
        host.require_admin(f"make {arguments.action}")
        outcome = actions[arguments.action](host)
    except (CsiSenseError, OSError) as error:
        sys.exit(f"make {arguments.action}: {error}")
    print("Dry run: nothing was changed." if host.dry_run else outcome)


if __name__ == "__main__":
    main()
