"""Whether a link's latest packets are new. A radio goes back to where it has been, and a body does not."""

import math
import statistics
from collections import deque

import numpy as np

from csi_sense.pipeline.basis import Floats, centred, middle, squared_lengths
from csi_sense.pipeline.ring import HOPS
from csi_sense.pipeline.spectrum import Spectrum
from csi_sense.pipeline.tuning import MOTION, MOVEMENT, NOVELTY


def _latest_distance(window: Floats, memory: Floats, noise: float) -> float:
    """Squared, from a typical one of the window's latest packets to its nearest earlier one."""
    count = min(max(len(window) // 4, NOVELTY.fewest_latest), len(window) - 1)
    # As many again are left out, since a slow body is still near where it just was.
    earlier = np.concatenate([memory, window[: max(len(window) - 2 * count, 1)]]) - window[-1]
    latest = window[-count:] - window[-1]
    distances = squared_lengths(earlier) - 2 * latest @ earlier.T + squared_lengths(latest)[:, None]
    # Nearer than noise allows is the same packet again, as in a capture that is played in a loop.
    least = NOVELTY.repeat_under_noise * noise
    return max(middle(distances.min(axis=1, where=distances > least, initial=distances.max())), least)


def _needed(smooth: Floats, distance: float, slow: bool) -> float:
    """Packets far from each other, and yet each near an earlier one, are a few modes."""
    spread = float(squared_lengths(centred(smooth)).mean()) / distance
    needed = min(NOVELTY.needed_a_spread * math.sqrt(spread), NOVELTY.most_needed)
    return max(needed, NOVELTY.needed_when_slow) if slow else needed


class Novelty:
    def __init__(self, smooth_count: int) -> None:
        self._smooth_count = smooth_count
        self._memory = np.empty((0, 2 * smooth_count), np.float32)
        """Some packets from before the window: their smooth coefficients, and as many of the roughest."""
        self._while_still: deque[float] = deque(maxlen=NOVELTY.usual_of)
        self._usual: float | None = None
        self._still_windows = 0
        self._surprise = 0.0
        self._moved_at = -math.inf

    def weighed(self, end: float, packets: Floats, spectrum: Spectrum, strength: float) -> float:
        """A window's movement over the threshold: none if the radio alone could have brought its packets."""
        count, noise = self._smooth_count, spectrum.rough_noise
        smooth, rough = packets[:, :count], packets[:, -count:]
        slow = spectrum.rate_hz < MOVEMENT.resolved_from_hz
        self._still_windows += 1
        learns = self._is_time_to_learn()
        unbroken = end - self._moved_at <= MOTION.unbroken_s
        # Fast packets can follow the faint stretches of a walk, which are too near the noise to be new.
        doubted = strength > MOTION.goes_on_from and (slow or not unbroken)
        if slow or learns or doubted:
            distance = _latest_distance(smooth, self._memory[:, :count], noise)
            if slow:
                strength *= self._gain(distance)
            if doubted:
                usual = self._usual if self._usual and not unbroken else self._by_noise(rough, noise, slow)
                strength *= distance > usual * _needed(smooth, distance, slow)
            if learns:
                self._learn(distance)
        if strength > (MOTION.goes_on_from if unbroken else 1):
            self._moved_at, self._still_windows = end, 0
        self._remember(smooth, rough)
        return strength

    def _by_noise(self, rough: Floats, noise: float, slow: bool) -> float:
        """The usual distance without learning it: no body reaches the roughest coefficients."""
        distance = _latest_distance(rough, self._memory[:, self._smooth_count :], noise)
        return distance * (NOVELTY.slow_over_rough if slow else 1)

    def _is_time_to_learn(self) -> bool:
        settled = self._still_windows >= NOVELTY.settled_windows
        return settled and self._still_windows % NOVELTY.learns_every_windows == 0

    def _learn(self, distance: float) -> None:
        self._while_still.append(distance)
        if len(self._while_still) >= NOVELTY.fewest_for_usual:
            self._usual = statistics.median(self._while_still)

    def _gain(self, distance: float) -> float:
        surprise = math.log(distance / (NOVELTY.telling * self._usual)) if self._usual else 0
        self._surprise = self._surprise + surprise if surprise > 0 else 0
        return NOVELTY.telling_gain if self._surprise > NOVELTY.telling_surprise else 1

    def _remember(self, smooth: Floats, rough: Floats) -> None:
        leaving = len(smooth) // HOPS + 1
        kept = slice(0, leaving, math.ceil(leaving / NOVELTY.kept_a_hop))
        newest = np.concatenate([smooth[kept], rough[kept]], axis=1)
        self._memory = np.concatenate([self._memory, newest])[-NOVELTY.memory_packets :]
