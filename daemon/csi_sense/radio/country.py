"""The Wi-Fi country. Until it is set, Raspberry Pi OS keeps the radio off, though only by a soft block."""

import re

from csi_sense.errors import CsiSenseError
from csi_sense.radio.host import Host

BOOT_FILE = "/boot/firmware/cmdline.txt"
MISSING = "no Wi-Fi country is set, so the system keeps the radio off: `sudo csi-sense setup` asks for it"


def current(host: Host) -> str | None:
    """One that was set since the last boot can go with a driver reload, but stays in the boot file."""
    running = re.findall(r"^country (\w\w):", host.ask("iw", "reg", "get"), re.MULTILINE)[:1]
    saved = re.findall(r"ieee80211_regdom=(\w\w)", host.read(BOOT_FILE))
    return next((code for code in running + saved if code.isalpha()), None)


def choose(host: Host, text: str) -> None:
    """Now and after a reboot."""
    code = text.strip().upper()
    if not re.fullmatch("[A-Z]{2}", code):
        raise CsiSenseError(f"{text[:40]!r} is not a country's two letters, such as GB or US")
    if not host.has("raspi-config"):
        raise CsiSenseError(
            f"there is no raspi-config to set the country: add cfg80211.ieee80211_regdom={code} "
            "to the kernel's command line, and reboot"
        )
    try:
        host.run("raspi-config", "nonint", "do_wifi_country", code)
    except CsiSenseError:
        raise CsiSenseError(
            f"raspi-config does not take {code}: give an ISO 3166 code, such as GB or US"
        ) from None


def is_blocked(host: Host, interface: str) -> bool:
    switches = host.path(f"/sys/class/net/{interface}/phy80211").glob("rfkill*/soft")
    return any(switch.read_text().strip() == "1" for switch in switches)


def keeps_radio_off(host: Host, interface: str) -> bool:
    """Any other soft block is ours to lift."""
    return is_blocked(host, interface) and not current(host)


def require_if_blocked(host: Host, interface: str) -> None:
    if keeps_radio_off(host, interface):
        raise CsiSenseError(MISSING)
