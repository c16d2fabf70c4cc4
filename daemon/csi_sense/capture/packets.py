"""Find the CSI frames among network packets, a whole batch at a time."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass, field
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from csi_sense.capture.frames import HEADER_BYTES, MAGIC, Frames
from csi_sense.errors import CsiSenseError

NEXMON_PORT = 5500
ETHERNET = 1
RAW_IP = 101
# By pcap link type: BSD loopback, Ethernet, raw IP (two codes) and Linux cooked (two versions).
LINK_HEADER_BYTES = {0: 4, ETHERNET: 14, RAW_IP: 0, 228: 0, 113: 16, 276: 20}
RAW_WIFI_LINKS = {105, 119, 127}
UDP_HEADER_BYTES = 8
LONG_HEADER_BYTES = 44
# Where the long header keeps each byte of the short one.
SHORT_FROM_LONG = [0, 1, 26, 22, *range(10, 16), 24, 25, *range(38, 44)]
IS_CSI_SIZE = np.zeros(2**16, bool)
IS_CSI_SIZE[np.add.outer([HEADER_BYTES, LONG_HEADER_BYTES], [4 * 64, 4 * 128, 4 * 256])] = True

OTHER_TRAFFIC = "other traffic"
MALFORMED = "malformed"
TRUNCATED = "truncated"


@dataclass(frozen=True, slots=True)
class Packets:
    """Packets that lie in one buffer."""

    buffer: NDArray[np.uint8]
    start: NDArray[np.int64]
    size: NDArray[np.int64]
    time: NDArray[np.float64]
    link_type: int | None
    """A pcap link type, or None for bare UDP payloads."""

    def numbers(self, at: NDArray[np.int64]) -> NDArray[np.uint16]:
        """Big-endian 16-bit numbers. Past a packet's end they are junk, which the size checks outvote."""
        unaligned: NDArray[np.uint16] = np.ndarray(len(self.buffer) - 1, ">u2", self.buffer, strides=(1,))
        return unaligned[np.minimum(at, len(unaligned) - 1)]


@dataclass(slots=True)
class Tally:
    """What became of the packets of one source."""

    frames: int = 0
    skipped: Counter[str] = field(default_factory=Counter)
    cut_off: bool = False
    """The capture ends inside a packet."""

    def why_no_frames(self) -> str:
        if self.skipped[TRUNCATED]:
            return "its CSI packets are cut short by the snap length; capture again with tcpdump -s 0"
        if self.skipped[MALFORMED]:
            return f"its packets to port {NEXMON_PORT} are not Nexmon CSI at 20, 40 or 80 MHz"
        if self.skipped:
            return f"it holds only other traffic; capture with tcpdump -i wlan0 dst port {NEXMON_PORT}"
        return "it holds no whole packet"


def find_frames(packets: Packets, tally: Tally) -> list[Frames]:
    """The CSI frames in arrival order, as copies. Every other packet is counted by reason."""
    if len(packets.buffer) < HEADER_BYTES:
        tally.skipped.update([OTHER_TRAFFIC] * len(packets.start))
        return []
    start, size, is_udp, to_us = _payloads(packets)
    present = packets.start + packets.size - start
    sized = is_udp & IS_CSI_SIZE[size]
    good = sized & (present >= size) & (packets.numbers(start) == MAGIC)
    time = packets.time
    if not good.all():
        truncated = sized & to_us & (present < size)
        reasons = {TRUNCATED: truncated, MALFORMED: ~good & ~truncated & to_us, OTHER_TRAFFIC: ~good & ~to_us}
        tally.skipped += Counter({reason: int(rows.sum()) for reason, rows in reasons.items()})
        start, size, time = start[good], size[good], time[good]
    if not len(start):
        return []
    tally.frames += len(start)
    edges = [0, *(np.flatnonzero(size[1:] != size[:-1]) + 1).tolist(), len(size)]
    return [Frames(time[a:b], _rows(packets.buffer, start[a:b], int(size[a]))) for a, b in pairwise(edges)]


def _payloads(
    packets: Packets,
) -> tuple[NDArray[np.int64], NDArray[np.integer], NDArray[np.bool_], NDArray[np.bool_]]:
    """Start and stated size of each UDP payload, whether it is one, and whether it is sent to our port."""
    if packets.link_type is None:
        everything = np.ones(len(packets.start), bool)
        return packets.start, packets.size, everything, everything
    if packets.link_type in RAW_WIFI_LINKS:
        raise CsiSenseError("it holds raw Wi-Fi frames, not CSI; capture on wlan0, not on mon0")
    if packets.link_type not in LINK_HEADER_BYTES:
        raise CsiSenseError(f"link type {packets.link_type} carries no CSI; capture on wlan0")
    ip = packets.start + LINK_HEADER_BYTES[packets.link_type]
    version_and_length = packets.numbers(ip) >> 8
    udp = ip + 4 * (version_and_length & 15)
    start = udp + UDP_HEADER_BYTES
    is_udp = (version_and_length >> 4 == 4) & (packets.numbers(ip + 8) & 255 == 17)
    is_udp &= start <= packets.start + packets.size
    # The UDP length counts, because the firmware pads some packets.
    size = packets.numbers(udp + 4) - np.uint16(UDP_HEADER_BYTES)
    return start, size, is_udp, is_udp & (packets.numbers(udp + 2) == NEXMON_PORT)


def _rows(buffer: NDArray[np.uint8], start: NDArray[np.int64], size: int) -> NDArray[np.uint8]:
    from_any_byte: NDArray[np.uint8]
    from_any_byte = np.ndarray((len(buffer) - size + 1, size), np.uint8, buffer, strides=(1, 1))
    rows = from_any_byte[start]
    if size % 256 == LONG_HEADER_BYTES:
        return rows.take([*SHORT_FROM_LONG, *range(LONG_HEADER_BYTES, size)], axis=1)
    return rows
