"""Features of a window that need no network: the rival in the ablation, and a training aid."""

import numpy as np
from scipy import fft

from csi_sense.pipeline.basis import Floats
from csi_sense.pipeline.windows import LEVEL_KEPT, SLOTS

RIPPLES = 32
FLOOR = 3e-5
BAND_PARTS = 24
TAPER = np.sqrt(np.hanning(SLOTS + 2)[1:-1, None]).astype(np.float32)


def _log_shares(power: Floats) -> Floats:
    flat = power.reshape(len(power), -1) + 1e-12
    return np.asarray(np.log(flat / flat.sum(axis=1, keepdims=True) + FLOOR))


def features(windows: Floats) -> Floats:
    """Level; its spread over speed, speed and echo delay together, and time; and last, over the band."""
    fast = windows.mean(axis=(1, 2))
    change = windows - fast[:, None, None]
    squares = np.square(change)
    total = squares.mean(axis=(1, 2)) + fast**2 + 1e-12
    ripples = fft.dct(change, norm="ortho")[:, :, 1 : RIPPLES + 1]
    power = np.square(np.abs(fft.rfft(ripples * TAPER, axis=1)))
    by_speed = np.add.reduceat(power, [0, 2, 4, 8, 14], axis=1)
    in_time = _log_shares(squares.mean(axis=2)[:, 2:].reshape(-1, 6, 8).sum(axis=2))
    parts = [
        np.log(total) / LEVEL_KEPT,
        np.log(fast**2 / total + 0.01),
        _log_shares(np.add.reduceat(power.sum(axis=2), [0, 2, 3, 5, 8, 13, 19], axis=1)),
        _log_shares(np.add.reduceat(by_speed, [0, 2, 5, 9, 16], axis=2)),
        in_time.std(axis=1),
        in_time[:, 3:].mean(axis=1) - in_time[:, :3].mean(axis=1),
        _log_shares(squares.mean(axis=1).reshape(len(windows), BAND_PARTS, -1).sum(axis=2)),
    ]
    return np.column_stack(parts).astype(np.float32)
