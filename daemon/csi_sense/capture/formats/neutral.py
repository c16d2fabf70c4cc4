"""Our own payload, in which the frames of any radio but Nexmon's are saved without loss.

A header, then the grid's subcarriers (none where every bin is measured), then the samples.
"""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from csi_sense.capture.formats.records import Bytes, Offsets, fields_at, kinds_of, layout_of, rows_at
from csi_sense.capture.frames import Frames, Placed, within_range
from csi_sense.capture.grids import Grid
from csi_sense.errors import CsiSenseError

MAGIC = b"csi1"
"""The digit is the version."""
HEADER = layout_of(
    28,
    magic=(0, "S4"),
    chanspec=(4, "<u2"),
    chip=(6, "<u2"),
    sender=(8, "<u8"),
    sequence=(16, "<u2"),
    stream=(18, "u1"),
    rssi=(19, "i1"),
    frame_control=(20, "u1"),
    sample_bytes=(22, "<u2"),
    bins=(24, "<u2"),
    subcarrier_count=(26, "<u2"),
)
COLUMNS = ("chanspec", "chip", "sender", "sequence", "stream", "rssi", "frame_control")
SAMPLE_TYPES = {2: "<i2", 4: "<f4"}
SHAPE_AT = 22
"""From here to the samples, the frames of one batch have the same bytes."""


def encode(frames: Frames) -> Bytes:
    """A payload a row."""
    subcarriers = np.array(frames.grid.subcarriers or (), "<f4")
    header = np.zeros(len(frames), HEADER)
    for name in COLUMNS:
        header[name] = getattr(frames, name)
    header["magic"] = MAGIC
    header["sample_bytes"] = frames.samples.itemsize
    header["bins"] = frames.bins
    header["subcarrier_count"] = len(subcarriers)
    return np.hstack(
        [
            header.view(np.uint8).reshape(-1, HEADER.itemsize),
            np.tile(subcarriers.view(np.uint8), (len(frames), 1)),
            np.ascontiguousarray(frames.samples).view(np.uint8),
        ]
    )


def decode(buffer: Bytes, start: Offsets, size: int, time: NDArray[np.float64]) -> Iterator[Placed]:
    if size <= HEADER.itemsize:
        return
    fields = fields_at(buffer, start, HEADER)
    ours = np.flatnonzero((fields["magic"] == MAGIC) & (fields["sender"] < 2**48))
    for count, rows in kinds_of(fields["subcarrier_count"][ours]):
        listing, samples_at = ours[rows], HEADER.itemsize + 4 * count
        if samples_at >= size:
            continue
        shapes = fields_at(buffer, start[listing] + SHAPE_AT, np.dtype(f"S{samples_at - SHAPE_AT}"))
        for _, among in kinds_of(shapes):
            alike = listing[among]
            first = fields[alike[0]]
            subcarriers = rows_at(buffer, start[alike[:1]] + HEADER.itemsize, 4 * count)[0].view("<f4")
            try:
                grid = Grid.checked(int(first["bins"]), subcarriers.tolist() or None)
            except CsiSenseError:
                continue
            sample_bytes = int(first["sample_bytes"])
            if sample_bytes not in SAMPLE_TYPES or size != samples_at + 2 * grid.width * sample_bytes:
                continue
            samples = rows_at(buffer, start[alike] + samples_at, size - samples_at)
            header = {name: fields[name][alike] for name in COLUMNS}
            frames = Frames.of(grid, samples.view(SAMPLE_TYPES[sample_bytes]), time=time[alike], **header)
            sound = within_range(frames.samples)
            yield alike[sound], frames[sound]
