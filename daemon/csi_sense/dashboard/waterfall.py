"""The followed link's amplitude as picture rows: how far each subcarrier is from its recent average."""

from collections import Counter, deque
from itertools import islice

import numpy as np
from numpy.typing import NDArray

from csi_sense.capture.frames import Frames
from csi_sense.pipeline.hops import HOP_S, HopCutter
from csi_sense.pipeline.links import Link, LinkTracker, split
from csi_sense.pipeline.settings import LinkChoice

COLUMNS = 96
ROWS_PER_HOP = 5
ROWS_PER_S = ROWS_PER_HOP / HOP_S
ROWS_KEPT = 400
FULL_SCALE_DB = 4.0
AVERAGE_HOPS = 20
NO_SIGNAL = bytes(COLUMNS)


class Waterfall:
    """In a row, 0 is no signal, 128 the average, and 1 and 255 are full scale below and above it."""

    def __init__(self) -> None:
        self.count = 0
        self._rows: deque[bytes] = deque(maxlen=ROWS_KEPT)
        self._cutter = HopCutter()
        self._tracker = LinkTracker()
        self._link: Link | None = None
        self._average_db: NDArray[np.float64] = np.zeros(COLUMNS)

    def add(self, frames: Frames, sender: int | None) -> None:
        for hop in self._cutter.feed(frames):
            heard = split(hop, Counter(), LinkChoice(sender=sender))
            link = self._tracker.update(heard)
            if link is None or link not in heard:
                self._rows.extend([NO_SIGNAL] * ROWS_PER_HOP)
            else:
                moments = hop.end - np.arange(ROWS_PER_HOP, 0, -1) / ROWS_PER_S
                packets = heard[link]
                nearest = np.abs(packets.frames.time - moments[:, None]).argmin(axis=1)
                self._draw(link, packets.amplitude[nearest][:, link.live])
            self.count += ROWS_PER_HOP

    def since(self, count: int) -> bytes:
        """The rows that a reader who has seen `count` of them lacks."""
        missing = self.count - count if count <= self.count else self.count
        return b"".join(islice(self._rows, max(len(self._rows) - missing, 0), None))

    def _draw(self, link: Link, amplitude: NDArray[np.float32]) -> None:
        columns = np.linspace(0, amplitude.shape[1] - 1, COLUMNS).round().astype(int)
        # Each packet is scaled by itself, because the receiver's gain jumps between them.
        level_db = 20 * np.log10(amplitude[:, columns] / amplitude.mean(axis=1, keepdims=True) + 0.01)
        weight = 1 / AVERAGE_HOPS if link == self._link else 1
        self._average_db += weight * (level_db.mean(axis=0) - self._average_db)
        self._link = link
        shades = 128 + 127 * np.clip((level_db - self._average_db) / FULL_SCALE_DB, -1, 1)
        self._rows.extend(row.tobytes() for row in shades.round().astype(np.uint8))
