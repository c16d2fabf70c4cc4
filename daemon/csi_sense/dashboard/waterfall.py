"""A link's amplitude as picture rows: how far each subcarrier is from its recent average."""

import base64
from collections import Counter
from collections.abc import Iterable

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from csi_sense.capture.frames import Frames
from csi_sense.pipeline.hops import HOP_S, all_hops
from csi_sense.pipeline.links import Link, LinkFrames, split

COLUMNS = 96
ROWS_PER_HOP = 5
ROWS_PER_S = ROWS_PER_HOP / HOP_S
ROWS_KEPT = 400
FULL_SCALE_DB = 4.0
AVERAGE_HOPS = 20
LATE_S = 1.0
"""After so long without packets, the picture moves on without them."""
NO_SIGNAL = bytes(COLUMNS)


class Picture(Struct):
    end: float
    rows: str
    """In base64. In a row, 0 is no signal, 128 the average, and 1 and 255 are full scale below and above."""
    columns: int = COLUMNS
    rows_per_s: float = ROWS_PER_S


class Waterfall:
    """Rows are numbered by their time, so that an outage keeps its length."""

    def __init__(self) -> None:
        self._rows: dict[int, bytes] = {}
        self._next = 0
        self._link: Link | None = None
        self._average_db: NDArray[np.float64] = np.zeros(COLUMNS)

    def add(self, end: float, link: Link, packets: LinkFrames) -> None:
        self._next = round(end * ROWS_PER_S)
        numbers = range(self._next - ROWS_PER_HOP, self._next)
        nearest = np.abs(packets.frames.time - np.array(numbers)[:, None] / ROWS_PER_S).argmin(axis=1)
        shades = self._shades(link, packets.amplitude[nearest][:, link.live])
        self._rows.update(zip(numbers, (row.tobytes() for row in shades), strict=True))
        while len(self._rows) > ROWS_KEPT:
            del self._rows[next(iter(self._rows))]

    def since(self, seen: float, now: float) -> Picture:
        """What a reader lacks whose picture ends at `seen`."""
        end = round((now - LATE_S) * ROWS_PER_S)
        if end < self._next < end + ROWS_KEPT:
            end = self._next
        first = round(seen * ROWS_PER_S)
        return self._picture(first if end - ROWS_KEPT <= first <= end else end - ROWS_KEPT, end)

    def whole(self) -> Picture:
        return self._picture(max(min(self._rows, default=0), self._next - ROWS_KEPT), self._next)

    def _picture(self, first: int, end: int) -> Picture:
        rows = b"".join(self._rows.get(number, NO_SIGNAL) for number in range(first, end))
        return Picture(end / ROWS_PER_S, base64.b64encode(rows).decode())

    def _shades(self, link: Link, amplitude: NDArray[np.float32]) -> NDArray[np.uint8]:
        columns = np.linspace(0, amplitude.shape[1] - 1, COLUMNS).round().astype(int)
        # Each packet is scaled by itself, because the receiver's gain jumps between them.
        level_db = 20 * np.log10(amplitude[:, columns] / amplitude.mean(axis=1, keepdims=True) + 0.01)
        weight = 1 / AVERAGE_HOPS if link == self._link else 1
        self._average_db += weight * (level_db.mean(axis=0) - self._average_db)
        self._link = link
        shades = 128 + 127 * np.clip((level_db - self._average_db) / FULL_SCALE_DB, -1, 1)
        return np.asarray(shades.round(), np.uint8)


def picture_of(batches: Iterable[Frames]) -> Picture:
    """Of one link's frames."""
    waterfall = Waterfall()
    for hop in all_hops(batches):
        if heard := split(hop, Counter()):
            waterfall.add(hop.end, *max(heard.items(), key=lambda each: each[1].count))
    return waterfall.whole()
