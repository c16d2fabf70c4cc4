"""Finding ESP32 boards that the config does not have yet: on USB, and sending over the network."""

import itertools
import os
import select
import socket
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from csi_sense.capture.sources import Serial, Source, Udp
from csi_sense.config.receivers import Entry, is_loopback
from csi_sense.config.values import Endpoint
from csi_sense.errors import explained
from csi_sense.radio.host import Host
from csi_sense.radio.listening import countdown
from csi_sense.terminal import say

USB_PORTS = "/dev/serial/by-path"
"""By the socket that they are in. Numbers change at a reboot, and cheap boards share one serial number."""
FIRST_UDP_PORT = 5005
"""RuView's default."""
PROBE_S = 1.5


def usb_boards(host: Host, known: Iterable[Source]) -> Iterator[Entry]:
    """A port that another program has open, such as a Zigbee stick's, is left alone."""
    seen = {os.path.realpath(source.port) for source in known if isinstance(source, Serial)}
    held = _open_devices()
    for port in sorted(host.path(USB_PORTS).glob("*")):
        if (device := os.path.realpath(port)) in seen or not port.exists():
            continue
        seen.add(device)
        if port.stat().st_rdev in held:
            say(f"{device} is in use by another program, so it is left alone.")
        else:
            yield {"serial": str(port)}


def _open_devices() -> set[int]:
    """By number, since a container has other names for them."""
    devices = set()
    for process in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            for descriptor in (process / "fd").iterdir():
                with suppress(OSError):
                    devices.add(descriptor.stat().st_rdev)
    return devices


def next_udp_port(known: Iterable[Source]) -> Endpoint:
    """Each board on the network sends to a port of its own."""
    taken = {source.port for source in known if isinstance(source, Udp)}
    return Endpoint("0.0.0.0", next(port for port in itertools.count(FIRST_UDP_PORT) if port not in taken))


def network_board(place: Endpoint, only_from: str | None) -> Entry | None:
    """The board that sends there, pinned to its address."""
    if only_from is None and is_loopback(place.host):
        return {"listen": str(place)}
    addresses = [only_from] if only_from else _senders_to(place)
    if not addresses:
        say(f"Nothing is sent to port {place.port}, where the next board on Wi-Fi should send.")
        return None
    if len(addresses) > 1:
        say(
            f"{', '.join(addresses)} all send to port {place.port}. Taking the first: give each its own port."
        )
    return {"listen": str(place), "from": addresses[0]}


def _senders_to(place: Endpoint) -> list[str]:
    family = socket.AF_INET6 if ":" in place.host else socket.AF_INET
    with explained(f"cannot listen on {place}"), socket.socket(family, socket.SOCK_DGRAM) as udp:
        udp.bind(place[:2])
        ready = (udp for left_s in countdown(PROBE_S) if select.select([udp], [], [], left_s)[0])
        return sorted({each.recvfrom(1)[1][0] for each in ready})
