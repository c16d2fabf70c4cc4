"""Read capture files and streams (pcap or pcapng, plain or gzipped) in bounded memory."""

from __future__ import annotations

import gzip
import logging
import re
import select
import struct
import sys
import time
import zlib
from collections.abc import Callable, Iterator
from io import BufferedIOBase
from itertools import groupby
from pathlib import Path
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray

from csi_sense.capture.frames import Frames
from csi_sense.capture.packets import Packets, find_frames
from csi_sense.capture.tally import Tally
from csi_sense.errors import CsiSenseError, explained

CHUNK_BYTES = 2**20
PIPE_CHUNK_BYTES = 2**17
"""A pipe may be read for months, and big chunks of uneven size fragment the heap."""
LARGEST_PACKET_BYTES = 2**18
LARGEST_BLOCK_BYTES = 2**24
STREAM_BATCH_S = 0.1
GZIP_MAGIC = b"\x1f\x8b"
PCAPNG_MAGIC = b"\x0a\x0d\x0d\x0a"
# Byte order, and seconds in a unit of the timestamp's fraction.
PCAP_MAGICS = {
    b"\xd4\xc3\xb2\xa1": ("<", 1e-6),
    b"\xa1\xb2\xc3\xd4": (">", 1e-6),
    b"\x4d\x3c\xb2\xa1": ("<", 1e-9),
    b"\xa1\xb2\x3c\x4d": (">", 1e-9),
}
RECORD_HEADER_BYTES = 16


def read_capture(
    path: Path | str, tally: Tally | None = None, progress: Callable[[int], object] | None = None
) -> Iterator[Frames]:
    """Every CSI frame of a file ("-" is standard input), about a megabyte at a time.

    `tally` collects what was skipped, and `progress` is told how many more bytes of the file are done.
    """
    with explained(f"{path}"), sys.stdin.buffer if str(path) == "-" else Path(path).open("rb") as file:
        done = 0
        for frames in read_stream(cast(BufferedIOBase, file), tally or Tally()):
            yield frames
            if progress and file.seekable():
                progress(file.tell() - done)
                done = file.tell()


def read_csi(
    path: Path | str, tally: Tally | None = None, progress: Callable[[int], object] | None = None
) -> Iterator[Frames]:
    """Like `read_capture`, but a file without any CSI is an error that says what it holds instead."""
    tally = tally or Tally()
    yield from read_capture(path, tally, progress)
    if not tally.frames:
        raise CsiSenseError(f"{path}: no CSI frames: {tally.why_no_frames()}")


def read_stream(file: BufferedIOBase, tally: Tally) -> Iterator[Frames]:
    source = _Source(file, tally)
    magic = source.read(4)
    if magic in PCAP_MAGICS:
        batches = _pcap_packets(source, *PCAP_MAGICS[magic])
    elif magic == PCAPNG_MAGIC:
        batches = _pcapng_packets(source)
    elif not magic:
        raise CsiSenseError("the capture is empty (0 bytes)")
    elif re.fullmatch(rb"[\s!-~]+", magic + source.read(60)):
        raise CsiSenseError("this is text, not a capture; save packets with tcpdump -w FILE, not with > FILE")
    else:
        raise CsiSenseError("not a pcap or pcapng capture")
    for packets in batches:
        yield from find_frames(packets, tally)


class _Source:
    """The bytes of a capture, unzipped. A pipe hands over what has come, without waiting for more."""

    def __init__(self, file: BufferedIOBase, tally: Tally) -> None:
        self.tally = tally
        self._pipe = None if file.seekable() else file
        self.chunk_bytes = PIPE_CHUNK_BYTES if self._pipe else CHUNK_BYTES
        zipped = cast(Any, file).peek(2)[:2] == GZIP_MAGIC
        self._file = gzip.GzipFile(fileobj=file) if zipped else file

    def _guarded(self, read: Callable[[int], bytes], size: int) -> bytes:
        try:
            return read(size)
        except EOFError:
            self.tally.cut_off = True
            return b""
        except (zlib.error, gzip.BadGzipFile) as error:
            raise CsiSenseError(f"the gzip data is damaged ({error})") from error

    def read(self, size: int) -> bytes:
        if size > LARGEST_BLOCK_BYTES:
            raise CsiSenseError(f"the capture is damaged: it claims a block of {size} bytes")
        data = self._guarded(self._file.read, size)
        self.tally.cut_off |= 0 < len(data) < size
        return data

    def read_chunk(self, leftover: bytes) -> bytes:
        pieces, size = [leftover], 0
        deadline = time.monotonic() + STREAM_BATCH_S
        while size < self.chunk_bytes and (piece := self._guarded(self._file.read1, self.chunk_bytes - size)):
            pieces.append(piece)
            size += len(piece)
            if self.overdue(deadline):
                break
        return b"".join(pieces)

    def overdue(self, deadline: float) -> bool:
        """Whether a pipe's batch should be closed, because nothing more comes in time."""
        if self._pipe is None:
            return False
        left = deadline - time.monotonic()
        return left <= 0 or not select.select([self._pipe], [], [], left)[0]


def _pcap_packets(source: _Source, order: str, tick_s: float) -> Iterator[Packets]:
    header = source.read(20)
    if len(header) < 20:
        raise CsiSenseError("the capture ends inside its file header")
    link_type = struct.unpack_from(order + "I", header, 16)[0] & 0xFFFF
    leftover = b""
    while len(data := source.read_chunk(leftover)) > len(leftover):
        start, end, damaged = _whole_records(data, order)
        if len(start):
            headers = np.ndarray((len(data) - 11, 3), order + "u4", data, strides=(1, 4))[start]
            seconds, fraction, sizes = headers.T.astype(np.int64)
            buffer = np.frombuffer(data, np.uint8)
            yield Packets(buffer, start + RECORD_HEADER_BYTES, sizes, seconds + fraction * tick_s, link_type)
        if damaged:
            raise CsiSenseError(f"the capture is damaged after {source.tally.frames} frames")
        leftover = data[end:]
    source.tally.cut_off |= bool(leftover)


def _whole_records(data: bytes, order: str) -> tuple[NDArray[np.int64], int, bool]:
    """Where each starts, where the last one ends, and whether what follows cannot be a record."""
    size_at = struct.Struct(order + "8xI").unpack_from
    starts: list[int] = []
    at = size = 0
    while at + RECORD_HEADER_BYTES <= len(data):
        (size,) = size_at(data, at)
        step = RECORD_HEADER_BYTES + size
        if size > LARGEST_PACKET_BYTES or at + step > len(data):
            break
        count = 1
        # Most captures hold packets of one size, which need not be walked one by one.
        if not at and (np.ndarray(len(data) // step, order + "u4", data, 8, (step,)) == size).all():
            count = len(data) // step
        starts += range(at, at + count * step, step)
        at += count * step
    return np.array(starts, np.int64), at, size > LARGEST_PACKET_BYTES


def _pcapng_records(source: _Source) -> Iterator[tuple[int, float, bytes]]:
    """Link type, time and bytes of each packet."""
    # Imported late: it costs 19 MB, and Nexmon's own tools write classic pcap.
    from scapy.error import Scapy_Exception
    from scapy.utils import RawPcapNgReader

    logging.getLogger("scapy.runtime").setLevel(logging.ERROR)
    # Not called directly: its metaclass would sniff the format again, which a pipe cannot bear.
    reader: Any = object.__new__(RawPcapNgReader)
    try:
        reader.__init__("", source, PCAPNG_MAGIC)
        for data, about in reader:
            if about.tshigh is None:
                raise CsiSenseError("the capture's packets carry no timestamps")
            yield about.linktype, ((about.tshigh << 32) + about.tslow) / about.tsresol, data
    except (Scapy_Exception, struct.error, ValueError) as error:
        raise CsiSenseError(f"the pcapng data is damaged ({error})") from error
    # scapy takes any fault for the end of the file.
    if source.read(1):
        raise CsiSenseError("the pcapng data is damaged")


def _pcapng_packets(source: _Source) -> Iterator[Packets]:
    def batches(records: list[tuple[int, float, bytes]]) -> Iterator[Packets]:
        for link_type, group in groupby(records, key=lambda record: record[0]):
            _, times, datas = zip(*group, strict=True)
            if max(times) >= 2**32:
                raise CsiSenseError("the pcapng data is damaged: a timestamp lies past the year 2106")
            size = np.array([len(data) for data in datas], np.int64)
            buffer = np.frombuffer(b"".join(datas), np.uint8)
            yield Packets(buffer, np.cumsum(size) - size, size, np.array(times), link_type)

    pending: list[tuple[int, float, bytes]] = []
    held, deadline = 0, 0.0
    for record in _pcapng_records(source):
        if not pending:
            held, deadline = 0, time.monotonic() + STREAM_BATCH_S
        pending.append(record)
        held += RECORD_HEADER_BYTES + len(record[2])
        if held >= source.chunk_bytes or source.overdue(deadline):
            yield from batches(pending)
            pending = []
    yield from batches(pending)
