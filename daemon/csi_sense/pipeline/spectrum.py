"""The Doppler spectrum of a window, taken at the packets' own times."""

from dataclasses import dataclass

import numpy as np

from csi_sense.pipeline.basis import Floats, centred, squared_lengths
from csi_sense.pipeline.coverage import usual_interval, watched_intervals
from csi_sense.pipeline.denoise import Signal
from csi_sense.pipeline.ring import SPAN_S
from csi_sense.pipeline.tuning import MOVEMENT

HERTZ = np.arange(1, 26, dtype=np.float32)
_TURNS = 2 * np.pi * HERTZ[:, None]
DRIFT_TERMS = 5
_RIDGE = 1e-12 * np.eye(DRIFT_TERMS)
TAPER_PEAK_S = -0.35
"""Late in the window, so that the start of a walk is seen soon."""
_TAPER_TIME = np.linspace(-SPAN_S, 0, 81)
_TAPER = np.sin(np.interp(_TAPER_TIME, [-SPAN_S - 0.02, TAPER_PEAK_S, 0.05], [0, np.pi / 2, np.pi]))
_THIRD_DIFFERENCE_GAIN = 20


@dataclass(frozen=True, slots=True, eq=False)
class Spectrum:
    """Powers are summed over the smooth coefficients. Arrays have a value for each of HERTZ."""

    coefficients: int
    rate_hz: float
    power: Floats
    """In each hertz."""
    noise_gain: Floats
    """What `power` would be for white noise of power 1 in each packet."""
    whitened: Floats
    """`power` over the white part's, with each pattern across the band weighed by how quiet it is."""
    white_noise: float
    """The power in a packet of what does not carry over to the next one."""
    rough_noise: float
    step: float
    """The power of the difference from one packet to the next."""
    change: float
    recent_change: float
    """The power in a packet, over the whole window and in its last moments."""


def spectrum_of(signal: Signal) -> Spectrum:
    time = signal.time
    interval_s = usual_interval(time)
    around = np.convolve(watched_intervals(time), [0.5, 0.5]).clip(interval_s / 20, interval_s)
    taper = np.interp(time, _TAPER_TIME, _TAPER).astype(np.float32)
    weights = (taper * around).astype(np.float32)

    drift, fitting = _drift(time, weights)
    smooth = signal.smooth - drift @ (fitting @ signal.smooth)
    turns = _TURNS * time
    waves = np.concatenate([np.cos(turns), np.sin(turns)])
    waves -= waves @ fitting.T @ drift.T
    waves *= weights * np.float32(np.sqrt(2 / (weights @ taper)))
    parts = waves @ smooth
    noise_gain = _by_hertz(squared_lengths(waves))

    covariance = _white_covariance(signal.smooth, taper)
    white_noise, size = float(np.trace(covariance)) + 1e-12, len(covariance)
    # A window holds few packets for a covariance, so it is pulled towards a sphere.
    inverse = np.linalg.inv(covariance + np.eye(size, dtype=np.float32) * 0.3 * white_noise / size)
    whitened = _by_hertz(np.einsum("ij,ij->i", parts @ inverse, parts)) / (size * noise_gain + 1e-12)

    change = squared_lengths(smooth)
    steps = signal.smooth[1:] - signal.smooth[:-1]
    return Spectrum(
        coefficients=size,
        rate_hz=1 / interval_s,
        power=_by_hertz(squared_lengths(parts)),
        noise_gain=noise_gain,
        whitened=whitened,
        white_noise=white_noise,
        rough_noise=signal.rough_noise,
        step=float(np.vdot(steps, steps)) / len(steps),
        change=float(change @ weights / weights.sum()),
        recent_change=_recent_change(signal),
    )


def _by_hertz(cosines_then_sines: Floats) -> Floats:
    return np.asarray(cosines_then_sines[: len(HERTZ)] + cosines_then_sines[len(HERTZ) :])


def _drift(time: Floats, weights: Floats) -> tuple[Floats, Floats]:
    """Polynomials, and what fits them to the packets. A breath is strong, and would leak into every hertz."""
    scaled = (2 * time - time[0] - time[-1]) / (time[-1] - time[0] + 1e-6)
    powers = np.vander(scaled.astype(np.float64), DRIFT_TERMS)
    weighted = powers.T * weights
    fitting = np.linalg.inv(weighted @ powers + _RIDGE) @ weighted
    return powers.astype(np.float32), fitting.astype(np.float32)


def _white_covariance(rows: Floats, taper: Floats) -> Floats:
    """Noise has no autocorrelation from packet to packet, so it alone survives repeated differencing."""
    weights = taper[2:-1, None]
    differences = (rows[3:] - rows[:-3] - 3 * (rows[2:-1] - rows[1:-2])) * weights
    return np.asarray(differences.T @ differences / (_THIRD_DIFFERENCE_GAIN * np.square(weights).sum()))


def _recent_change(signal: Signal) -> float:
    first = min(int(signal.time.searchsorted(signal.time[-1] - MOVEMENT.recent_s)), len(signal.time) - 2)
    recent = centred(signal.smooth[first:])
    return float(np.vdot(recent, recent)) / len(recent)
