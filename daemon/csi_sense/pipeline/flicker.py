"""Takes the gain out of each packet, and mends single bins that flicker."""

import numpy as np

from csi_sense.pipeline.basis import Floats
from csi_sense.pipeline.tuning import DENOISE


def _without_gain(amplitude: Floats) -> Floats:
    return np.asarray(amplitude * (amplitude.shape[1] / amplitude.sum(axis=1, keepdims=True)))


def _median_of_five_bins(rows: Floats) -> Floats:
    """By comparisons, which is ten times as fast as np.median."""
    padded = np.concatenate([rows[:, 4:2:-1], rows, rows[:, -4:-6:-1]], axis=1)
    below, above = (padded[:, :-4], padded[:, 1:-3]), (padded[:, 3:-1], padded[:, 4:])
    one = np.maximum(np.minimum(*below), np.minimum(*above))
    other = np.minimum(np.maximum(*below), np.maximum(*above))
    return np.asarray(np.maximum(np.minimum(one, other), np.minimum(np.maximum(one, other), rows)))


class FlickerFilter:
    """A body changes neighbouring bins alike, so a bin that leaves its usual level alone is the radio."""

    def __init__(self) -> None:
        self._usual: Floats | None = None

    def mended(self, amplitude: Floats) -> Floats:
        amplitude = _without_gain(amplitude)
        if self._usual is None:
            self._usual = np.median(amplitude, axis=0)
        change = amplitude - self._usual
        alone = change - _median_of_five_bins(change)
        size = np.abs(alone)
        if size.max() > DENOISE.least_flicker:
            rank = size.shape[1] * 2 // 3
            usual_size = np.partition(size, rank, axis=1)[:, rank, None]
            flickers = size > np.maximum(DENOISE.flicker_over_usual * usual_size, DENOISE.least_flicker)
            amplitude = _without_gain(np.maximum(amplitude - alone * flickers, np.float32(1e-6)))
        weight = 1 / (len(amplitude) + DENOISE.flicker_memory_packets)
        self._usual += weight * (amplitude - self._usual).sum(axis=0)
        return amplitude
