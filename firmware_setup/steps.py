"""Each step checks everything first, changes only what differs, and returns what is now true."""

from collections.abc import Iterator
from pathlib import Path

from csi_sense.errors import CsiSenseError
from csi_sense.radio import board, country, driver, network
from csi_sense.radio.host import Host

NEXMON_FILE = "/usr/lib/firmware/nexmon/brcmfmac43455-sdio.bin"
NEXMON_PRIORITY = 30
MAX_FIRMWARE_BYTES = 4 * 2**20
PI_FIRMWARE_VERSION = "7.45.189"
UNMANAGED_FILE = "/etc/NetworkManager/conf.d/csi-sense.conf"
WATCH_UNIT = "csi-sense-radio-watch.service"
MANAGER_WAIT_S = 30.0


def check(host: Host, interface: str) -> Iterator[str]:
    """Whether this Pi is worth building Nexmon on."""
    yield f"Board: {board.check_board(host)}"
    yield f"System: {board.check_system(host)}, {board.check_userland(host)}"
    if board.uses_patched_driver(host):
        yield f"Kernel: {board.kernel(host)}; follow {board.UPSTREAM}, which also replaces the driver"
    else:
        yield f"Kernel: {board.kernel(host)}; follow {board.UPSTREAM}/discussions/395, written for 6.12"
    network.require_other_link(host, interface)
    yield f"Network: nothing depends on {interface} alone"
    yield f"Wi-Fi country: {country.current(host) or 'not set; `csi-sense setup` will ask'}"
    yield f"Firmware: {driver.running_firmware(host) or 'unknown (the kernel log does not say)'}"


def activate(host: Host, interface: str, built: Path | None) -> Iterator[str]:
    """Select and load a Nexmon build, beside the stock file."""
    board.check_board(host)
    board.check_system(host)
    files = _choices(host)
    installed = host.path(NEXMON_FILE)
    firmware = _read_build(built or installed)
    host.require_admin("activating firmware")
    yield from release(host, interface)

    replaced = not installed.exists() or installed.read_bytes() != firmware
    if replaced:
        host.write(NEXMON_FILE, firmware)
    if files.selected != NEXMON_FILE:
        priority = str(NEXMON_PRIORITY)
        host.run("update-alternatives", "--install", files.link, driver.ALTERNATIVE, NEXMON_FILE, priority)
        host.run("update-alternatives", "--set", driver.ALTERNATIVE, NEXMON_FILE)
    if replaced or not _runs_nexmon(host):
        try:
            driver.reload(host, interface)
            if not (host.dry_run or _runs_nexmon(host)):
                raise CsiSenseError("the driver did not load the Nexmon build")
        except CsiSenseError as error:
            raise CsiSenseError(f"{error}; `sudo csi-sense-firmware restore` goes back to stock") from None
    yield "Nexmon CSI is active. Next: sudo csi-sense setup"


def release(host: Host, interface: str) -> Iterator[str]:
    """Stop NetworkManager from retuning the radio, now and after a reboot."""
    board.check_board(host)
    host.require_admin(f"releasing {interface}")
    network.require_other_link(host, interface)
    # `+=` keeps the devices that other files already exempt.
    rule = f"[keyfile]\nunmanaged-devices+=interface-name:{interface}\n"
    if host.read(UNMANAGED_FILE) != rule.strip():
        host.write(UNMANAGED_FILE, rule.encode())
    if _network_manager_runs(host):
        host.run("nmcli", "general", "reload", "conf")
        if _network_manager_knows(host, interface):
            host.run("nmcli", "device", "set", interface, "managed", "no")
        yield f"NetworkManager leaves {interface} alone."
    else:
        yield f"NetworkManager is not running: keep dhcpcd and wpa_supplicant off {interface} yourself."


def restore(host: Host, interface: str) -> Iterator[str]:
    """Go back to stock firmware and ordinary Wi-Fi. The Nexmon build stays on disk."""
    board.check_board(host)
    files = _choices(host)
    stock = [file for file in files.by_priority if not driver.is_nexmon(host, file)]
    if not stock:
        raise CsiSenseError(
            "no stock firmware is left: run `sudo apt install --reinstall firmware-brcm80211`"
        )
    host.require_admin("restoring Wi-Fi")

    if host.ask("systemctl", "is-active", WATCH_UNIT):
        host.run("systemctl", "stop", WATCH_UNIT)
    nexmon_selected = files.selected not in stock
    if nexmon_selected and stock[0] == files.by_priority[0]:
        host.run("update-alternatives", "--auto", driver.ALTERNATIVE)
    elif nexmon_selected:
        host.run("update-alternatives", "--set", driver.ALTERNATIVE, stock[0])
    host.remove(UNMANAGED_FILE)
    if nexmon_selected or _runs_nexmon(host) or not driver.has_interface(host, interface):
        driver.reload(host, interface)
    if _network_manager_runs(host):
        host.run("nmcli", "general", "reload", "conf")
        if country.keeps_radio_off(host, interface):
            yield "Wi-Fi stays off until you set its country in `sudo raspi-config`."
        else:
            host.run("nmcli", "radio", "wifi", "on")
        if not host.wait_until(lambda: _network_manager_knows(host, interface), MANAGER_WAIT_S):
            raise CsiSenseError(
                f"stock firmware is back, but NetworkManager has not seen {interface}: reboot"
            )
        host.run("nmcli", "device", "set", interface, "managed", "yes")
    yield "Stock Wi-Fi is back. To sense again: sudo csi-sense-firmware activate"


def _choices(host: Host) -> driver.Choices:
    if files := driver.choices(host):
        return files
    raise CsiSenseError(
        f"update-alternatives does not know {driver.ALTERNATIVE}: upgrade Raspberry Pi OS, "
        f"or switch firmware as {board.UPSTREAM} describes"
    )


def _read_build(file: Path) -> bytes:
    if not file.is_file():
        raise CsiSenseError(
            f"no firmware at {file}: build Nexmon CSI ({board.UPSTREAM}) and name its .bin file"
        )
    with file.open("rb") as stream:
        firmware = stream.read(MAX_FIRMWARE_BYTES + 1)
    marks = (driver.NEXMON_MARK, PI_FIRMWARE_VERSION)
    if len(firmware) > MAX_FIRMWARE_BYTES or not all(mark.encode() in firmware for mark in marks):
        raise CsiSenseError(
            f"{file} is not a Nexmon CSI build of firmware {PI_FIRMWARE_VERSION}: "
            f"the build leaves it as {Path(NEXMON_FILE).name} in its nexmon_csi folder"
        )
    return firmware


def _runs_nexmon(host: Host) -> bool:
    return driver.NEXMON_MARK in (driver.running_firmware(host) or "")


def _network_manager_runs(host: Host) -> bool:
    return host.ask("nmcli", "-t", "-f", "RUNNING", "general").strip() == "running"


def _network_manager_knows(host: Host, interface: str) -> bool:
    """It learns of an interface some time after the driver has made it."""
    return interface in host.ask("nmcli", "-t", "-f", "DEVICE", "device").split()
