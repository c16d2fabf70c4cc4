"""The `receivers` section: the radios that report CSI."""

import ipaddress
import os
from collections.abc import Hashable, Iterable, Mapping
from itertools import combinations

from csi_sense.capture.sources import DEFAULT_BAUD, Interface, Serial, Source, Udp
from csi_sense.config.values import matching, parse_interface, parse_listen
from csi_sense.errors import CsiSenseError, explained
from csi_sense.names import parse_name, parse_number

Entry = Mapping[str, str | list[str]]
Table = Mapping[str, Entry]
"""A section whose keys are the user's own names."""

MOST_RECEIVERS = 32
KEYS = {"interface": (), "listen": ("from",), "serial": ("baud",)}
"""Each kind's key, and those that may go with it."""

_parse_port = matching(r"/.+|socket://[^/@]+:\d{1,5}", "a port such as /dev/ttyUSB0 or socket://HOST:PORT")


def named_entries(section: str, table: Table, most: int) -> dict[str, Entry]:
    if len(table) > most:
        raise CsiSenseError(f"{section}: there may be {most} at most")
    entries: dict[str, Entry] = {}
    for text, entry in table.items():
        with explained(section):
            name = parse_name(text)
        if twin := find_name(name, entries):
            raise CsiSenseError(f"{section}.{name}: {twin} has that name already")
        entries[name] = entry
    return entries


def find_name(text: str, names: Iterable[str]) -> str | None:
    """Whatever its letter case."""
    return next((name for name in names if name.casefold() == text.strip().casefold()), None)


def single(entry: Entry, key: str) -> str:
    if not isinstance(value := entry[key], str):
        raise CsiSenseError("it takes a single value")
    return value


def parse_receivers(table: Table) -> dict[str, Source]:
    entries = named_entries("receivers", table, MOST_RECEIVERS)
    sources = {name: _source(f"receivers.{name}", entry) for name, entry in entries.items()}
    for (first, source), (second, other) in combinations(sources.items(), 2):
        if _port_of(source) == _port_of(other):
            shared = f"port {other.port}" if isinstance(other, Udp) else other
            raise CsiSenseError(f"receivers.{second}: {first} already uses {shared}; give each its own")
    return sources


def _port_of(source: Source) -> Hashable:
    if isinstance(source, Serial) and source.port.startswith("/"):
        return os.path.realpath(source.port)
    return source.port if isinstance(source, Udp) else str(source)


def _source(key: str, entry: Entry) -> Source:
    kinds = [kind for kind in KEYS if kind in entry]
    if len(kinds) != 1:
        raise CsiSenseError(f"{key}: give one of {', '.join(KEYS)}")
    (kind,) = kinds
    if strays := [name for name in entry if name not in (kind, *KEYS[kind])]:
        raise CsiSenseError(f"{key}.{strays[0][:80]}: no such key goes with {kind}")
    with explained(f"{key}.{kind}"):
        text = single(entry, kind)
        if kind == "interface":
            return Interface(parse_interface(text))
        place = parse_listen(text) if kind == "listen" else _parse_port(text)
    if isinstance(place, str):
        with explained(f"{key}.baud"):
            baud = parse_number(single(entry, "baud"), 9600, 5e6) if "baud" in entry else DEFAULT_BAUD
        return Serial(place, int(baud))
    with explained(f"{key}.from"):
        return Udp(place.host, place.port, _only_from(entry, place.host))


def _only_from(entry: Entry, host: str) -> str | None:
    if "from" in entry:
        try:
            return str(ipaddress.ip_address(single(entry, "from")))
        except ValueError:
            raise CsiSenseError("it takes the board's IP address, such as 192.168.1.60") from None
    if not is_loopback(host):
        raise CsiSenseError("name the board's IP address, or anybody on the network could forge presence")
    return None


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
