"""What the stand-in Pi hears: simulated frames from the senders on the channel it is armed for."""

import socket
import threading
import time
from collections import Counter
from functools import cache
from pathlib import Path

import numpy as np

from csi_sense.capture.channels import Channel
from csi_sense.capture.packets import Packets, find_frames
from csi_sense.capture.tally import Tally
from csi_sense.capture.writer import datagrams
from csi_sense.simulation import simulate

ROUTER, NEIGHBOUR = 0x3CA62F010203, 0x001122334455
TICK_S = 0.02
BEACONS_HZ = 10
DEAF_S = 0.0005
"""While the chip reads out one frame's CSI, it misses others. The length is a guess."""


@cache
def scene(activity, bins, narrow):
    """Narrow frames leave the upper half of the band all but empty."""
    rows = np.concatenate([datagrams(frames) for frames in simulate([(activity, 30)], bins=bins)])
    if narrow:
        rows[:, 18 : 18 + 2 * bins].view("<i2")[:] //= 50
    return rows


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
        """Each one's channel, and its frames a second that give CSI."""
        self.activity = "empty"
        self.walk_reaches = None
        """The senders whose path crosses the room, if not all."""
        self.carries_pings = True
        """Not where the device answers in frames that the Pi cannot decode."""
        self.broadcasts = lambda: 0
        """Counts those that have reached the router by cable."""
        self._sent = Counter()
        self._thread = None
        self._stop = threading.Event()

    def act(self, activity):
        self.activity = activity

    def payloads(self, seconds, traffic=0):
        state, rows = self.pi.state, []
        armed = state["collecting"] and state["monitor"] and not {"stalled", "crashed"} & set(state["faults"])
        tuning = Channel.from_chanspec(state["chanspec"])
        passed = {
            sender: (Channel.parse(name), rate_hz)
            for sender, (name, rate_hz) in list(self.senders.items())
            if armed and Channel.parse(name).primary == tuning.primary
            if sender in (state["filter"] or [sender])
        }
        for sender, (channel, rate_hz) in passed.items():
            count = rate_hz * seconds + traffic * (sender == ROUTER)
            if channel != tuning and channel.width_mhz >= tuning.width_mhz:
                # Too wide to decode, which leaves the beacons. At 2.4 GHz they are 802.11b, and give no CSI.
                count = BEACONS_HZ * seconds * channel.is_5_ghz
            others_hz = sum(rate for other, (_, rate) in passed.items() if other != sender)
            sent = self._sent[sender]
            self._sent[sender] += count * max(1 - others_hz * DEAF_S, 0)
            activity = self.activity if sender in (self.walk_reaches or [sender]) else "empty"
            source = scene(activity, tuning.width_mhz * 64 // 20, channel.width_mhz < tuning.width_mhz)
            for number in range(int(sent), int(self._sent[sender])):
                rows.append(source[number % len(source)].copy())
                rows[-1][4:10] = list(sender.to_bytes(6))
                rows[-1][14:16] = list(tuning.chanspec.to_bytes(2, "little"))
        return rows

    def listen(self, seconds):
        """Without the wait."""
        rows = self.payloads(seconds)
        if not rows:
            return []
        sizes, times = np.full(len(rows), len(rows[0])), 1.8e9 + np.linspace(0, seconds, len(rows))
        return find_frames(Packets(np.concatenate(rows), sizes.cumsum() - sizes, sizes, times, None), Tally())

    def start(self, send):
        for activity, bins in (("empty", 256), ("empty", 64)):
            scene(activity, bins, False)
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

    def _traffic(self):
        return echo_requests() * self.carries_pings + self.broadcasts()

    def _broadcast(self, send):
        then, traffic_then = time.monotonic(), self._traffic()
        while not self._stop.wait(TICK_S):
            now, traffic = time.monotonic(), self._traffic()
            for payload in self.payloads(now - then, max(traffic - traffic_then, 0)):
                send(payload.tobytes())
            then, traffic_then = now, traffic
