"""Reads logs whose records have a 16-bit size and no magic, so that damage would hide all that follows it."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from csi_sense.capture.formats.records import Bytes, Offsets, fields_at
from csi_sense.capture.streams import Framing, Stream, record_edges
from csi_sense.capture.tally import MALFORMED, OTHER_TRAFFIC

SIZE_BYTES = 2

Test = Callable[[NDArray[Any]], NDArray[np.bool_]]


class Log(NamedTuple):
    header: np.dtype[Any]
    """It begins with `size`, which counts the bytes after itself."""
    is_csi: Test
    """Strict enough never to be met by chance."""
    is_other: Test
    """Whether it is a record without CSI."""


def csi_records(stream: Stream, log: Log) -> Iterator[tuple[Bytes, Offsets, NDArray[Any]]]:
    """A buffer, where its whole CSI records start, and their headers."""
    count_type = "<H" if log.header["size"] == np.dtype("<u2") else ">H"
    framing, leftover = Framing(0, count_type, SIZE_BYTES, 2**16), b""
    while len(data := stream.read_chunk(leftover)) > len(leftover):
        buffer = np.frombuffer(data, np.uint8)
        edges, _ = record_edges(data, framing)
        begun = edges[edges + log.header.itemsize <= len(data)]
        fields = fields_at(buffer, begun, log.header)
        is_csi, whole = log.is_csi(fields), begun < edges[-1]
        if (is_csi | log.is_other(fields)).all():
            stream.tally.skip(OTHER_TRAFFIC, np.count_nonzero(whole & ~is_csi))
            start, end = begun[whole & is_csi], int(edges[-1])
        else:
            start, end, stretches = _searched(buffer, log)
            stream.tally.skip(MALFORMED, stretches)
        yield buffer, start, fields_at(buffer, start, log.header)
        leftover = data[end:]
    stream.tally.cut_off |= bool(leftover)


def at_every_byte(buffer: Bytes, header: np.dtype[Any]) -> NDArray[Any]:
    return np.ndarray(max(len(buffer) - header.itemsize + 1, 0), header, buffer, strides=(1,))


def _searched(buffer: Bytes, log: Log) -> tuple[Offsets, int, int]:
    """Tries every byte. Also gives where to go on, and how many stretches are damaged."""
    everywhere = at_every_byte(buffer, log.header)
    start = np.flatnonzero(log.is_csi(everywhere))
    end = start + SIZE_BYTES + everywhere["size"][start]
    whole = end <= np.append(start[1:], len(buffer))
    if not len(start):
        return start, len(everywhere), 1
    go_on_at = max(int(end[-1]), len(everywhere)) if whole[-1] else int(start[-1])
    followed_by = np.append(start[1:], go_on_at)
    gaps = end[whole & (end < followed_by) & (end < len(everywhere))]
    stretches = np.count_nonzero(~whole[:-1]) + np.count_nonzero(~log.is_other(everywhere[gaps]))
    return start[whole], go_on_at, max(int(stretches), 1)
