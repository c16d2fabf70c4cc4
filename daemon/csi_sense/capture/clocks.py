"""Turns a radio's own counter of microseconds into time."""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

WRAP = 2**32
"""It comes round every 72 minutes."""
OUT_OF_ORDER_S = 0.25
RESTART_GAP_S = 6.0
"""More than the pipeline bridges, since a restarted radio has another gain and shape."""
MOST_DRIFT = 1e-3
LONGEST_DELAY_S = 1.0


class RadioClock:
    """Seconds from the first stamp. A counter that starts again leaves a gap."""

    def __init__(self) -> None:
        self._last_stamp: int | None = None
        self._microseconds = 0

    def times(self, stamps: NDArray[np.integer]) -> NDArray[np.float64]:
        """Stamps may be signed, and only their lowest 32 bits count."""
        if not len(stamps):
            return np.empty(0)
        counts = stamps.astype(np.uint32).astype(np.int64)
        steps = np.diff(counts, prepend=counts[0] if self._last_stamp is None else self._last_stamp)
        steps = (steps + WRAP // 2) % WRAP - WRAP // 2
        steps[steps < -OUT_OF_ORDER_S * 1e6] = RESTART_GAP_S * 1e6
        microseconds = self._microseconds + steps.cumsum()
        self._last_stamp, self._microseconds = int(counts[-1]), int(microseconds[-1])
        return np.asarray(np.maximum(microseconds, 0) / 1e6)


class ClockOffset:
    """What to add to a radio's time to get this machine's. The frame that was delayed least tells it best."""

    def __init__(self) -> None:
        self._offset_s = self._radio_s = 0.0

    def update(self, radio_s: float, arrived_by: float) -> float:
        """From the newest frame."""
        at_most_s = arrived_by - radio_s
        drifted_s = self._offset_s + MOST_DRIFT * abs(radio_s - self._radio_s)
        a_clock_stepped = at_most_s > drifted_s + LONGEST_DELAY_S
        self._offset_s = at_most_s if a_clock_stepped else min(at_most_s, drifted_s)
        self._radio_s = radio_s
        return self._offset_s
