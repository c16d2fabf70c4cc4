"""Whether anything is moving. It needs no model and no labels."""

import math
from collections import deque
from functools import cache

import numpy as np

from csi_sense.pipeline.basis import Floats
from csi_sense.pipeline.denoise import squared_lengths
from csi_sense.pipeline.hops import HOP_S
from csi_sense.pipeline.ring import SPAN_S
from csi_sense.pipeline.settings import Sensing

THRESHOLD = 0.065
LOWEST_THRESHOLD = 0.6 * THRESHOLD
HIGHEST_THRESHOLD = 3 * THRESHOLD
"""However restless the empty room, a walk near the link must still be seen."""
STAYS_ON = 0.55
NOISE_DEVIATIONS = 6
FLOOR_BLOCK_HOPS = round(5 / HOP_S)
FLOOR_BLOCKS = 24
STEADY_WITHIN = 1.8
OVER_FLOOR = 2.5


@cache
def _recency(slots: int) -> Floats:
    """The newest slots count most, so that the start of a walk is seen sooner."""
    weights = np.exp(np.linspace(-1, 1, slots, dtype=np.float32))
    return np.asarray(weights / weights.sum())


def _bend_power(rows: Floats) -> float:
    bend = rows[4:] - 2 * rows[2:-2] + rows[:-4]
    return float(squared_lengths(bend) @ _recency(len(bend)))


def movement_in(slots: Floats, noise: Floats) -> float:
    """The strength of change at 3 to 9 Hz, weighted by its share of all change.

    A body crosses several wavelengths a second. Drift, breathing and far-off movement can be as strong,
    but are slower. `noise` has a column for each filled slot: how much of its noise reaches every row.
    """
    margin = 1 + NOISE_DEVIATIONS * 2 / math.sqrt(noise.shape[1] * slots.shape[1])
    power = _bend_power(slots) - margin * _bend_power(noise)
    return max(power, 0) / math.sqrt(np.vdot(slots, slots) / len(slots) + 1e-12)


def threshold_for(quiet: Floats) -> float:
    """The threshold for a room whose movement, while empty, was this."""
    usual, peak = np.quantile(quiet, [0.5, 0.95])
    return float(np.clip(max(OVER_FLOOR * usual, 1.5 * peak), LOWEST_THRESHOLD, HIGHEST_THRESHOLD))


class Floor:
    """Movement that has been weak and even for two minutes: a fan or a noisy link, but not a person."""

    def __init__(self) -> None:
        self.level = 0.0
        self._block: list[float] = []
        self._blocks: deque[float] = deque(maxlen=FLOOR_BLOCKS)

    def update(self, movement: float) -> None:
        self._block.append(movement)
        if len(self._block) == FLOOR_BLOCK_HOPS:
            self._blocks.append(sum(self._block) / FLOOR_BLOCK_HOPS)
            self._block.clear()
            calmest, usual = np.quantile(self._blocks, [0, 0.75]).tolist()
            even = len(self._blocks) == FLOOR_BLOCKS and usual < STEADY_WITHIN * calmest
            self.level = calmest if even and calmest < HIGHEST_THRESHOLD / 2 else min(self.level, calmest)


class MotionDetector:
    def __init__(self) -> None:
        self.strength = 0.0
        """The latest movement over the threshold, before sensitivity."""
        self.moving = False
        """In this window, without the off-delay."""
        self._still_s = np.inf
        self._floor = Floor()

    @property
    def level(self) -> float:
        return self.strength / (1 + self.strength)

    @property
    def settled(self) -> bool:
        """The tail of the last movement has left the window."""
        return self._still_s > SPAN_S

    def update(self, movement: float, threshold: float, sensing: Sensing) -> None:
        self._floor.update(movement)
        self.strength = movement / min(max(threshold, OVER_FLOOR * self._floor.level), HIGHEST_THRESHOLD)
        needed = 16 ** (0.5 - sensing.sensitivity)
        self.moving = self.strength > needed * (STAYS_ON if self.is_on(sensing) else 1)
        self._still_s = 0 if self.moving else self._still_s + HOP_S

    def is_on(self, sensing: Sensing) -> bool:
        return self._still_s <= sensing.motion_off_delay_s
