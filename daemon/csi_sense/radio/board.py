"""Whether this is a board, and an operating system, that Nexmon CSI runs on."""

import re

from csi_sense.errors import CsiSenseError
from csi_sense.radio.host import Host

UPSTREAM = "https://github.com/seemoo-lab/nexmon_csi"
_BOARDS_WITH_43455C0 = re.compile(r"Raspberry Pi (3 Model B Plus|4 Model B|5 Model B|Compute Module 4)\b")
_LAST_PATCHED_DRIVER = (5, 10)


def check_board(host: Host) -> str:
    model = host.read("/proc/device-tree/model")
    if not _BOARDS_WITH_43455C0.match(model):
        raise CsiSenseError(
            f"{model or 'this machine'} does not have the BCM43455c0 Wi-Fi chip that Nexmon CSI patches: "
            "use a Raspberry Pi 3B+, 4B or 5"
        )
    return model


def check_system(host: Host) -> str:
    release = dict(re.findall(r'^(\w+)="?(.*?)"?$', host.read("/etc/os-release"), re.MULTILINE))
    name: str = release.get("PRETTY_NAME", "this system")
    if release.get("ID") not in ("debian", "raspbian"):
        raise CsiSenseError(f"{name} keeps its Wi-Fi firmware differently: use Raspberry Pi OS")
    return name


def kernel(host: Host) -> str:
    return host.read("/proc/sys/kernel/osrelease")


def uses_patched_driver(host: Host) -> bool:
    """Old kernels get Nexmon's own driver, which enters monitor mode differently from the stock one."""
    version = tuple(int(number) for number in re.findall(r"\d+", kernel(host))[:2])
    return version <= _LAST_PATCHED_DRIVER
