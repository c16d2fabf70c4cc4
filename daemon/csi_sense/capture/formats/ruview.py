"""RuView's datagrams, and the lines of JSON in which its recorder keeps them. Neither names the sender."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from typing import Annotated

import msgspec
import numpy as np
from numpy.typing import NDArray

from csi_sense.capture.formats import esp32
from csi_sense.capture.formats.records import (
    Bytes,
    Offsets,
    counted,
    fields_at,
    kinds_of,
    layout_of,
    numbers_at,
    rows_at,
)
from csi_sense.capture.frames import Frames, Placed
from csi_sense.capture.grids import channel_at
from csi_sense.capture.tally import DAMAGED_LINE, OTHER_TRAFFIC, UNKNOWN_LAYOUT, Tally

MAGIC = b"\x01\x00\x11\xc5"
HEADER = layout_of(
    20, magic=(0, "S4"), node=(4, "u1"), antennas=(5, "u1"), pairs=(6, "<u2"), mhz=(8, "<u4"), rssi=(16, "i1")
)
FIRST_NODE = 0x02_52_56_00_00_00
"""A node's number is added to this, to stand in for the sender's address."""


def is_other_report(buffer: Bytes, start: Offsets) -> NDArray[np.bool_]:
    """Vital signs and the like come to the same port, and differ in the magic's first two bytes."""
    magic = numbers_at(buffer, start, "<u4") ^ int.from_bytes(MAGIC, "little")
    return np.asarray((magic > 0) & (magic < 2**16))


def decode(buffer: Bytes, start: Offsets, size: int, time: NDArray[np.float64]) -> Iterator[Placed]:
    if size <= HEADER.itemsize:
        return
    fields, length = fields_at(buffer, start, HEADER), size - HEADER.itemsize
    rows = np.flatnonzero((fields["magic"] == MAGIC) & (2 * fields["pairs"].astype(int) == length))
    fields = fields[rows]
    decoded = esp32.decode(
        rows_at(buffer, start[rows] + HEADER.itemsize, length).view(np.int8),
        channel_at(fields["mhz"]),
        time=time[rows],
        sender=fields["node"] + np.uint64(FIRST_NODE),
        rssi=fields["rssi"],
    )
    for among, frames in decoded:
        yield rows[among], frames


class _Record(msgspec.Struct):
    timestamp: Annotated[float, msgspec.Meta(ge=0, lt=2**32)] | str = ""
    node_id: Annotated[int, msgspec.Meta(ge=0, lt=256)] = 0
    rssi: Annotated[float, msgspec.Meta(ge=-128, lt=256)] = 0
    iq_hex: str | None = None


_parse = msgspec.json.Decoder(_Record).decode


def decode_lines(lines: Sequence[bytes], tally: Tally) -> list[Frames]:
    numbers, buffers = [], []
    for line in filter(bytes.strip, lines):
        try:
            record = _parse(line)
            if not record.iq_hex:
                tally.skip(OTHER_TRAFFIC)
                continue
            seconds, buffer = _seconds(record.timestamp), bytes.fromhex(record.iq_hex)
        except (ValueError, OverflowError, RecursionError):
            tally.skip(DAMAGED_LINE)
            continue
        # One version of the recorder reads the wrong byte, and gives 1.
        numbers.append((seconds, FIRST_NODE + record.node_id, min(record.rssi, 0), len(buffer)))
        buffers.append(buffer)
    time, sender, rssi, length = np.array(numbers).reshape(-1, 4).T
    parts: list[Placed] = []
    for _, rows in kinds_of(length):
        values = np.frombuffer(b"".join([buffers[row] for row in rows]), np.int8).reshape(len(rows), -1)
        decoded = esp32.decode(values, channel=0, time=time[rows], sender=sender[rows], rssi=rssi[rows])
        parts += [(rows[among], frames) for among, frames in decoded]
    tally.skip(UNKNOWN_LAYOUT, len(buffers) - sum(len(rows) for rows, _ in parts))
    return counted(parts, tally)


def _seconds(timestamp: float | str) -> float:
    if isinstance(timestamp, float):
        return timestamp
    moment = datetime.fromisoformat(timestamp)
    if not 0 <= (seconds := moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()) < 2**32:
        raise ValueError
    return seconds
