"""The .csi files of PicoScenes. A record is a row of named segments, and then the 802.11 frame."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from csi_sense.capture.chips import Chip
from csi_sense.capture.clocks import RadioClock
from csi_sense.capture.formats import atheros, feitcsi, intel
from csi_sense.capture.formats.records import (
    Bytes,
    Offsets,
    counted,
    fields_at,
    kinds_of,
    layout_of,
    mac_header,
    numbers_at,
    placed,
    rows_at,
)
from csi_sense.capture.formats.tones import tones_of
from csi_sense.capture.frames import Frames, Placed, within_range
from csi_sense.capture.grids import BIN_HZ, Grid, chanspec_at
from csi_sense.capture.streams import Framing, Records, Stream
from csi_sense.capture.tally import MALFORMED, UNKNOWN_LAYOUT
from csi_sense.errors import CsiSenseError

MAGIC = b"\x15\x03\x15\x20"
FRAMING = Framing(0, "<I", 4, 2**26)
"""A software radio's record may hold the whole baseband signal."""
RECORD_HEADER_BYTES = 11
SHORTEST_RECORD_BYTES = 64
MOST_SEGMENTS = 32
USRP = 0x1234
CHIPS = {0x9300: Chip.Atheros, 0x5300: Chip.IWL5300, 0x2000: Chip.AX200, 0x2100: Chip.AX200, USRP: Chip.USRP}
FORMAT_HE = 3
RSSI_AT = np.array([0, 22, 24, 28, 36, 38])
"""In the RxSBasic segment, by its version. Before the third, it is above the noise floor that precedes it."""


def _csi_header(size: int, format_at: int) -> np.dtype[Any]:
    return layout_of(
        size,
        device=(0, "<u2"),
        format=(format_at, "i1"),
        width_mhz=(format_at + 1, "<u2"),
        carrier_hz=(format_at + 3, "<u8"),
        tone_hz=(format_at + 19, "<u4"),
        tones=(format_at + 23, "<u2"),
        streams=(format_at + 25, "u1"),
        antennas=(format_at + 26, "u1"),
        csi_bytes=(size - 4, "<u4"),
    )


CSI_HEADERS = {1: _csi_header(35, 2), 2: _csi_header(37, 2), 3: _csi_header(39, 2), 4: _csi_header(40, 3)}
"""By the CSI segment's version."""


class _Shape(NamedTuple):
    device: int
    format: int
    width_mhz: int
    tone_hz: int
    tones: int
    streams: int
    antennas: int
    csi_bytes: int


class _Segment(NamedTuple):
    """Of each record. Where it is missing, the version is 0."""

    version: Offsets
    start: Offsets
    end: Offsets


def recognises(stream: Stream) -> bool:
    return stream.peek(8)[4:] == MAGIC


def read(stream: Stream) -> Iterator[Frames]:
    clock, tally = RadioClock(), stream.tally
    for buffer, start, size in stream.records(FRAMING):
        sound = size >= SHORTEST_RECORD_BYTES
        sound[sound] = fields_at(buffer, start[sound] + 4, np.dtype("S4")) == MAGIC
        tally.skip(MALFORMED, np.count_nonzero(~sound))
        if not sound.any():
            continue
        start, size = start[sound], size[sound]
        basic, csi, frame_at = _segments(Records(buffer, start, size))
        usable = np.flatnonzero(np.isin(csi.version, list(CSI_HEADERS)) & (basic.version > 0))
        header = mac_header(buffer, frame_at, start + size - frame_at)
        header["rssi"] = _rssi(buffer, basic)
        header["time"] = np.zeros(len(start))
        header["time"][usable] = clock.times(_microseconds(buffer, basic.start[usable]))
        parts = list(_decode(buffer, csi, usable, header))
        tally.skip(UNKNOWN_LAYOUT, len(start) - sum(len(np.unique(rows)) for rows, _ in parts))
        yield from counted(parts, tally)


def _segments(records: Records) -> tuple[_Segment, _Segment, Offsets]:
    """The two that matter, and where the 802.11 frame begins. All records are walked in step."""
    buffer, start, size = records
    found = {name: np.zeros((3, len(start)), np.int64) for name in (b"\x08RxSBasic", b"\x03CSI")}
    # The second version counts the 802.11 frames after the header, and gives each its size.
    is_later = numbers_at(buffer, start + 8, "<u2") > 1
    at, count = start + RECORD_HEADER_BYTES + 2 * is_later, buffer[start + 10]
    for number in range(min(int(count.max()), MOST_SEGMENTS)):
        end = at + 4 + numbers_at(buffer, at, "<u4")
        inside = (number < count) & (end <= start + size)
        for name, segment in found.items():
            named = inside & (numbers_at(buffer, at + 4, f"S{len(name)}") == name) & (segment[0] == 0)
            version_at = at[named] + 4 + len(name)
            segment[:, named] = numbers_at(buffer, version_at, "<u2"), version_at + 2, end[named]
        at = np.where(inside, end, at)
    basic, csi = (_Segment(*segment) for segment in found.values())
    return basic, csi, at + 4 * is_later


def _microseconds(buffer: Bytes, basic: Offsets) -> NDArray[np.uint64]:
    """A software radio counts nanoseconds."""
    stamp = numbers_at(buffer, basic + 2, "<u8")
    return np.where(numbers_at(buffer, basic, "<u2") == USRP, stamp // np.uint64(1000), stamp)


def _rssi(buffer: Bytes, basic: _Segment) -> NDArray[np.int8]:
    at = basic.start + RSSI_AT[np.minimum(basic.version, len(RSSI_AT) - 1)]
    return np.asarray(numbers_at(buffer, at, "i1") + numbers_at(buffer, at - 1, "i1") * (basic.version < 3))


def _decode(
    buffer: Bytes, csi: _Segment, usable: NDArray[np.intp], header: dict[str, NDArray[Any]]
) -> Iterator[Placed]:
    for version, among in kinds_of(csi.version[usable]):
        layout, records = CSI_HEADERS[version], usable[among]
        records = records[csi.start[records] + layout.itemsize <= csi.end[records]]
        fields = fields_at(buffer, csi.start[records], layout)
        whole = csi.start[records] + layout.itemsize + fields["csi_bytes"] <= csi.end[records]
        records, fields = records[whole], fields[whole]
        for shape, alike in kinds_of(fields[list(_Shape._fields)]):
            rows = records[alike]
            if unpacked := _unpack(buffer, csi.start[rows] + layout.itemsize, _Shape(*shape)):
                grid, samples = unpacked
                chanspec = chanspec_at(fields["carrier_hz"][alike] // 10**6, grid.bins)
                columns = {name: column[rows] for name, column in header.items()}
                frames = Frames.of_packets(grid, samples, chip=CHIPS[shape[0]], chanspec=chanspec, **columns)
                yield placed(rows, frames)


def _unpack(buffer: Bytes, start: Offsets, shape: _Shape) -> tuple[Grid, NDArray[Any]] | None:
    """The grid, and packets × antennas × streams × values."""
    chip, antennas, streams = CHIPS.get(shape.device), shape.antennas, shape.streams
    if not (1 <= antennas <= 8 and 1 <= streams <= 8):
        return None
    # These two cards may sound more streams than the frame carries.
    if chip == Chip.Atheros and shape.tones in atheros.GRIDS:
        streams = shape.csi_bytes // atheros.csi_bytes(shape.tones, antennas)
        if 1 <= streams <= 4:
            pair = np.arange(streams * antennas).reshape(streams, antennas).T
            return atheros.GRIDS[shape.tones], atheros.unpack(buffer, start, shape.tones, pair)
    elif chip == Chip.IWL5300 and shape.width_mhz in intel.GRIDS:
        streams = shape.csi_bytes // (2 * intel.TONES * antennas)
        if 1 <= streams <= 3 and shape.csi_bytes >= intel.csi_bytes(antennas * streams):
            return intel.GRIDS[shape.width_mhz], intel.unpack(buffer, start, antennas, streams)
    elif chip == Chip.AX200 and (tones := tones_of(shape.tones, shape.format >= FORMAT_HE)):
        if shape.csi_bytes >= 4 * shape.tones * antennas * streams:
            grid, samples = feitcsi.unpack(buffer, start, (streams, antennas, shape.tones), tones)
            return grid, samples.swapaxes(1, 2)
    elif chip == Chip.USRP:
        return _unpack_matrix(buffer, start, shape)
    return None


def _unpack_matrix(buffer: Bytes, start: Offsets, shape: _Shape) -> tuple[Grid, NDArray[np.float32]] | None:
    """The tones' numbers, a header, and complex doubles with the tone changing fastest."""
    matrix_bytes = 16 * shape.tones * shape.streams * shape.antennas
    if shape.csi_bytes < 2 * shape.tones + matrix_bytes:
        return None
    numbers = rows_at(buffer, start[:1], 2 * shape.tones)[0].view("<i2")
    try:
        grid = Grid.around((numbers * (shape.tone_hz / BIN_HZ)).tolist())
    except CsiSenseError:
        return None
    samples = rows_at(buffer, start + shape.csi_bytes - matrix_bytes, matrix_bytes).view("<f8")
    samples[~within_range(samples)] = 0
    return grid, samples.astype(np.float32).reshape(len(start), shape.antennas, shape.streams, -1)
