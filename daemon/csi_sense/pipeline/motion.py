"""Whether the room has motion: the threshold, and the off-delay."""

import math

import numpy as np

from csi_sense.pipeline.basis import Floats
from csi_sense.pipeline.hops import HOP_S
from csi_sense.pipeline.settings import Sensing
from csi_sense.pipeline.tuning import MOTION


def threshold_for(quiet: Floats) -> float:
    """For a room with this movement while empty. It is never lowered, and a passer-by cannot raise it."""
    return float(np.clip(MOTION.over_restless * np.median(quiet), 1, MOTION.highest_threshold))


class MotionDetector:
    def __init__(self) -> None:
        self.strength = 0.0
        """The latest movement over the threshold, before sensitivity."""
        self.moving = False
        """In this window, without the off-delay."""
        self.on = False
        self.still_s = math.inf
        self.effort_s = 0.0
        """How long motion has had movement, with each second weighed by its strength."""

    @property
    def level(self) -> float:
        return self.strength / (1 + self.strength)

    def update(self, strength: float, sensing: Sensing, may_start: bool) -> None:
        self.strength = strength
        self.still_s += HOP_S
        needed = needed_to_start = sensing.threshold
        if self.still_s <= MOTION.unbroken_s:
            needed *= MOTION.goes_on_from
        self.moving = strength > needed and (self.on or may_start)
        if self.moving:
            self.on, self.still_s = True, 0
            self.effort_s += HOP_S * strength / needed_to_start
        elif self.still_s > sensing.motion_off_delay_s:
            self.on, self.effort_s = False, 0
