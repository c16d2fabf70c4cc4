"""The Pi's other network links, which must carry on when its Wi-Fi stops."""

import json
from ipaddress import IPv4Address, IPv4Interface
from typing import Any

from csi_sense.errors import CsiSenseError
from csi_sense.radio.host import Host


def require_other_link(host: Host, interface: str) -> None:
    """Refuse where taking `interface` away would lock the user out."""
    # Under a mistyped name, the real Wi-Fi link would pass for the other one.
    radios = sorted(path.parent.name for path in host.path("/sys/class/net").glob("*/phy80211"))
    if radios and interface not in radios:
        raise CsiSenseError(f"{interface} is not a Wi-Fi interface: this Pi has {', '.join(radios)}")
    addresses = {
        link["ifname"]: [entry["local"] for entry in link["addr_info"] if entry.get("scope") == "global"]
        for link in _ip(host, "address")
        if "LOWER_UP" in link["flags"]
    }
    at_stake = addresses.pop(interface, [])
    if not at_stake:
        return
    # Bridges and VPN tunnels have no device behind them, and would go down with the Wi-Fi.
    others = [
        found[0]
        for name, found in addresses.items()
        if found and host.path(f"/sys/class/net/{name}/device").exists()
    ]
    if not others:
        raise CsiSenseError(
            f"{interface} is this Pi's only network link, and sensing ends Wi-Fi networking: "
            "plug in Ethernet and try again (nothing was changed)"
        )
    logins = host.ask("ss", "-Htn", "state", "established", "sport", "=", ":22").split()
    if any(word.rpartition(":")[0].strip("[]").removeprefix("::ffff:") in at_stake for word in logins):
        raise CsiSenseError(
            f"someone is logged in through {interface} and would be cut off: "
            f"log out, connect to {others[0]} instead and try again (nothing was changed)"
        )


def _default_route(host: Host) -> dict[str, str]:
    routes = (route for route in _ip(host, "route") if route["dst"] == "default" and "gateway" in route)
    return next(routes, {})


def gateway(host: Host) -> str | None:
    """The router's IP address."""
    return _default_route(host).get("gateway")


def own_address(host: Host) -> IPv4Interface | None:
    """This machine's address on the subnet that it shares with the router."""
    route = _default_route(host)
    addresses = (
        IPv4Interface((entry["local"], entry["prefixlen"]))
        for link in _ip(host, "address")
        if link["ifname"] == route.get("dev") and "BROADCAST" in link["flags"]
        for entry in link["addr_info"]
        if entry.get("family") == "inet"
    )
    return next((own for own in addresses if IPv4Address(route["gateway"]) in own.network), None)


def gateway_hardware_address(host: Host) -> int | None:
    router = gateway(host)
    for neighbour in _ip(host, "neighbour"):
        if neighbour["dst"] == router and "lladdr" in neighbour:
            return int(neighbour["lladdr"].replace(":", ""), 16)
    return None


def _ip(host: Host, table: str) -> list[dict[str, Any]]:
    rows: list[dict[str, Any]] = json.loads(host.inspect("ip", "-json", table, "show"))
    return rows
