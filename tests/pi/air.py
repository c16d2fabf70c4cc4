"""What the stand-in Pi hears: simulated frames from the senders on the channel it is armed for."""

import socket
import threading
import time
from collections import Counter
from functools import cache
from pathlib import Path

import numpy as np

from csi_sense.capture.channels import Channel
from csi_sense.capture.frames import Frames
from csi_sense.capture.writer import datagrams
from csi_sense.simulation import simulate

ROUTER, NEIGHBOUR = 0x3CA62F010203, 0x001122334455
TICK_S = 0.02


@cache
def scene(activity, bins):
    return np.concatenate([datagrams(frames) for frames in simulate([(activity, 30)], bins=bins)])


def echo_requests():
    """How many pings this machine has received, as the kernel counts them."""
    names, values = (
        line.split() for line in Path("/proc/net/snmp").read_text().splitlines() if line[:5] == "Icmp:"
    )
    return int(values[names.index("InEchos")])


class Air:
    def __init__(self, pi):
        self.pi = pi
        self.senders = {ROUTER: ("44/80", 50), NEIGHBOUR: ("6/20", 10)}
        """Each one's channel and frames a second."""
        self.activity = "empty"
        self.carries_pings = True
        self._sent = Counter()
        self._thread = None
        self._stop = threading.Event()

    def payloads(self, seconds, pings=0):
        state, rows = self.pi.state, []
        armed = state["collecting"] and state["monitor"] and not {"stalled", "crashed"} & set(state["faults"])
        for sender, (name, rate_hz) in list(self.senders.items()):
            channel = Channel.parse(name)
            if armed and channel.chanspec == state["chanspec"]:
                sent = self._sent[sender]
                self._sent[sender] += rate_hz * seconds + pings * (sender == ROUTER)
                source = scene(self.activity, channel.width_mhz * 64 // 20)
                for number in range(int(sent), int(self._sent[sender])):
                    rows.append(source[number % len(source)].copy())
                    rows[-1][4:10] = list(sender.to_bytes(6))
                    rows[-1][14:16] = list(channel.chanspec.to_bytes(2, "little"))
        return rows

    def listen(self, seconds):
        """Without the wait."""
        rows = self.payloads(seconds)
        return [Frames(1.8e9 + np.linspace(0, seconds, len(rows)), np.array(rows))] if rows else []

    def start(self, send):
        for activity, bins in (("empty", 256), ("empty", 64)):
            scene(activity, bins)
        self._thread = threading.Thread(target=self._broadcast, args=(send,), daemon=True)
        self._thread.start()

    def start_udp(self, port):
        def send(payload):
            with socket.socket(type=socket.SOCK_DGRAM) as udp:
                udp.sendto(payload, ("127.0.0.1", port))

        self.start(send)

    def stop(self):
        self._stop.set()
        if self._thread:
            self._thread.join()

    def _broadcast(self, send):
        then, pings_then = time.monotonic(), echo_requests()
        while not self._stop.wait(TICK_S):
            now, pings = time.monotonic(), echo_requests()
            for payload in self.payloads(now - then, (pings - pings_then) * self.carries_pings):
                send(payload.tobytes())
            then, pings_then = now, pings
