"""How the text of a setting is read."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlsplit

from csi_sense.errors import CsiSenseError
from csi_sense.names import parse_number


class Endpoint(NamedTuple):
    host: str
    port: int
    tls: bool = False

    def __str__(self) -> str:
        return f"[{self.host}]:{self.port}" if ":" in self.host else f"{self.host}:{self.port}"


def parse_switch(text: str) -> bool:
    if text.lower() not in ("true", "yes", "on", "false", "no", "off"):
        raise CsiSenseError(f"{text[:40]!r} is neither true nor false")
    return text.lower() in ("true", "yes", "on")


def number(lowest: float, highest: float) -> Callable[[str], float]:
    return lambda text: parse_number(text, lowest, highest)


def parse_days(text: str) -> float:
    return 0 if text.lower() == "none" else parse_number(text, 0, 3660)


def matching(pattern: str, what: str) -> Callable[[str], str]:
    def parse(text: str) -> str:
        if not text.isprintable() or not re.fullmatch(pattern, text):
            raise CsiSenseError(f"{text[:80]!r} is not {what}")
        return text

    return parse


parse_interface = matching(r"[!-.0-~]{1,15}", "the name of a network interface")


def parse_path(text: str) -> Path:
    return Path(os.path.expanduser(matching(".+", "a path")(text))).absolute()  # noqa: PTH111 (never raises)


def parse_endpoint(text: str, ports: Mapping[str, int], example: str) -> Endpoint:
    """`ports` has the default port of each scheme allowed, the default scheme first."""
    try:
        url = urlsplit(text if "://" in text else f"{next(iter(ports))}://{text}")
        host = (url.hostname or "").encode("idna").decode()
        if (
            re.fullmatch(r"[\w.:%-]+", host)
            and not host.isdigit()  # A port alone, which the resolver would take for an address.
            and url.scheme in ports
            and url.path in ("", "/")
            and url.port != 0
            and url.username is None
        ):
            return Endpoint(host, url.port or ports[url.scheme], tls=url.scheme == "mqtts")
    except ValueError:
        pass
    raise CsiSenseError(f"{text[:80]!r} is not an address such as {example}")


def parse_listen(text: str) -> Endpoint:
    return parse_endpoint(text, {"udp": 5500}, "127.0.0.1:5500")


def parse_broker(text: str) -> Endpoint:
    if "@" in text:
        raise CsiSenseError(
            "a login does not belong in the address: set mqtt.username and mqtt.password_file"
        )
    return parse_endpoint(text, {"mqtt": 1883, "mqtts": 8883}, "mqtt://192.168.1.10:1883")
