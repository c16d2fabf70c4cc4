"""The UDP payloads of Nexmon CSI and its forks."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from csi_sense.capture.chips import BROADCOM, Chip, is_broadcom
from csi_sense.capture.formats.packed_floats import NARROW_FLOAT, WIDE_FLOAT
from csi_sense.capture.formats.records import (
    Bytes,
    Offsets,
    address_field,
    addresses,
    fields_at,
    kinds_of,
    layout_of,
    rows_at,
)
from csi_sense.capture.frames import Frames, Placed, stream_number
from csi_sense.capture.grids import WIDTHS, Grid, chanspec_of

MAGIC = b"\x11\x11"
PACKED = {Chip.BCM4358: NARROW_FLOAT, Chip.BCM4366c0: WIDE_FLOAT}
"""The other chips' samples are pairs of 16-bit integers."""
LARGEST_ON_A_PI = 8191


def _short_header(size: int) -> np.dtype[Any]:
    return layout_of(
        size,
        magic=(0, "S2"),
        second_magic=(2, "S2"),
        sender=address_field(4),
        rssi=(2, "i1"),
        frame_control=(3, "u1"),
        sequence=(10, "<u2"),
        stream=(12, "<u2"),
        chanspec=(14, "<u2"),
        chip=(16, "<u2"),
    )


class Layout(NamedTuple):
    header: np.dtype[Any]
    trailer_bytes: int = 0


CURRENT = Layout(_short_header(18))
GAIN_FORKS = [Layout(_short_header(size)) for size in (22, 30, 70)]
"""nexmon_csi_gain appends the amplifiers' settings to the header."""
UBILOCATE = Layout(_short_header(18), trailer_bytes=128)
OF_2018 = Layout(layout_of(10, second_magic=(2, "S2"), sender=address_field(4)))
LONG = Layout(
    layout_of(
        44,
        sender=address_field(10),
        frame_control=(22, "u1"),
        sequence=(24, "<u2"),
        rssi=(26, "i1"),
        stream=(38, "<u2"),
        chanspec=(40, "<u2"),
        chip=(42, "<u2"),
    )
)
BY_SIZE = {
    layout.header.itemsize + 4 * bins + layout.trailer_bytes: (layout, bins)
    for layout in (CURRENT, *GAIN_FORKS, UBILOCATE, OF_2018, LONG)
    for bins in WIDTHS
}
"""No header says which it is, but no two payloads are of one size."""


def decode(buffer: Bytes, start: Offsets, size: int, time: NDArray[np.float64]) -> Iterator[Placed]:
    if size not in BY_SIZE:
        return
    layout, bins = BY_SIZE[size]
    fields = fields_at(buffer, start, layout.header)
    # The radio gives the upper half of the band first.
    halves = start[:, None] + (layout.header.itemsize + 2 * bins, layout.header.itemsize)
    pairs = rows_at(buffer, halves, 2 * bins).reshape(len(start), -1).view("<i2")
    frames = Frames.of(Grid(bins), pairs, time=time, **_header(layout, bins, fields))
    # Firmware from before December 2021 repeats the magic where RSSI and frame control now are.
    old = np.zeros(len(start), bool) if layout is LONG else fields["second_magic"] == MAGIC
    if (frames.chip == Chip.BCM43455c0).all() and not old.any():
        yield np.arange(len(frames)), frames
        return
    frames.rssi[old] = frames.frame_control[old] = 0
    _name_early_chips(frames)
    for chip, rows in kinds_of(np.where(np.isin(frames.chip, list(PACKED)), frames.chip, 0)):
        alike = frames if len(rows) == len(frames) else frames[rows]
        if chip:
            yield rows, replace(alike, samples=PACKED[Chip(chip)].unpack(alike.samples.view("<i4")))
        else:
            yield rows, _real_part_first(alike, old[rows])


def _header(layout: Layout, bins: int, fields: NDArray[Any]) -> dict[str, Any]:
    sender = addresses(fields["sender"])
    if layout is OF_2018:
        # It ran only on the Nexus 5, and does not give the channel. Its example is at 5 GHz.
        return {"sender": sender, "chip": Chip.BCM4339, "chanspec": chanspec_of(0, bins, at_5_ghz=True)}
    header = {"sender": sender, "sequence": fields["sequence"], "chanspec": fields["chanspec"]}
    stream = fields["stream"]
    if layout is UBILOCATE:
        # Masks stand in place of RSSI and frame control, and a counter in place of the chip.
        return header | {"chip": Chip.BCM4366c0, "stream": stream_number(stream >> 2 & 3, stream & 3)}
    # Chips differ in which byte they use for the stream.
    header["stream"] = (stream | stream >> 8) & 0xFF
    return header | {name: fields[name] for name in ("chip", "rssi", "frame_control")}


def _name_early_chips(frames: Frames) -> None:
    """Early firmware names no chip. Packed floats leave the top bits clear; signed pairs never do."""
    unnamed = np.flatnonzero(~np.isin(frames.chip, BROADCOM))
    highest = frames.samples[unnamed].view("<u4").max(axis=1)
    # Widest first, so that a frame which fits both is read as the narrower.
    for chip in (Chip.BCM4366c0, Chip.BCM4358):
        frames.chip[unnamed[highest >> PACKED[chip].bits == 0]] = chip


def _real_part_first(frames: Frames, swapped: NDArray[np.bool_]) -> Frames:
    words = frames.samples.view("<u4")
    turned = words[swapped]
    words[swapped] = turned << 16 | turned >> 16
    return frames


def can_encode(frames: Frames) -> bool:
    """Whether these are frames as the firmware sends them, which `encode` keeps exactly."""
    if frames.grid.subcarriers is not None or not is_broadcom(frames.chip).all():
        return False
    return frames.samples.dtype == np.int16 or bool(np.isin(frames.chip, list(PACKED)).all())


def as_from_a_pi(frames: Frames) -> Frames:
    """Rounded to a Pi's 14-bit integers, for a stand-in to send."""
    frames = frames.on_every_bin()
    samples = np.clip(np.rint(frames.samples), -LARGEST_ON_A_PI - 1, LARGEST_ON_A_PI).astype(np.int16)
    return replace(frames, samples=samples, chip=np.full(len(frames), Chip.BCM43455c0, np.uint16))


def encode(frames: Frames) -> Bytes:
    """A payload a row, with today's header."""
    header = np.zeros(len(frames), CURRENT.header)
    header["magic"] = MAGIC
    # The sender's field overlaps the next two, so it goes first.
    for name in ("sender", "rssi", "frame_control", "sequence", "stream", "chanspec", "chip"):
        header[name] = getattr(frames, name)
    words = np.empty((len(frames), frames.bins), "<i4")
    for chip, rows in kinds_of(frames.chip):
        pairs = frames.samples[rows]
        if chip in PACKED:
            words[rows] = PACKED[Chip(chip)].pack(pairs.astype(np.float32))
        else:
            words[rows] = pairs.astype("<i2", copy=False).view("<i4")
    lower, upper = np.hsplit(words.view(np.uint8), 2)
    return np.hstack([header.view(np.uint8).reshape(-1, CURRENT.header.itemsize), upper, lower])
