"""Starts the real daemon and a broker in a temporary folder, on loopback, and removes them afterwards."""

from __future__ import annotations

import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Collection, Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

from csi_sense.config.file import config_text
from csi_sense.config.keys import load_config
from csi_sense.demo.script import PRESENCE_HOLD_S
from csi_sense.errors import CsiSenseError
from csi_sense.ipc.children import die_with_parent, stop_child
from csi_sense.ipc.client import Client
from csi_sense.mqtt.connection import Connection
from csi_sense.mqtt.topics import base_topic

SHOWN_TOPICS = ("signal", "activity", "motion", "presence")
START_S = 60.0


@dataclass(frozen=True)
class Stage:
    client: Client
    udp_ports: dict[str, int]
    """By room."""
    subscriber: Connection
    """Its inbox fills with what the daemon publishes on the shown topics."""


def free_port(kind: socket.SocketKind = socket.SOCK_STREAM) -> int:
    with socket.socket(type=kind) as probe:
        probe.bind(("127.0.0.1", 0))
        return int(probe.getsockname()[1])


def _publishes(client: Client) -> bool:
    return client.running() and all(status.mqtt.connected for status in client.statuses())


@contextmanager
def stage(rooms: Collection[str]) -> Iterator[Stage]:
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="csi-sense-demo-")))
        udp_ports, mqtt_port = {room: free_port(socket.SOCK_DGRAM) for room in rooms}, free_port()
        config, log = folder / "config.yaml", stack.enter_context((folder / "log").open("w+"))
        values = {
            "receivers": {room: {"listen": f"127.0.0.1:{port}"} for room, port in udp_ports.items()},
            "rooms": {room: {"links": [room]} for room in rooms},
            "mqtt.broker": f"127.0.0.1:{mqtt_port}",
            "sensing.presence_hold_s": PRESENCE_HOLD_S,
        }
        config.write_text(config_text(values), encoding="utf-8")
        run = ["csi_sense", "run", "--config", str(config), "--state-dir", str(folder)]
        children = [
            subprocess.Popen([sys.executable, "-P", "-m", *words], stderr=log, preexec_fn=die_with_parent)
            for words in (["csi_sense.demo.broker", str(mqtt_port)], run)
        ]
        for child in children:
            stack.callback(stop_child, child)

        settings = load_config(config, folder)
        topics = [f"{base_topic(room)}/{leaf}" for room in rooms for leaf in SHOWN_TOPICS]
        subscriber = stack.enter_context(
            closing(Connection(settings.mqtt, "demo-view", lambda: None, topics))
        )
        subscriber.start()
        client, deadline = Client(settings.sockets), time.monotonic() + START_S
        while not (subscriber.connected and _publishes(client)):
            if time.monotonic() > deadline or any(child.poll() is not None for child in children):
                log.seek(0)
                raise CsiSenseError(f"the demo did not start: {['no answer', *log.read().splitlines()][-1]}")
            time.sleep(0.1)
        yield Stage(client, udp_ports, subscriber)
