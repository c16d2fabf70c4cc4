"""Write any frames as a classic pcap. Nexmon's come out as tcpdump would have saved them on a Pi."""

from __future__ import annotations

import struct
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from csi_sense.capture.formats import neutral, nexmon
from csi_sense.capture.frames import Frames, in_pieces
from csi_sense.capture.packets import ETHERNET, NEXMON_PORT, UDP_HEADER_BYTES

FILE_HEADER = struct.pack("<IHH8xII", 0xA1B2C3D4, 2, 4, 2**18, ETHERNET)


def wrapper(payload_bytes: int) -> bytes:
    """The Ethernet, IP and UDP headers that the firmware puts before a payload."""
    udp = struct.pack(">HHH2x", NEXMON_PORT, NEXMON_PORT, UDP_HEADER_BYTES + payload_bytes)
    ip = struct.pack(">BxHH2xBB", 0x45, 20 + len(udp) + payload_bytes, 1, 1, 17)
    addresses = bytes([10] * 4 + [255] * 4)
    checksum = -int.from_bytes(ip + addresses) % 0xFFFF
    return b"\xff" * 6 + b"NEXMON\x08\x00" + ip + checksum.to_bytes(2) + addresses + udp


def datagrams(frames: Frames) -> NDArray[np.uint8]:
    """A UDP payload a row."""
    return nexmon.encode(frames) if nexmon.can_encode(frames) else neutral.encode(frames)


def pcap_records(frames: Frames) -> bytes:
    """What follows `FILE_HEADER` in a capture of these frames."""
    payloads = datagrams(frames)
    head = np.frombuffer(wrapper(payloads.shape[1]), np.uint8)
    headers: NDArray[np.uint32] = np.empty((len(frames), 4), "<u4")
    headers[:, 0], headers[:, 1] = np.divmod(np.rint(frames.time * 1e6).astype(np.int64), 10**6)
    headers[:, 2:] = len(head) + payloads.shape[1]
    heads = np.broadcast_to(head, (len(frames), len(head)))
    return np.hstack([headers.view(np.uint8), heads, payloads]).tobytes()


def pcap_pieces(batches: Iterable[Frames]) -> Iterator[bytes]:
    """A whole capture, a little at a time."""
    yield FILE_HEADER
    yield from map(pcap_records, in_pieces(batches))


def write_capture(path: Path | str, batches: Iterable[Frames]) -> None:
    with Path(path).open("wb") as file:
        file.writelines(pcap_pieces(batches))
