"""Find the CSI frames among network packets, a whole batch at a time."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from csi_sense.capture.formats import neutral, nexmon, ruview
from csi_sense.capture.formats.records import counted, kinds_of, numbers_at
from csi_sense.capture.frames import Frames, Placed
from csi_sense.capture.tally import MALFORMED, OTHER_TRAFFIC, RAW_WIFI, TRUNCATED, Tally

NEXMON_PORT = 5500
ETHERNET = 1
RAW_IP = 101
# By pcap link type: BSD loopback, Ethernet, raw IP (two codes) and Linux cooked (two versions).
LINK_HEADER_BYTES = {0: 4, ETHERNET: 14, RAW_IP: 0, 228: 0, 113: 16, 276: 20}
RAW_WIFI_LINKS = {105, 119, 127}
UDP_HEADER_BYTES = 8
DECODERS = {
    int.from_bytes(nexmon.MAGIC): nexmon.decode,
    int.from_bytes(neutral.MAGIC[:2]): neutral.decode,
    int.from_bytes(ruview.MAGIC[:2]): ruview.decode,
}
"""By a payload's first two bytes. Each takes payloads of one size, and gives copies of those that are CSI."""


@dataclass(frozen=True, slots=True)
class Packets:
    """Packets that lie in one buffer."""

    buffer: NDArray[np.uint8]
    start: NDArray[np.int64]
    size: NDArray[np.int64]
    time: NDArray[np.float64]
    link_type: int | None
    """One of `LINK_HEADER_BYTES`, or None for bare UDP payloads."""

    def numbers(self, at: NDArray[np.int64]) -> NDArray[np.uint16]:
        return numbers_at(self.buffer, at, ">u2")


def why_no_csi(link_type: int) -> str:
    """For a link type that is not in `LINK_HEADER_BYTES`."""
    return RAW_WIFI if link_type in RAW_WIFI_LINKS else OTHER_TRAFFIC


def find_frames(packets: Packets, tally: Tally) -> list[Frames]:
    """The CSI frames in arrival order, as copies. Every other packet is counted by reason."""
    parts, skipped = sort_packets(packets)
    for reason, places in skipped.items():
        tally.skip(reason, len(places))
    return counted(parts, tally)


def sort_packets(packets: Packets) -> tuple[list[Placed], dict[str, NDArray[np.intp]]]:
    """The frames, kind by kind, and the places of the other packets by reason."""
    if len(packets.buffer) < UDP_HEADER_BYTES:
        return [], {OTHER_TRAFFIC: np.arange(len(packets.start))}
    start, size, is_udp, to_us = _payloads(packets)
    whole = start + size <= packets.start + packets.size
    places = np.flatnonzero(is_udp & whole)
    magic_and_size = packets.numbers(start).astype(np.int64) << 32 | size
    parts: list[Placed] = []
    for kind, rows in kinds_of(magic_and_size[places]):
        magic, payload_bytes = divmod(kind, 2**32)
        if decode := DECODERS.get(magic):
            alike = places[rows]
            decoded = decode(packets.buffer, start[alike], payload_bytes, packets.time[alike])
            parts += [(alike[among], frames) for among, frames in decoded]
    if sum(len(used) for used, _ in parts) == len(start):
        return parts, {}
    left = np.ones(len(start), bool)
    for used, _ in parts:
        left[used] = False
    meant_as_csi = to_us & ~ruview.is_other_report(packets.buffer, start)
    reasons = {
        TRUNCATED: meant_as_csi & ~whole,
        MALFORMED: meant_as_csi & whole & left,
        OTHER_TRAFFIC: ~meant_as_csi & left,
    }
    return parts, {reason: np.flatnonzero(rows) for reason, rows in reasons.items()}


def _payloads(
    packets: Packets,
) -> tuple[NDArray[np.int64], NDArray[np.integer], NDArray[np.bool_], NDArray[np.bool_]]:
    """Start and stated size of each UDP payload, whether it is one, and whether it is sent to our port."""
    if packets.link_type is None:
        everything = np.ones(len(packets.start), bool)
        return packets.start, packets.size, everything, everything
    ip = packets.start + LINK_HEADER_BYTES[packets.link_type]
    version_and_length = packets.numbers(ip) >> 8
    udp = ip + 4 * (version_and_length & 15)
    start = udp + UDP_HEADER_BYTES
    is_udp = (version_and_length >> 4 == 4) & (packets.numbers(ip + 8) & 255 == 17)
    is_udp &= start <= packets.start + packets.size
    # The UDP length counts, because the firmware pads some packets.
    size = packets.numbers(udp + 4) - np.uint16(UDP_HEADER_BYTES)
    return start, size, is_udp, is_udp & (packets.numbers(udp + 2) == NEXMON_PORT)
