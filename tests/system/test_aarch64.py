"""The wheel on an emulated Cortex-A72, the Pi 4's processor, against this machine."""

import json
import os
import sys

import pytest

from support.processes import cli
from system import machines
from system.machines import call

pytestmark = pytest.mark.slow

# LiteRT crashes at start unless the emulated machine describes an Arm processor.
CORE = """processor\t: {}
Features\t: fp asimd evtstrm crc32 cpuid
CPU implementer\t: 0x41
CPU architecture: 8
CPU variant\t: 0x0
CPU part\t: 0xd08
CPU revision\t: 3

"""
STATES = ("time", "activity", "motion", "presence", "reason")
RECORDINGS = (
    "captures/pi-80mhz-walk.pcap",
    "captures/pi-40mhz.pcap",
    "captures/pi-20mhz-seven-senders.pcap",
    "formats/espectre_c6_moving.npz",
    "formats/espcsi_c5_still.csv",
)


@pytest.fixture(scope="module")
def emulated(tmp_path_factory):
    machines.require("qemu-aarch64-static", "debootstrap", "uv", packages="qemu-user-static debootstrap")
    scratch = tmp_path_factory.mktemp("aarch64")
    root, site = scratch / "root", scratch / "site"
    debs = machines.bootstrapped("arm64", "--arch=arm64", "--download-only", "--include=python3,libstdc++6")
    for deb in debs.rglob("*.deb"):
        call("dpkg", "--extract", deb, root)
    (root / "proc/cpuinfo").write_text("".join(map(CORE.format, range(os.cpu_count()))))
    call("uv", "build", "--wheel", "--out-dir", scratch, machines.copy_checkout(scratch / "source"))
    platform = ["--python-platform", "aarch64-manylinux_2_36", "--python-version", machines.PYTHON]
    call(
        "uv",
        "pip",
        "install",
        "--python",
        sys.executable,
        "--target",
        site,
        *platform,
        *scratch.glob("*.whl"),
    )
    python = [
        "qemu-aarch64-static",
        "-cpu",
        "cortex-a72",
        "-L",
        root,
        root / f"usr/bin/python{machines.PYTHON}",
    ]
    environment = {"PYTHONHOME": str(root / "usr"), "PYTHONPATH": str(site), "PATH": os.environ["PATH"]}
    assert call(*python, "-c", "import platform; print(platform.machine())", env=environment) == "aarch64\n"
    return lambda *arguments: call(*python, site / "bin/csi-sense", *arguments, env=environment, cwd=scratch)


@pytest.mark.parametrize("name", RECORDINGS)
def test_same_labels(field, emulated, name):
    arguments = ("replay", "--json", str(field / name))
    here, there = (
        list(map(json.loads, out.splitlines())) for out in (cli(*arguments).stdout, emulated(*arguments))
    )
    assert any(decision["motion"] is not None for decision in here)
    assert [[d[key] for key in STATES] for d in there] == [[d[key] for key in STATES] for d in here]
    gap = max(
        abs(a["scores"][key] - b["scores"][key])
        for a, b in zip(here, there, strict=True)
        for key in a["scores"]
    )
    print(f"{name}: {len(here)} decisions agree; scores differ by {gap:.4f} at most")
