"""The installed daemon in a folder of its own, with something to sense."""

import itertools
import json
import socket
import subprocess
import threading
from contextlib import suppress
from functools import cache

import msgspec

from csi_sense.capture.playback import paced, sent_as_udp
from csi_sense.capture.writer import FILE_HEADER, pcap_records
from csi_sense.config.file import config_text
from csi_sense.demo.stage import free_port
from csi_sense.ipc.client import Client
from csi_sense.simulation import simulate
from support.processes import BIN, wait_for

TOPICS = "csi-sense/test"
CLIP_S = 40


@cache
def clip(activity, seconds=CLIP_S, seed=0):
    """Simulated frames, all in one room unless the seed says otherwise."""
    return list(simulate([(activity, seconds)], seed=seed))


class Daemon:
    """Named `test`. Fed on standard input, where stream time may outrun the clock, or else as UDP."""

    def __init__(self, folder, broker=None, udp=False, settings=None):
        self.state_dir, self.config, self._log = folder / "state", folder / "config.yaml", folder / "log"
        self.options = ["--config", str(self.config)]
        self.port = free_port(socket.SOCK_DGRAM) if udp else None
        self.settings = {
            "name": "test",
            "state_dir": self.state_dir,
            "listen": self.port and f"127.0.0.1:{self.port}",
            "mqtt.broker": broker and broker.url,
            **(settings or {}),
        }
        self.profile = self.state_dir / "profile.zip"
        self.client = Client(self.settings.get("socket_dir", self.state_dir))
        self.process = self._player = None
        self.stream_time = 1.8e9
        """Where the next frames played on standard input begin."""

    def start(self, wrapper=(), env=None):
        self.config.write_text(config_text(self.settings), encoding="utf-8")
        piped = not self.port and not self.settings.keys() & {"interface", "receivers"}
        command = [*wrapper, BIN / "csi-sensed", *self.options, *(["--input", "-"] if piped else [])]
        with self._log.open("a") as log:
            self.process = subprocess.Popen(command, stdin=subprocess.PIPE, stderr=log, bufsize=0, env=env)
        self.process.stdin.write(FILE_HEADER)
        wait_for(lambda: self.client.running() or self.process.poll() is not None, "the daemon to start")
        assert self.process.poll() is None, self.log
        self.client.statuses()
        return self

    def stop(self):
        """Its exit status."""
        self.act(None)
        self.process.terminate()
        try:
            return self.process.wait(30)
        finally:
            self.process.kill()
            self.process.stdin.close()

    @property
    def log(self):
        return self._log.read_text()

    def status(self, room=None):
        """As `csi-sense status --json` has it."""
        return json.loads(msgspec.json.encode(Client(self.client.sockets, room).status()))

    def wait(self, condition, what="the status", room=None):
        """The first status that passes."""

        def passing():
            return condition(status := self.status(room)) and status

        return wait_for(passing, lambda: f"{what}; it is {self.status(room)}\n{self.log}")

    def play(self, batches, speed=5, until=lambda: False):
        """Returns when all is sent. UDP is always in real time."""
        pieces = sent_as_udp(paced(batches, 0.01), self.port) if self.port else self._piped(batches, speed)
        any(until() for _ in pieces)

    def _piped(self, batches, speed):
        shift = None
        for frames in paced(batches, speed=speed):
            shift = self.stream_time - frames.time[0] if shift is None else shift
            self.process.stdin.write(pcap_records(frames.shifted(shift)))
            self.stream_time = frames.time[-1] + shift + 0.01
            yield

    def act(self, activity, speed=5, every=1):
        """Keep a simulated person at it in the background. None is silence; `every` thins the packets."""
        batches = activity and [frames[::every] for frames in clip(activity)]
        laps = (each.shifted(lap * CLIP_S) for lap in itertools.count() for each in batches)
        self.keep_playing(activity and laps, speed)

    def keep_playing(self, batches, speed=1):
        """In the background, in place of what played before."""
        if self._player:
            self._done.set()
            self._player.join()
        self._done, self._player = threading.Event(), None
        if batches:
            self._player = threading.Thread(target=self._loop, args=(batches, speed), daemon=True)
            self._player.start()

    def _loop(self, batches, speed):
        with suppress(BrokenPipeError):
            self.play(batches, speed, self._done.is_set)
