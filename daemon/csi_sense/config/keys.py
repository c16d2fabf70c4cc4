"""The settings: every key, its default, and how its text is read."""

from __future__ import annotations

import os
import re
import socket
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import urlsplit

from csi_sense.capture.channels import Channel
from csi_sense.errors import CsiSenseError, explained
from csi_sense.names import parse_address, parse_name, parse_number
from csi_sense.pipeline.settings import Sensing

SYSTEM_CONFIG = Path("/etc/csi-sense/config.yaml")
SYSTEM_STATE_DIR = Path("/var/lib/csi-sense")
SYSTEM_SOCKET_DIR = Path("/run/csi-sense")
SENSING_RANGES = {"sensitivity": (0, 1), "motion_off_delay_s": (0, 3600), "presence_hold_s": (0, 86400)}


class Endpoint(NamedTuple):
    host: str
    port: int
    tls: bool = False

    def __str__(self) -> str:
        return f"[{self.host}]:{self.port}" if ":" in self.host else f"{self.host}:{self.port}"


@dataclass(frozen=True)
class Mqtt:
    broker: Endpoint | None = None
    username: str | None = None
    password_file: Path | None = None
    ca_file: Path | None = None
    cert_file: Path | None = None
    key_file: Path | None = None
    keepalive_s: float = 15
    discovery: bool = True
    discovery_prefix: str = "homeassistant"


@dataclass(frozen=True)
class Radio:
    channel: Channel | None = None


@dataclass(frozen=True)
class Traffic:
    target: str | None = None
    rate_hz: float = 100


def _default_state_dir() -> Path:
    if SYSTEM_STATE_DIR.is_dir():
        return SYSTEM_STATE_DIR
    return Path(os.environ.get("XDG_STATE_HOME") or Path.home() / ".local/state") / "csi-sense"


@dataclass(frozen=True)
class Config:
    name: str = field(default_factory=lambda: socket.gethostname().partition(".")[0])
    interface: str = "wlan0"
    listen: Endpoint | None = None
    state_dir: Path = field(default_factory=_default_state_dir)
    socket_dir: Path | None = None
    model: str | None = None
    sensing: Sensing = field(default_factory=Sensing)
    mqtt: Mqtt = field(default_factory=Mqtt)
    radio: Radio = field(default_factory=Radio)
    traffic: Traffic = field(default_factory=Traffic)

    @property
    def profile(self) -> Path:
        return self.state_dir / "profile.zip"

    @property
    def sockets(self) -> Path:
        return self.socket_dir or (
            SYSTEM_SOCKET_DIR if self.state_dir == SYSTEM_STATE_DIR else self.state_dir
        )

    def with_values(self, values: Mapping[str, object]) -> Config:
        """A copy with keys such as `mqtt.broker` set from their text. None leaves a key as it is."""
        config = self
        for key, text in values.items():
            if text is not None:
                with explained(key):
                    value = PARSERS[key](str(text))
                section, _, leaf = key.partition(".")
                value = replace(getattr(config, section), **{leaf: value}) if leaf else value
                config = replace(config, **{section: value})
        return config


def load_config(path: Path | None = None, state_dir: Path | None = None) -> Config:
    """The given file, else the system's if there is one, else the defaults."""
    config = Config()
    with explained(f"{SYSTEM_CONFIG}"):
        if path is None and SYSTEM_CONFIG.exists():
            path = SYSTEM_CONFIG
    if path is not None:
        from csi_sense.config.file import read_values  # YAML takes a while to import.

        values = read_values(path)
        with explained(f"{path}"):
            config = config.with_values(values)
    return config.with_values({"state_dir": state_dir})


def parse_switch(text: str) -> bool:
    if text.lower() not in ("true", "yes", "on", "false", "no", "off"):
        raise CsiSenseError(f"{text[:40]!r} is neither true nor false")
    return text.lower() in ("true", "yes", "on")


def _number(lowest: float, highest: float) -> Callable[[str], float]:
    return lambda text: parse_number(text, lowest, highest)


def _matching(pattern: str, what: str) -> Callable[[str], str]:
    def parse(text: str) -> str:
        if not text.isprintable() or not re.fullmatch(pattern, text):
            raise CsiSenseError(f"{text[:80]!r} is not {what}")
        return text

    return parse


def parse_path(text: str) -> Path:
    return Path(os.path.expanduser(_matching(".+", "a path")(text))).absolute()  # noqa: PTH111 (never raises)


def _endpoint(text: str, ports: Mapping[str, int], example: str) -> Endpoint:
    """`ports` has the default port of each scheme allowed, the default scheme first."""
    if "@" in text:
        raise CsiSenseError(
            "a login does not belong in the address: set mqtt.username and mqtt.password_file"
        )
    try:
        url = urlsplit(text if "://" in text else f"{next(iter(ports))}://{text}")
        host = (url.hostname or "").encode("idna").decode()
        if (
            re.fullmatch(r"[\w.:%-]+", host)
            and not host.isdigit()  # A port alone, which the resolver would take for an address.
            and url.scheme in ports
            and url.path in ("", "/")
            and url.port != 0
        ):
            return Endpoint(host, url.port or ports[url.scheme], tls=url.scheme == "mqtts")
    except ValueError:
        pass
    raise CsiSenseError(f"{text[:80]!r} is not an address such as {example}")


PARSERS: dict[str, Callable[[str], Any]] = {
    "name": parse_name,
    "interface": _matching(r"[!-.0-~]{1,15}", "the name of a network interface"),
    "listen": lambda text: _endpoint(text, {"udp": 5500}, "127.0.0.1:5500"),
    "state_dir": parse_path,
    "socket_dir": parse_path,
    "model": _matching(".+", "a model's name or path"),
    "sensing.sender": parse_address,
    **{f"sensing.{key}": _number(*limits) for key, limits in SENSING_RANGES.items()},
    "mqtt.broker": lambda text: _endpoint(text, {"mqtt": 1883, "mqtts": 8883}, "mqtt://192.168.1.10:1883"),
    "mqtt.username": _matching(".{1,1000}", "a user name"),
    "mqtt.password_file": parse_path,
    "mqtt.ca_file": parse_path,
    "mqtt.cert_file": parse_path,
    "mqtt.key_file": parse_path,
    "mqtt.keepalive_s": _number(1, 3600),
    "mqtt.discovery": parse_switch,
    "mqtt.discovery_prefix": lambda text: "/".join(map(parse_name, text.strip("/").split("/"))),
    "radio.channel": Channel.parse,
    "traffic.target": _matching(r"[\w:][\w.:%-]{0,252}", "a host's name or address"),
    "traffic.rate_hz": _number(1, 1000),
}
