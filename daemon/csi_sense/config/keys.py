"""The settings: every key, its default, and how its text is read."""

from __future__ import annotations

import os
import socket
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from csi_sense.capture.channels import Channel
from csi_sense.capture.sources import Interface, Source, Udp
from csi_sense.config.first_room import first_room, own_folder
from csi_sense.config.receivers import Table, find_name, parse_receivers
from csi_sense.config.rooms import RoomConfig, bare_link, own_radio, parse_rooms
from csi_sense.config.values import (
    Endpoint,
    matching,
    number,
    parse_broker,
    parse_days,
    parse_endpoint,
    parse_interface,
    parse_listen,
    parse_path,
    parse_switch,
)
from csi_sense.errors import CsiSenseError, explained
from csi_sense.names import parse_address, parse_name
from csi_sense.pipeline.settings import SENSING_RANGES, UNNAMED, Sensing

SYSTEM_CONFIG = Path("/etc/csi-sense/config.yaml")
SYSTEM_STATE_DIR = Path("/var/lib/csi-sense")
SYSTEM_SOCKET_DIR = Path("/run/csi-sense")
TABLES = ("receivers", "rooms")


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


@dataclass(frozen=True)
class Retention:
    keep_days: float = 30
    budget_mb: float = 400


@dataclass(frozen=True)
class Dashboard:
    listen: Endpoint = Endpoint("127.0.0.1", 8550)  # noqa: RUF009 (a tuple)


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
    history: Retention = field(default_factory=Retention)
    dashboard: Dashboard = field(default_factory=Dashboard)
    receivers: Table = field(default_factory=dict)
    rooms: Table = field(default_factory=dict)

    @cached_property
    def sources(self) -> dict[str, Source]:
        """By receiver."""
        if not self.receivers:
            return {UNNAMED: Udp(*self.listen[:2]) if self.listen else Interface(self.interface)}
        if self.listen:
            raise CsiSenseError("listen: with `receivers`, it belongs to one of them")
        return parse_receivers(self.receivers)

    @cached_property
    def all_rooms(self) -> list[RoomConfig]:
        """Without `rooms`, one room that is called `name` and has every receiver."""
        rooms = parse_rooms(self.rooms, self.sources, self.sensing) or {
            self.name: ([bare_link(name, self.sources, self.sensing) for name in self.sources], self.sensing)
        }
        own = own_radio(self.sources)

        def likeliest_first(name: str) -> tuple[bool, bool]:
            return not find_name(self.name, [name]), all(link.receiver != own for link in rooms[name][0])

        first = first_room(self.state_dir, sorted(rooms, key=likeliest_first), listed=bool(self.rooms))
        folders = {
            name: self.state_dir if name == first else own_folder(self.state_dir, name) for name in rooms
        }
        return [
            RoomConfig(name, tuple(links), sensing, folders[name], is_first=name == first)
            for name, (links, sensing) in rooms.items()
        ]

    def room(self, name: str | None = None) -> RoomConfig:
        """Without a name there must be only one."""
        rooms = {room.name: room for room in self.all_rooms}
        return rooms[choose_room(name, list(rooms))]

    @property
    def sockets(self) -> Path:
        return self.socket_dir or (
            SYSTEM_SOCKET_DIR if self.state_dir == SYSTEM_STATE_DIR else self.state_dir
        )

    def with_values(self, values: Mapping[str, object]) -> Config:
        """A copy with keys such as `mqtt.broker` set from their text. None leaves a key as it is."""
        config = self
        for key, text in values.items():
            if key in TABLES and isinstance(text, Mapping):
                config = replace(config, **{key: text})  # type: ignore[arg-type]
            elif text is not None:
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
            config = settled(config.with_values(values))
    return config.with_values({"state_dir": state_dir})


def settled(config: Config) -> Config:
    """Checked for the faults between keys, and with `interface` as `receivers` has it."""
    config.all_rooms  # noqa: B018 (finds those faults)
    radio = config.sources[own_radio(config.sources)]
    return replace(config, interface=radio.name) if isinstance(radio, Interface) else config


def choose_room(name: str | None, names: list[str]) -> str:
    if name is None and len(names) == 1:
        return names[0]
    if name is None:
        raise CsiSenseError(f"there are several rooms; name one with --room: {', '.join(names)}")
    if found := find_name(name, names):
        return found
    raise CsiSenseError(f"there is no room {name[:80]!r}, only {', '.join(names)}")


PARSERS: dict[str, Callable[[str], Any]] = {
    "name": parse_name,
    "interface": parse_interface,
    "listen": parse_listen,
    "state_dir": parse_path,
    "socket_dir": parse_path,
    "model": matching(".+", "a model's name or path"),
    "sensing.sender": parse_address,
    **{f"sensing.{key}": number(*limits) for key, limits in SENSING_RANGES.items()},
    "mqtt.broker": parse_broker,
    "mqtt.username": matching(".{1,1000}", "a user name"),
    "mqtt.password_file": parse_path,
    "mqtt.ca_file": parse_path,
    "mqtt.cert_file": parse_path,
    "mqtt.key_file": parse_path,
    "mqtt.keepalive_s": number(1, 3600),
    "mqtt.discovery": parse_switch,
    "mqtt.discovery_prefix": lambda text: "/".join(map(parse_name, text.strip("/").split("/"))),
    "radio.channel": Channel.parse,
    "traffic.target": matching(r"[\w:][\w.:%-]{0,252}", "a host's name or address"),
    "traffic.rate_hz": number(1, 1000),
    "history.keep_days": parse_days,
    "history.budget_mb": number(20, 100_000),
    "dashboard.listen": lambda text: parse_endpoint(text, {"http": 8550}, "127.0.0.1:8550"),
}
