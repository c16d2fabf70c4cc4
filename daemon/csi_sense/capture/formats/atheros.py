"""The logs of the Atheros CSI Tool, in the byte order of the machine that wrote them."""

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
    bit_fields,
    counted,
    kinds_of,
    layout_of,
    mac_header,
    placed,
    rows_at,
)
from csi_sense.capture.formats.salvage import SIZE_BYTES, Log, csi_records
from csi_sense.capture.formats.tones import HT_20, HT_40
from csi_sense.capture.frames import Frames
from csi_sense.capture.grids import chanspec_at
from csi_sense.capture.streams import Stream
from csi_sense.capture.tally import IN_ERROR, UNKNOWN_LAYOUT

HEADER_BYTES = 27
HEADERS = {
    order: layout_of(
        HEADER_BYTES,
        size=(0, order + "u2"),
        microseconds=(2, order + "u8"),
        csi_bytes=(10, order + "u2"),
        mhz=(12, order + "u2"),
        error=(14, "u1"),
        tones=(18, "u1"),
        antennas=(19, "u1"),
        streams=(20, "u1"),
        snr=(21, "u1"),
        payload_bytes=(25, order + "u2"),
    )
    for order in "<>"
}
GRIDS = {56: HT_20.grid(), 114: HT_40.grid()}
NOISE_FLOOR_DBM = -95
SAMPLE_BITS = 10


def csi_bytes(tones: Any, pairs: Any) -> Any:
    return tones * pairs * 2 * SAMPLE_BITS // 8


def recognises(stream: Stream) -> bool:
    return _beginning(stream) is not None


def _beginning(stream: Stream) -> tuple[int, str] | None:
    """The bytes before the first record, and the byte order. Some versions begin by naming it."""
    head = stream.peek(1 + HEADER_BYTES)
    if len(head) <= HEADER_BYTES:
        return None
    for skipped in (0, 1):
        for order, header in HEADERS.items():
            if _is_record(np.frombuffer(head, header, 1, skipped))[0]:
                return skipped, order
    return None


def _is_record(fields: NDArray[Any]) -> NDArray[np.bool_]:
    content = fields["csi_bytes"].astype(np.int32) + fields["payload_bytes"]
    possible = (
        (fields["mhz"] > 2000) & (fields["mhz"] < 7200) & (fields["antennas"] <= 4) & (fields["streams"] <= 4)
    )
    return np.asarray(possible & (fields["size"] == HEADER_BYTES - SIZE_BYTES + content))


def _is_csi(fields: NDArray[Any]) -> NDArray[np.bool_]:
    return np.asarray(_is_record(fields) & (fields["csi_bytes"] > 0))


def read(stream: Stream) -> Iterator[Frames]:
    skipped, order = _beginning(stream) or (0, "<")
    stream.read(skipped)
    clock, tally = RadioClock(), stream.tally
    for buffer, start, fields in csi_records(stream, Log(HEADERS[order], _is_csi, is_other=_is_record)):
        time = clock.times(fields["microseconds"])
        parts = []
        for kind, rows in kinds_of(fields[["error", "tones", "antennas", "streams", "csi_bytes"]]):
            error, tones, antennas, streams, size_of_csi = kind
            known = tones in GRIDS and antennas and streams
            if not known or size_of_csi < csi_bytes(tones, antennas * streams):
                tally.skip(UNKNOWN_LAYOUT, len(rows))
            elif error:
                tally.skip(IN_ERROR, len(rows) * antennas * streams)
            else:
                parts.append(placed(rows, _frames(buffer, start[rows], fields[rows], time[rows])))
        yield from counted(parts, tally)


def _frames(buffer: Bytes, start: Offsets, fields: NDArray[Any], time: NDArray[np.float64]) -> Frames:
    tones, antennas, streams = fields[["tones", "antennas", "streams"]][0].item()
    grid = GRIDS[tones]
    pair = np.arange(antennas * streams).reshape(antennas, streams)
    payload = start + HEADER_BYTES + fields["csi_bytes"]
    return Frames.of_packets(
        grid,
        unpack(buffer, start + HEADER_BYTES, tones, pair),
        time=time,
        chip=Chip.Atheros,
        chanspec=chanspec_at(fields["mhz"], grid.bins),
        rssi=np.minimum(fields["snr"].astype(int) + NOISE_FLOOR_DBM, 0),
        **mac_header(buffer, payload, fields["payload_bytes"]),
    )


def unpack(buffer: Bytes, start: Offsets, tones: int, pair: NDArray[np.int_]) -> NDArray[np.int16]:
    """Packets × antennas × streams × values. `pair` has each antenna's and stream's place within a tone."""
    value = pair[:, :, None, None] + pair.size * np.arange(tones)[:, None]
    # The imaginary part comes first.
    first_bit = SAMPLE_BITS * (2 * value + (1, 0))
    samples = bit_fields(rows_at(buffer, start, csi_bytes(tones, pair.size)), first_bit.ravel(), SAMPLE_BITS)
    return samples.reshape(len(start), *pair.shape, 2 * tones)
