"""The bytes of a file or pipe, unzipped, in chunks and in whole records."""

from __future__ import annotations

import gzip
import select
import struct
import time
import zlib
from collections.abc import Iterator
from io import BufferedIOBase
from typing import Any, NamedTuple, cast

import numpy as np

from csi_sense.capture.formats.records import Bytes, Offsets
from csi_sense.capture.tally import Tally
from csi_sense.errors import CsiSenseError

CHUNK_BYTES = 2**20
PIPE_CHUNK_BYTES = 2**17
"""A pipe may be read for months, and big chunks of uneven size fragment the heap."""
PIPE_BATCH_S = 0.1
GZIP_MAGIC = b"\x1f\x8b"


class Framing(NamedTuple):
    """How a record tells its size."""

    count_at: int
    count_type: str
    """As `struct` writes it, with the byte order."""
    uncounted_bytes: int
    largest_count: int


class Records(NamedTuple):
    buffer: Bytes
    start: Offsets
    size: Offsets


class Stream:
    """A pipe hands over what has come, without waiting for more."""

    def __init__(self, file: BufferedIOBase, tally: Tally, chunk_bytes: int = CHUNK_BYTES) -> None:
        self.tally = tally
        self._pipe = None if file.seekable() else file
        self._chunk_bytes = PIPE_CHUNK_BYTES if self._pipe else chunk_bytes
        zipped = cast(Any, file).peek(2)[:2] == GZIP_MAGIC
        self._file = gzip.GzipFile(fileobj=file) if zipped else file
        self._ahead = b""

    def peek(self, size: int) -> bytes:
        """Fewer only at the end."""
        while len(self._ahead) < size and (piece := self._next_piece(size - len(self._ahead))):
            self._ahead += piece
        return self._ahead[:size]

    def read(self, size: int) -> bytes:
        data = self.peek(size)
        self._ahead = self._ahead[size:]
        return data

    def read_chunk(self, leftover: bytes = b"") -> bytes:
        """`leftover` and what follows it. At the end, nothing does."""
        pieces, size = [leftover, self._ahead], len(self._ahead)
        self._ahead = b""
        deadline = time.monotonic() + PIPE_BATCH_S
        while size < self._chunk_bytes and not (size and self._overdue(deadline)):
            if not (piece := self._next_piece(self._chunk_bytes - size)):
                break
            pieces.append(piece)
            size += len(piece)
        return b"".join(pieces)

    def records(self, framing: Framing) -> Iterator[Records]:
        leftover = b""
        while len(data := self.read_chunk(leftover)) > len(leftover):
            edges, damaged = record_edges(data, framing)
            if len(edges) > 1:
                yield Records(np.frombuffer(data, np.uint8), edges[:-1], np.diff(edges))
            if damaged:
                raise self.damage()
            leftover = data[edges[-1] :]
        self.tally.cut_off |= bool(leftover)

    def damage(self) -> CsiSenseError:
        return CsiSenseError(f"the capture is damaged after {self.tally.frames} frames")

    def _next_piece(self, most_bytes: int) -> bytes:
        try:
            return self._file.read1(most_bytes)
        except EOFError:
            self.tally.cut_off = True
            return b""
        except (zlib.error, gzip.BadGzipFile) as error:
            raise CsiSenseError(f"the gzip data is damaged ({error})") from error

    def _overdue(self, deadline: float) -> bool:
        """Whether a pipe's batch should be closed, because nothing more comes in time."""
        if self._pipe is None:
            return False
        left_s = deadline - time.monotonic()
        return left_s <= 0 or not select.select([self._pipe], [], [], left_s)[0]


def record_edges(data: bytes, framing: Framing) -> tuple[Offsets, bool]:
    """Where each whole record starts and the last one ends, and whether what follows cannot be a record."""
    count_at, count_type, uncounted_bytes, largest_count = framing
    read_count = struct.Struct(count_type).unpack_from
    edges, at, count = [0], 0, 0
    while at + uncounted_bytes <= len(data):
        (count,) = read_count(data, at + count_at)
        size = uncounted_bytes + count
        if count > largest_count or at + size > len(data):
            break
        # Most captures hold records of one size, which need not be walked one by one.
        if not at and (np.ndarray(len(data) // size, count_type, data, count_at, (size,)) == count).all():
            edges = list(range(0, len(data) + 1, size))
        else:
            edges.append(at + size)
        at = edges[-1]
    return np.array(edges, np.int64), count > largest_count
