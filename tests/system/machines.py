"""Other machines to try the package on: Debian under systemd-nspawn, and downloads kept between runs."""

import os
import shutil
import subprocess
import sys
import tomllib
from contextlib import contextmanager
from pathlib import Path

import pytest

from support.processes import wait_for

CHECKOUT = Path(__file__).parents[2]
CACHE = Path.home() / ".cache/csi-sense-checks"
SUITE, PYTHON = "bookworm", "3.11"
PACKAGES = (
    "systemd,systemd-sysv,dbus,python3,python3-venv,make,sudo,iproute2,iw,rfkill,procps,"
    "mosquitto,mosquitto-clients"
)


def call(*command, **options):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
    assert done.returncode == 0, f"{command}\n{done.stdout[-3000:]}\n{done.stderr[-3000:]}"
    return done.stdout


def require(*tools, packages):
    if os.geteuid() or not all(map(shutil.which, tools)):
        pytest.fail(f"this check needs root and `apt install {packages}`", pytrace=False)


def bootstrapped(name, *options):
    """A Debian root, made once."""
    root, draft = CACHE / name, CACHE / f"{name}.part"
    if not root.exists():
        shutil.rmtree(draft, ignore_errors=True)
        draft.mkdir(parents=True)
        call("debootstrap", "--variant=minbase", *options, SUITE, draft)
        draft.rename(root)
    return root


def copy_checkout(target):
    listed = call("git", "-c", "safe.directory=*", "ls-files", "-coz", "--exclude-standard", cwd=CHECKOUT)
    for name in filter(lambda name: (CHECKOUT / name).is_file(), listed.split("\0")):
        (target / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(CHECKOUT / name, target / name)
    return target


def download_wheels(target):
    """What `make install` asks pip for, because the container has no network."""
    project = tomllib.loads((CHECKOUT / "pyproject.toml").read_text())
    extras = project["project"]["optional-dependencies"]
    wanted = [*project["build-system"]["requires"], *project["project"]["dependencies"]]
    wanted += [*extras["dashboard"], *extras["demo"], *extras["plot"]]
    options = ["--python-version", PYTHON, "--only-binary", ":all:", "--dest", target]
    call(sys.executable, "-m", "pip", "download", *options, *wanted)


class Container:
    def __init__(self, init_pid):
        self.enter = ["nsenter", "--target", str(init_pid)]

    def attempt(self, script, **options):
        environment = {"PATH": "/usr/local/bin:/usr/sbin:/usr/bin", "LANG": "C.UTF-8"}
        command = [*self.enter, "--all", "sh", "-c", script]
        return subprocess.run(
            command, capture_output=True, text=True, env=environment, timeout=900, **options
        )

    def sh(self, script, **options):
        done = self.attempt(script, **options)
        journal = done.returncode and self.attempt("journalctl -n 40 -u 'csi-sense*'").stdout
        assert done.returncode == 0, f"{script}\n{done.stdout}\n{done.stderr}\n{journal}"
        return done.stdout.strip()


@contextmanager
def booted(root, *options):
    isolation = [
        "--register=no",
        "--keep-unit",
        "--private-network",
        "--link-journal=no",
        "--console=passive",
    ]
    with subprocess.Popen(
        ["systemd-nspawn", "--quiet", "-D", root, *isolation, *options, "--boot"], stdout=subprocess.DEVNULL
    ) as nspawn:
        try:
            children = Path(f"/proc/{nspawn.pid}/task/{nspawn.pid}/children")

            def init():
                pids = children.read_text().split()
                return next(
                    (pid for pid in pids if Path(f"/proc/{pid}/comm").read_text() == "systemd\n"), None
                )

            container = Container(wait_for(init, "the container's init"))
            wait_for(
                lambda: container.attempt("systemctl is-active multi-user.target").returncode == 0, "boot"
            )
            yield container
        finally:
            nspawn.terminate()
