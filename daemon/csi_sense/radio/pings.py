"""Steady pings to a Wi-Fi device. The router sends each one over the air and acknowledges each reply."""

import ipaddress
import os
import select
import socket
import statistics
import struct
import time
from contextlib import suppress
from dataclasses import dataclass, field
from threading import Event

from csi_sense.errors import CsiSenseError

FASTEST_WIFI_S = 0.0008
DOZING_S = 0.05
PADDING_BYTES = 200
_ECHO_REPLY, _ECHO_REQUEST = 0, 8
_BODY = struct.Struct(f"!8sd{PADDING_BYTES}x")


class UnknownTargetError(CsiSenseError):
    """A name has no address, as when its device is off."""


@dataclass
class Echoes:
    sent: int = 0
    round_trips_s: list[float] = field(default_factory=list)


@dataclass(frozen=True)
class Pings:
    address: str
    rate_hz: float

    def __str__(self) -> str:
        return f"Pinging {self.address}"

    @property
    def cost(self) -> str:
        return f"That is {self.rate_hz * (28 + _BODY.size) * 8 / 1e6:.2g} Mbit/s each way."

    def send(self, seconds: float, stop: Event) -> str:
        return f"{self.address} {likely_cause(ping(self.address, self.rate_hz, seconds, stop))}"

    def are_answered(self, seconds: float) -> bool:
        return bool(ping(self.address, self.rate_hz, seconds, Event()).round_trips_s)


def resolve(target: str, router: str | None) -> str:
    try:
        address = socket.gethostbyname(target)
    except (OSError, UnicodeError):
        raise UnknownTargetError(f"cannot find an IPv4 address for {target}") from None
    check_address(address, router)
    return address


def check_address(address: str, router: str | None) -> None:
    parsed = ipaddress.ip_address(address)
    if parsed.is_global or parsed.is_multicast or parsed.is_unspecified or parsed.is_reserved:
        raise CsiSenseError(f"{address} is not a device on your own network: name one on your Wi-Fi")
    if address == router:
        raise CsiSenseError(
            f"{address} is the router, which the Pi reaches by cable, so nothing would go on the air: "
            "name a mains-powered Wi-Fi device, such as a speaker, or `broadcast`"
        )


def ping(address: str, rate_hz: float, seconds: float, stop: Event) -> Echoes:
    """Our own loop, because the system's ping spins a whole core at these rates."""
    echoes, mark = Echoes(), os.urandom(8)
    with _open_icmp() as icmp:
        due = time.monotonic()
        end = due + seconds
        while (now := time.monotonic()) < end and not stop.is_set():
            if now >= due:
                # A cable that is out, or a full queue, shows as missing replies.
                with suppress(OSError):
                    icmp.sendto(_request(mark, echoes.sent), socket.MSG_DONTWAIT, (address, 0))
                echoes.sent += 1
                due = max(due + 1 / rate_hz, now)  # No burst to catch up after a stall.
            elif select.select([icmp], [], [], min(due, end) - now)[0]:
                # Only a raw socket puts the IP header first, so count from the end.
                reply = icmp.recv(2048)[-8 - _BODY.size :]
                if reply[0] == _ECHO_REPLY and reply[8:16] == mark and len(reply) == 8 + _BODY.size:
                    echoes.round_trips_s.append(time.monotonic() - _BODY.unpack(reply[8:])[1])
    return echoes


def _open_icmp() -> socket.socket:
    """Users may have the first kind, by net.ipv4.ping_group_range; root and the service have the second."""
    for kind in (socket.SOCK_DGRAM, socket.SOCK_RAW):
        with suppress(PermissionError):
            return socket.socket(socket.AF_INET, kind, socket.IPPROTO_ICMP)
    raise CsiSenseError("this system lets only root send pings: run it again with sudo")


def _request(mark: bytes, number: int) -> bytes:
    head = bytes([_ECHO_REQUEST, 0])
    tail = mark[:2] + (number % 2**16).to_bytes(2) + _BODY.pack(mark, time.monotonic())
    return head + (-int.from_bytes(head + tail) % 0xFFFF).to_bytes(2) + tail


def likely_cause(echoes: Echoes) -> str:
    times = echoes.round_trips_s
    if not times:
        return "does not answer, so it is off, asleep or ignores pings; name another device"
    if len(times) < 0.7 * echoes.sent or statistics.median(times) > DOZING_S:
        return "answers late or seldom, so it is probably asleep; name a mains-powered device"
    if min(times) < FASTEST_WIFI_S:
        return "answers so fast that it is probably wired; name a device on Wi-Fi"
    return (
        "answers over Wi-Fi, but on the other band, at another access point, or in frames that the Pi cannot "
        "decode (two streams or Wi-Fi 6, as most TVs use); name a simpler device, or try `broadcast`"
    )
