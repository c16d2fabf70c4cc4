"""What a link's own noise passes off as movement. It is learnt only while the room is clear."""

import math
from collections import deque

import numpy as np

from csi_sense.pipeline.motion import threshold_for
from csi_sense.pipeline.tuning import RESTLESSNESS


class Restlessness:
    def __init__(self) -> None:
        self.threshold = 1.0
        """Of motion on this link, in units of the usual one."""
        self._quiet: deque[float] = deque(maxlen=RESTLESSNESS.memory_windows)
        self._windows = 0
        self._before = self._last = 0.0
        self._was_clear = False
        self._blipped_at = -math.inf

    def believed(self, time: float, movement: float, clear: bool) -> float:
        """On a link that has blipped, a movement out of nothing counts from its second window."""
        before, last = self._before, self._last
        stood_alone = last > max(RESTLESSNESS.least_blip, RESTLESSNESS.blip_over * max(before, movement))
        if stood_alone and self._was_clear:
            self._blipped_at = time
        self._before, self._last, self._was_clear = last, movement, clear
        if not clear:
            return movement  # It may be a sitter's stir.
        self._quiet.append(movement)
        self._windows += 1
        if self._windows % RESTLESSNESS.judged_every_windows == 0:
            self.threshold = threshold_for(np.array(self._quiet))
        blips = time - self._blipped_at < RESTLESSNESS.blip_memory_s
        return min(movement, RESTLESSNESS.blip_over * last) if blips else movement
