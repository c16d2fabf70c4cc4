"""pcapng, as Wireshark writes it. Each section has its own byte order and numbers its own interfaces."""

from __future__ import annotations

import struct
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from csi_sense.capture.frames import Frames
from csi_sense.capture.packets import LINK_HEADER_BYTES, RAW_IP, Packets, find_frames, why_no_csi
from csi_sense.capture.streams import Stream
from csi_sense.errors import CsiSenseError

SECTION = b"\x0a\x0d\x0d\x0a"
BYTE_ORDERS = {b"\x4d\x3c\x2b\x1a": "<", b"\x1a\x2b\x3c\x4d": ">"}
INTERFACE, OLD_PACKET, SIMPLE_PACKET, PACKET = 1, 2, 3, 6
PACKET_HEADERS = {PACKET: "IIII4x", OLD_PACKET: "H2xIII4x"}
"""The interface, the timestamp's high and low words, and the size."""
RESOLUTION_OPTION, OFFSET_OPTION = 9, 14
BLOCK_HEAD_BYTES, BLOCK_TAIL_BYTES, PACKET_HEADER_BYTES = 8, 4, 20
LARGEST_BLOCK_BYTES = 2**24
MOST_INTERFACES = 1024


class _Interface(NamedTuple):
    link_type: int
    ticks_a_second: int
    offset_s: int


def recognises(stream: Stream) -> bool:
    return stream.peek(4) == SECTION


def read(stream: Stream) -> Iterator[Frames]:
    blocks, leftover = _Blocks(stream), b""
    while len(data := stream.read_chunk(leftover)) > len(leftover):
        end, damaged = blocks.walk(data)
        if blocks.found:
            start, size, time = (np.array(column) for column in zip(*blocks.found, strict=True))
            packets = Packets(np.frombuffer(data, np.uint8), start, size, time, RAW_IP)
            yield from find_frames(packets, stream.tally)
        if damaged:
            raise stream.damage()
        leftover = data[end:]
    stream.tally.cut_off |= bool(leftover)


class _Blocks:
    def __init__(self, stream: Stream) -> None:
        self.found: list[tuple[int, int, float]] = []
        """Start, size and time of each IP packet of the last walk."""
        self._tally = stream.tally
        self._order = "<"
        self._interfaces: list[_Interface] = []

    def walk(self, data: bytes) -> tuple[int, bool]:
        """Where the last whole block ends, and whether what follows cannot be one."""
        self.found, at = [], 0
        try:
            while at + BLOCK_HEAD_BYTES + BLOCK_TAIL_BYTES <= len(data):
                if data.startswith(SECTION, at):
                    self._order, self._interfaces = BYTE_ORDERS[data[at + 8 : at + 12]], []
                kind, size = struct.unpack_from(self._order + "II", data, at)
                if not BLOCK_HEAD_BYTES + BLOCK_TAIL_BYTES <= size <= LARGEST_BLOCK_BYTES:
                    return at, True
                if at + size > len(data):
                    break
                self._take(kind, data, at + BLOCK_HEAD_BYTES, at + size - BLOCK_TAIL_BYTES)
                at += size
        except (LookupError, ValueError, struct.error):
            return at, True
        return at, False

    def _take(self, kind: int, data: bytes, start: int, end: int) -> None:
        if kind in PACKET_HEADERS:
            number, high, low, size = struct.unpack_from(self._order + PACKET_HEADERS[kind], data, start)
            link_type, ticks_a_second, offset_s = self._interfaces[number]
            time = (high << 32 | low) / ticks_a_second + offset_s
            start += PACKET_HEADER_BYTES
            if start + size > end or not 0 <= time < 2**32:
                raise ValueError
            if (link_bytes := LINK_HEADER_BYTES.get(link_type)) is None:
                self._tally.skip(why_no_csi(link_type))
            else:
                self.found.append((start + link_bytes, size - link_bytes, time))
        elif kind == INTERFACE:
            if len(self._interfaces) == MOST_INTERFACES:
                raise CsiSenseError(f"the capture names more than {MOST_INTERFACES} interfaces")
            self._interfaces.append(self._interface(data[start:end]))
        elif kind == SIMPLE_PACKET:
            raise CsiSenseError("the capture's packets carry no timestamps")

    def _interface(self, body: bytes) -> _Interface:
        (link_type,) = struct.unpack_from(self._order + "H", body)
        ticks_a_second, offset_s, at = 10**6, 0, 8
        while at + 4 <= len(body):
            option, size = struct.unpack_from(self._order + "HH", body, at)
            if option == RESOLUTION_OPTION:
                is_binary, exponent = divmod(body[at + 4], 128)
                ticks_a_second = (2 if is_binary else 10) ** exponent
            elif option == OFFSET_OPTION:
                (offset_s,) = struct.unpack_from(self._order + "q", body, at + 4)
            elif not option:
                break
            at += 4 + size + -size % 4
        return _Interface(link_type, ticks_a_second, offset_s)
