"""The brcmfmac driver and the firmware that it loads."""

import re
from dataclasses import dataclass

from csi_sense.errors import CsiSenseError
from csi_sense.radio.board import UPSTREAM
from csi_sense.radio.host import Host

ALTERNATIVE = "cyfmac43455-sdio.bin"
NEXMON_MARK = "nexmon.org/csi"
INTERFACE_WAIT_S = 15.0
_VENDOR_MODULES = ("brcmfmac_wcc", "brcmfmac_cyw")
_LOADED = re.compile(r"brcmf.*Firmware: .*?version (.*)")
# Not error -110, which is any timeout, and also comes from a chip that goes on working.
_CRASHED = re.compile(r"brcmf.*(firmware trap|halted)", re.IGNORECASE)


@dataclass(frozen=True)
class Choices:
    """The firmware files that update-alternatives chooses between."""

    link: str
    selected: str
    by_priority: tuple[str, ...]


def choices(host: Host) -> Choices | None:
    answer = host.ask("update-alternatives", "--query", ALTERNATIVE)
    fields = dict(re.findall(r"^(Link|Value): (.*)$", answer, re.MULTILINE))
    if not fields:
        return None
    files = re.findall(r"^Alternative: (.*)\nPriority: (-?\d+)$", answer, re.MULTILINE)
    files.sort(key=lambda file: -int(file[1]))
    return Choices(fields["Link"], fields["Value"], tuple(path for path, _ in files))


def is_nexmon(host: Host, firmware_file: str) -> bool:
    return NEXMON_MARK in host.read(firmware_file)


def running_firmware(host: Host) -> str | None:
    """The version that the driver last announced, unless the kernel log is closed or has rolled over."""
    versions = _LOADED.findall(host.ask("dmesg"))
    return versions[-1].partition(" FWID")[0] if versions else None


def check_firmware(host: Host) -> str:
    running, files = running_firmware(host), choices(host)
    selected = files is not None and is_nexmon(host, files.selected)
    if running and NEXMON_MARK in running:
        return running
    if selected and not running:
        return "Nexmon CSI is selected"
    if not (running or files):
        raise CsiSenseError(
            "neither the kernel log nor update-alternatives says which firmware runs: use sudo, or reboot"
        )
    if selected:
        raise CsiSenseError(
            "Nexmon CSI is selected but not loaded yet: run `sudo csi-sense-firmware activate`"
        )
    raise CsiSenseError(
        f"the Wi-Fi chip runs its stock firmware: build Nexmon CSI ({UPSTREAM}), "
        "then run `sudo csi-sense-firmware activate`"
    )


def crash(host: Host) -> str | None:
    """The kernel's report of a firmware crash since the driver last loaded."""
    since_load = _LOADED.split(host.ask("dmesg"))[-1]
    found = _CRASHED.search(since_load)
    return found[1] if found else None


def has_interface(host: Host, interface: str) -> bool:
    return host.path(f"/sys/class/net/{interface}").exists()


def wait_for_interface(host: Host, interface: str) -> None:
    if not host.wait_until(lambda: has_interface(host, interface), INTERFACE_WAIT_S):
        raise CsiSenseError(f"the Wi-Fi driver did not bring up {interface}: see `dmesg`, and reboot")


def reload(host: Host, interface: str) -> None:
    """Restart the chip on whichever firmware is selected."""
    for module in (*_VENDOR_MODULES, "brcmfmac"):
        # Asked afresh each time: removing a vendor module can take brcmfmac with it.
        if re.search(rf"^{module} ", host.read("/proc/modules"), re.MULTILINE):
            host.run("modprobe", "-r", module)
    host.run("modprobe", "brcmfmac")
    wait_for_interface(host, interface)
