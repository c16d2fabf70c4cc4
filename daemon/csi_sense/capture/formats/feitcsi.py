"""The logs of FeitCSI, for the Intel AX200 and AX210."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from csi_sense.capture.chips import Chip
from csi_sense.capture.clocks import RadioClock
from csi_sense.capture.formats.records import (
    Bytes,
    Offsets,
    address_field,
    addresses,
    counted,
    fields_at,
    kinds_of,
    layout_of,
    placed,
    rows_at,
)
from csi_sense.capture.formats.tones import Tones, tones_of
from csi_sense.capture.frames import Frames
from csi_sense.capture.grids import Grid, chanspec_of
from csi_sense.capture.streams import Framing, Stream
from csi_sense.capture.tally import MALFORMED, UNKNOWN_LAYOUT

HEADER = layout_of(
    272,
    csi_bytes=(0, "<u4"),
    antennas=(46, "u1"),
    streams=(47, "u1"),
    tones=(52, "<u4"),
    below_0_dbm=(60, "u1"),
    sender=address_field(68),
    microseconds=(88, "<u4"),
    modulation=(93, "u1"),
)
FRAMING = Framing(0, "<I", HEADER.itemsize, 2**18)
MODULATION_HE = 4


def recognises(stream: Stream) -> bool:
    head = stream.peek(HEADER.itemsize)
    return len(head) == HEADER.itemsize and bool(_is_sound(np.frombuffer(head, HEADER))[0])


def _is_sound(fields: NDArray[Any]) -> NDArray[np.bool_]:
    values = fields["tones"].astype(np.int64) * fields["antennas"] * fields["streams"]
    possible = (values > 0) & (fields["antennas"] <= 4) & (fields["streams"] <= 4)
    return np.asarray(possible & (fields["csi_bytes"] == 4 * values))


def read(stream: Stream) -> Iterator[Frames]:
    clock, tally = RadioClock(), stream.tally
    for buffer, start, _ in stream.records(FRAMING):
        fields = fields_at(buffer, start, HEADER)
        sound = _is_sound(fields)
        tally.skip(MALFORMED, np.count_nonzero(~sound))
        start, fields = start[sound], fields[sound]
        time = clock.times(fields["microseconds"])
        fields["modulation"] &= 7
        parts = []
        for kind, rows in kinds_of(fields[["antennas", "streams", "tones", "modulation"]]):
            antennas, streams, count, modulation = kind
            if not (tones := tones_of(count, modulation >= MODULATION_HE)):
                tally.skip(UNKNOWN_LAYOUT, len(rows) * antennas * streams)
                continue
            grid, samples = unpack(buffer, start[rows] + HEADER.itemsize, (antennas, streams, count), tones)
            frames = Frames.of_packets(
                grid,
                samples,
                time=time[rows],
                sender=addresses(fields["sender"][rows]),
                chip=Chip.AX200,
                # The log names no channel.
                chanspec=chanspec_of(0, grid.bins, at_5_ghz=True),
                rssi=-np.minimum(fields["below_0_dbm"][rows].astype(int), 128),
            )
            parts.append(placed(rows, frames))
        yield from counted(parts, tally)


def unpack(
    buffer: Bytes, start: Offsets, shape: tuple[int, int, int], tones: Tones
) -> tuple[Grid, NDArray[np.int16]]:
    """Packets × the shape's first two × values, without the pilots, which these cards leave at zero."""
    kept = tones.data_tones()
    pairs = rows_at(buffer, start, 4 * int(np.prod(shape))).view("<i4").reshape(len(start), *shape)
    return tones.grid(kept), pairs.take(kept, axis=3).view("<i2")
