"""Classic pcap, as tcpdump writes it."""

from __future__ import annotations

import struct
from collections.abc import Iterator

from csi_sense.capture.formats.records import numbers_at
from csi_sense.capture.frames import Frames
from csi_sense.capture.packets import LINK_HEADER_BYTES, Packets, find_frames, why_no_csi
from csi_sense.capture.streams import Framing, Stream
from csi_sense.errors import CsiSenseError

MAGICS = {
    b"\xd4\xc3\xb2\xa1": ("<", 1e-6),
    b"\xa1\xb2\xc3\xd4": (">", 1e-6),
    b"\x4d\x3c\xb2\xa1": ("<", 1e-9),
    b"\xa1\xb2\x3c\x4d": (">", 1e-9),
}
"""Byte order, and seconds in a unit of the timestamp's fraction."""
FILE_HEADER_BYTES = 24
RECORD_HEADER_BYTES = 16
LARGEST_PACKET_BYTES = 2**18


def recognises(stream: Stream) -> bool:
    return stream.peek(4) in MAGICS


def read(stream: Stream) -> Iterator[Frames]:
    header = stream.read(FILE_HEADER_BYTES)
    if len(header) < FILE_HEADER_BYTES:
        raise CsiSenseError("the capture ends inside its file header")
    order, tick_s = MAGICS[header[:4]]
    link_type = struct.unpack_from(order + "I", header, 20)[0] & 0xFFFF
    framing = Framing(8, order + "I", RECORD_HEADER_BYTES, LARGEST_PACKET_BYTES)
    for buffer, start, size in stream.records(framing):
        if link_type not in LINK_HEADER_BYTES:
            stream.tally.skip(why_no_csi(link_type), len(start))
            raise CsiSenseError(f"link type {link_type}: {stream.tally.why_no_frames()}")
        time = numbers_at(buffer, start, order + "u4") + numbers_at(buffer, start + 4, order + "u4") * tick_s
        packets = Packets(buffer, start + RECORD_HEADER_BYTES, size - RECORD_HEADER_BYTES, time, link_type)
        yield from find_frames(packets, stream.tally)
