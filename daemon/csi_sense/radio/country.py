"""The Wi-Fi country. Until it is set, Raspberry Pi OS keeps the radio off, though only by a soft block."""

import re

from csi_sense.errors import CsiSenseError
from csi_sense.radio.host import Host

MISSING = "no Wi-Fi country is set, so the system keeps the radio off: `sudo csi-sense setup` asks for it"


def current(host: Host) -> str | None:
    found = re.search(r"^country (\w\w):", host.ask("iw", "reg", "get"), re.MULTILINE)
    return found[1] if found and found[1].isalpha() else None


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


def require_if_blocked(host: Host, interface: str) -> None:
    """Any other soft block is ours to lift."""
    if is_blocked(host, interface) and not current(host):
        raise CsiSenseError(MISSING)
