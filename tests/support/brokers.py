"""A real broker: Mosquitto where it is installed, else the demo's embedded one."""

import os
import shutil
import signal
import socket
import subprocess
import sys

import pytest
from paho.mqtt.client import CallbackAPIVersion, Client

from csi_sense.demo.stage import free_port
from support.processes import wait_for

MOSQUITTO = shutil.which("mosquitto", path=f"{os.environ['PATH']}:/usr/sbin")
USER = "sensor"


class Broker:
    def __init__(self, folder, password=None, settings=""):
        """`settings` are more lines of mosquitto.conf."""
        if (password or settings) and not MOSQUITTO:
            pytest.skip("passwords and TLS need Mosquitto, which is not installed")
        self.folder, self.password, self.settings = folder, password, settings
        self.port = free_port()
        self.url = f"mqtt://127.0.0.1:{self.port}"
        self.process = None
        self._watchers = []

    def start(self):
        """Start it, with no retained messages."""
        command = [sys.executable, "-m", "csi_sense.demo.broker", str(self.port)]
        if MOSQUITTO:
            # Run by root, it would otherwise become a user who cannot read the test's files.
            lines = [
                "user root",
                f"listener {self.port} 127.0.0.1",
                f"allow_anonymous {not self.password}".lower(),
            ]
            if self.password:
                logins = self.folder / "logins"
                subprocess.run(["mosquitto_passwd", "-b", "-c", logins, USER, self.password], check=True)
                lines.append(f"password_file {logins}")
            (self.folder / "mosquitto.conf").write_text("\n".join([*lines, self.settings, ""]))
            command = [MOSQUITTO, "-c", self.folder / "mosquitto.conf"]
        self.process = subprocess.Popen(command, stderr=subprocess.DEVNULL)
        wait_for(self._listens, "the broker to listen")
        return self

    def _listens(self):
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.port)) == 0

    def stop(self):
        while self._watchers:
            self._watchers.pop().client.disconnect()
        if self.process:
            self.process.kill()
            self.process.wait(30)

    def freeze(self):
        self.process.send_signal(signal.SIGSTOP)

    def thaw(self):
        self.process.send_signal(signal.SIGCONT)

    def watch(self):
        """A new subscriber to everything; it begins with the retained messages."""
        self._watchers.append(Watcher(self))
        return self._watchers[-1]


class Watcher:
    def __init__(self, broker):
        self.messages = []
        self.latest = {}
        self.client = Client(CallbackAPIVersion.VERSION2)
        if broker.password:
            self.client.username_pw_set(USER, broker.password)
        subscribed = []
        self.client.on_connect = lambda client, *_: client.subscribe("#")
        self.client.on_subscribe = lambda *_: subscribed.append(True)
        self.client.on_message = self._note
        self.client.connect("127.0.0.1", broker.port)
        self.client.loop_start()
        wait_for(lambda: subscribed, "the subscription")

    def _note(self, _client, _data, message):
        self.messages.append((message.topic, message.payload.decode(errors="replace")))
        self.latest[message.topic] = self.messages[-1][1]

    def payloads(self, topic):
        return [payload for heard, payload in self.messages if heard == topic]

    def wait(self, topic, wanted=bool):
        """The topic's latest payload, once it equals `wanted` or passes it."""
        passes = wanted if callable(wanted) else wanted.__eq__

        def passing():
            payload = self.latest.get(topic)
            return payload is not None and passes(payload) and [payload]

        return wait_for(passing, lambda: f"{topic} to be {wanted!r}; heard {self.payloads(topic)[-5:]}")[0]

    def publish(self, topic, payload, retain=False):
        self.client.publish(topic, payload, qos=1, retain=retain).wait_for_publish(30)
