"""The logs of the Linux 802.11n CSI Tool, for the Intel 5300."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from csi_sense.capture.chips import Chip
from csi_sense.capture.clocks import RadioClock
from csi_sense.capture.formats.records import (
    Bytes,
    Offsets,
    bit_fields,
    counted,
    kinds_of,
    layout_of,
    placed,
    rows_at,
)
from csi_sense.capture.formats.salvage import SIZE_BYTES, Log, at_every_byte, csi_records
from csi_sense.capture.frames import Frames, Placed, stream_number
from csi_sense.capture.grids import Grid, chanspec_of
from csi_sense.capture.streams import Stream

CSI_RECORD, PAYLOAD_RECORD = 0xBB, 0xC1
HEADER = layout_of(
    23,
    size=(0, ">u2"),
    code=(2, "u1"),
    microseconds=(3, "<u4"),
    antennas=(11, "u1"),
    streams=(12, "u1"),
    rssi=(13, "3u1"),
    gain=(17, "u1"),
    antenna_order=(18, "u1"),
    csi_bytes=(19, "<u2"),
    rate=(21, "<u2"),
)
RATE_40_MHZ = 0x800
RSSI_OFFSET_DB = 44
TONES = 30
GRIDS = {
    20: Grid(64, (*range(-28, 0, 2), *range(-1, 28, 2), 28)),
    40: Grid(128, tuple(range(-58, 59, 4))),
}
"""By the width in MHz."""
LARGEST_PAYLOAD_BYTES = 2**13
LOOKED_AT_BYTES = 2**13


def csi_bytes(pairs: Any) -> Any:
    """For so many pairs of antenna and stream. Each tone begins with three spare bits."""
    return 2 * TONES * pairs + 12


def _is_csi(fields: NDArray[Any]) -> NDArray[np.bool_]:
    antennas, streams = fields["antennas"], fields["streams"]
    size = csi_bytes(antennas.astype(np.uint16) * streams)
    possible = (antennas >= 1) & (antennas <= 3) & (streams >= 1) & (streams <= 3)
    sized = (fields["csi_bytes"] == size) & (fields["size"] == size + HEADER.itemsize - SIZE_BYTES)
    return np.asarray((fields["code"] == CSI_RECORD) & possible & sized)


LOG = Log(
    HEADER,
    _is_csi,
    is_other=lambda fields: (fields["code"] == PAYLOAD_RECORD) & (fields["size"] <= LARGEST_PAYLOAD_BYTES),
)


def recognises(stream: Stream) -> bool:
    """By any record near the start, since a log may begin with payloads or inside a record."""
    head = stream.peek(LOOKED_AT_BYTES)
    return bool(_is_csi(at_every_byte(np.frombuffer(head, np.uint8), HEADER)).any())


def read(stream: Stream) -> Iterator[Frames]:
    clock = RadioClock()
    for buffer, start, fields in csi_records(stream, LOG):
        time = clock.times(fields["microseconds"])
        kinds = (fields["rate"] & RATE_40_MHZ) | fields["antennas"] << 2 | fields["streams"]
        parts: list[Placed] = []
        for _, rows in kinds_of(kinds):
            alike = fields if len(rows) == len(fields) else fields[rows]
            parts.append(placed(rows, _frames(buffer, start[rows], alike, time[rows])))
        yield from counted(parts, stream.tally)


def _frames(buffer: Bytes, start: Offsets, fields: NDArray[Any], time: NDArray[np.float64]) -> Frames:
    antennas, streams = int(fields["antennas"][0]), int(fields["streams"][0])
    grid = GRIDS[40 if fields["rate"][0] & RATE_40_MHZ else 20]
    frames = Frames.of_packets(
        grid,
        unpack(buffer, start + HEADER.itemsize, antennas, streams),
        time=time,
        chip=Chip.IWL5300,
        # The log names no channel. The tool is mostly used at 5 GHz.
        chanspec=chanspec_of(0, grid.bins, at_5_ghz=True),
        rssi=np.clip(fields["rssi"].max(axis=1).astype(int) - RSSI_OFFSET_DB - fields["gain"], -128, 0),
    )
    # The card lists its strongest antenna first, so the order changes from packet to packet.
    antenna = fields["antenna_order"][:, None] >> 2 * np.arange(antennas, dtype=np.uint8) & 3
    numbers = stream_number(antenna[:, :, None], np.arange(streams), streams)
    return replace(frames, stream=numbers.astype(np.uint8).ravel())


def unpack(buffer: Bytes, start: Offsets, antennas: int, streams: int) -> NDArray[np.int16]:
    """Packets × antennas × streams × values."""
    pairs = antennas * streams
    pair, tone, part = np.ogrid[:pairs, :TONES, :2]
    first_bit = 3 + tone * (3 + 16 * pairs) + 16 * pair + 8 * part
    samples = bit_fields(rows_at(buffer, start, csi_bytes(pairs)), first_bit.ravel(), 8)
    return samples.reshape(len(start), antennas, streams, 2 * TONES)
