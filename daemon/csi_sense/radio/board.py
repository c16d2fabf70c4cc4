"""Whether this is a board, and an operating system, that Nexmon CSI runs on."""

import re
import sys

from csi_sense.errors import CsiSenseError
from csi_sense.radio.host import Host

UPSTREAM = "https://github.com/seemoo-lab/nexmon_csi"
CHIP = "BCM4345/6"
"""The 43455c0, as the driver names it."""
_TRIED_UPSTREAM = re.compile(r"Raspberry Pi (3 Model B Plus|4 Model B|5 Model B)\b")
_SOLD_WITH_CHIP = re.compile(r"Raspberry Pi (3 Model A Plus|500|Compute Module [45])\b")
_LAST_PATCHED_DRIVER = (5, 10)


def check_board(host: Host) -> str:
    """The chip decides. The board's name stands in for it where the kernel log is closed or has rolled."""
    model = host.read("/proc/device-tree/model") or "this machine"
    chips = re.findall(r"brcmf.*\b(BCM\d+/\d+)", host.ask("dmesg"))
    tried = _TRIED_UPSTREAM.match(model)
    has_chip = CHIP in chips if chips else tried or _SOLD_WITH_CHIP.match(model)
    if not has_chip:
        instead = f"has a {chips[-1]}, not" if chips else "does not have"
        raise CsiSenseError(
            f"{model} {instead} the BCM43455c0 Wi-Fi chip that Nexmon CSI patches: "
            "use a Raspberry Pi 3B+, 4B or 5, or ESP32 boards"
        )
    return model if tried else f"{model} (it has the right chip, but Nexmon CSI is untried on it)"


def check_system(host: Host) -> str:
    name = system_name(host)
    if _os_release(host).get("ID") not in ("debian", "raspbian"):
        raise CsiSenseError(f"{name} keeps its Wi-Fi firmware differently: use Raspberry Pi OS")
    return name


def system_name(host: Host) -> str:
    return _os_release(host).get("PRETTY_NAME", "this system")


def _os_release(host: Host) -> dict[str, str]:
    return dict(re.findall(r'^(\w+)="?(.*?)"?$', host.read("/etc/os-release"), re.MULTILINE))


def userland(host: Host) -> str:
    """Such as arm64. `uname` tells only the kernel's, which is aarch64 under a 32-bit system on a Pi 4."""
    return host.ask("dpkg", "--print-architecture").strip()


def check_userland(host: Host) -> str:
    """The model's runtime has one 32-bit wheel, which pip chooses by the kernel's architecture."""
    architecture = userland(host)
    has_wheel = host.ask("uname", "-m").strip() == "armv7l" and sys.version_info[:2] == (3, 11)
    if architecture == "armhf" and not has_wheel:
        raise CsiSenseError(
            "this system is 32-bit, where the model's runtime needs Python 3.11 and a 32-bit ARMv7 kernel: "
            "install 64-bit Raspberry Pi OS"
        )
    return architecture


def kernel(host: Host) -> str:
    return host.read("/proc/sys/kernel/osrelease")


def uses_patched_driver(host: Host) -> bool:
    """Old kernels get Nexmon's own driver, which enters monitor mode differently from the stock one."""
    version = tuple(int(number) for number in re.findall(r"\d+", kernel(host))[:2])
    return version <= _LAST_PATCHED_DRIVER
