"""Steady broadcasts by cable. The router repeats each over the air, at a slow rate that any chip decodes."""

import ipaddress
import socket
import time
from contextlib import suppress
from dataclasses import dataclass
from threading import Event

from csi_sense.errors import CsiSenseError, explained
from csi_sense.radio import network
from csi_sense.radio.host import Host

MOST_HZ = 200
DISCARD_PORT = 9
PAYLOAD = b"csi-sense"
FRAME_BITS = 8 * (80 + len(PAYLOAD))
"""On the air, with the headers of UDP, IP, LLC, WPA2 and 802.11."""
AIRTIME_S = {"5 GHz": 26e-6 + FRAME_BITS / 6e6, "2.4 GHz": 192e-6 + FRAME_BITS / 1e6}
"""Preamble and frame, at each band's slowest rate."""


@dataclass(frozen=True)
class Broadcasts:
    own: ipaddress.IPv4Interface
    """This machine's address on the router's subnet."""
    rate_hz: float

    @classmethod
    def on_local_subnet(cls, host: Host, rate_hz: float) -> "Broadcasts":
        own = network.own_address(host)
        if own is None or not own.ip.is_private:
            raise CsiSenseError("broadcasts need an address on your router's own, private IPv4 network")
        if rate_hz > MOST_HZ:
            raise CsiSenseError(f"broadcasts are slow on the air: set traffic.rate_hz to {MOST_HZ} at most")
        return cls(own, rate_hz)

    def __str__(self) -> str:
        return f"Broadcasting to {self.own.network}"

    @property
    def cost(self) -> str:
        shares = " and ".join(f"{self.rate_hz * each:.1%} at {band}" for band, each in AIRTIME_S.items())
        return f"Each Wi-Fi network that repeats them spends airtime on it: up to {shares}."

    def send(self, seconds: float, stop: Event) -> str:
        with explained(f"cannot broadcast from {self.own.ip}"), self._open() as udp:
            due = time.monotonic()
            end = due + seconds
            while (now := time.monotonic()) < end and not stop.wait(due - now):
                with suppress(OSError):  # A cable that is out, or a full queue.
                    udp.sendto(PAYLOAD, (str(self.own.network.broadcast_address), DISCARD_PORT))
                due = max(due + 1 / self.rate_hz, now)  # No burst to catch up after a stall.
        return (
            "the router filters broadcasts, has no Wi-Fi device to send them to, or uses an 802.11b rate; "
            "name a device to ping"
        )

    def _open(self) -> socket.socket:
        udp = socket.socket(socket.AF_INET, socket.SOCK_DGRAM | socket.SOCK_NONBLOCK)
        udp.setsockopt(socket.SOL_SOCKET, socket.SO_BROADCAST, 1)
        # Should the subnet change under us, nothing may leave by way of the router.
        udp.setsockopt(socket.SOL_SOCKET, socket.SO_DONTROUTE, 1)
        udp.bind((str(self.own.ip), 0))
        return udp
