"""The DFS and GADF images of van Berlo et al., from the choice of antennas onwards."""

import numpy as np
from numpy.typing import NDArray
from scipy import linalg, ndimage, signal

from csi_sense.pipeline.basis import Floats
from csi_sense_train.data.measurements import Signal

Complexes = NDArray[np.complex128]

FASTEST_HZ = 60.0
SLOWEST_HZ = 2.0
REFERENCE_BOOST = 1000
STFT_S = 0.25
FEWEST_STFT_SAMPLES = 16


def conjugate_product(csi: NDArray[np.complex64]) -> Complexes:
    """Two antennas share the random phase of each packet, and their product loses it.

    One antenna is multiplied by itself, which keeps the speed of a movement but not its direction.
    """
    size = np.abs(csi).astype(np.float64)
    if csi.shape[1] == 1:
        return np.square(size[:, 0]).astype(np.complex128)
    strongest = size.mean(axis=(0, 2)).argmax()
    steadiness = (size.mean(axis=0) / (size.std(axis=0) + 1e-9)).mean(axis=1)
    steadiness[strongest] = -1
    reference = steadiness.argmax()
    # Less standing signal in the first and more in the second leaves the first's Doppler, not its mirror.
    least = size[:, strongest].min(axis=0)
    sizes = (size[:, strongest] - least) * (size[:, reference] + REFERENCE_BOOST * least.mean())
    return np.asarray(sizes * np.exp(1j * np.angle(csi[:, strongest] * csi[:, reference].conj())))


def principal_component(heard: Signal, rate_hz: float) -> Complexes:
    """Sampled evenly, without the standing signal or anything faster than a body."""
    product, own_rate = conjugate_product(heard.csi), max(heard.rate_hz, rate_hz)
    time = np.arange(heard.time[0], heard.time[-1], 1 / own_rate)
    even = np.array([np.interp(time, heard.time, column) for column in (product - product.mean(axis=0)).T])
    # On a slow link, the paper's 2 Hz would take away a fifth of all that can be seen.
    even = signal.sosfilt(
        signal.butter(3, min(SLOWEST_HZ, rate_hz / 40), "high", fs=own_rate, output="sos"), even
    )
    if (fastest := min(FASTEST_HZ, rate_hz / 2)) < 0.45 * own_rate:
        even = signal.sosfilt(signal.butter(6, fastest, fs=own_rate, output="sos"), even)
    _, axes = linalg.eigh(even @ even.conj().T)
    return np.asarray(np.interp(np.arange(time[0], time[-1], 1 / rate_hz), time, axes[:, -1].conj() @ even))


def doppler_bins(rows: int, rate_hz: float) -> NDArray[np.float64]:
    fastest = min(FASTEST_HZ, rate_hz / 2)
    return np.linspace(-fastest, fastest, rows, endpoint=False)


def dfs(component: Complexes, rate_hz: float, size: tuple[int, int]) -> Floats:
    """Strength by Doppler shift and time, scaled to a mean of 1."""
    samples, bins = max(round(STFT_S * rate_hz), FEWEST_STFT_SAMPLES), doppler_bins(size[0], rate_hz)
    padded = np.pad(component, (samples // 2, samples))
    centres = np.arange(size[1]) * len(component) // size[1]
    segments = np.lib.stride_tricks.sliding_window_view(padded, samples)[centres]
    # A zoom FFT gives just the bins that a body can reach, however fast the link.
    edges = [bins[0], -bins[0]]
    image = np.abs(
        signal.zoom_fft(segments * signal.windows.gaussian(samples, samples / 5), edges, size[0], fs=rate_hz)
    )
    return np.asarray(image.T / (image.mean() + 1e-12))


def gadf(component: Complexes, side: int) -> Floats:
    """Equation 2 of the paper, on piecewise means of the amplitude."""
    means = np.array(
        [part.mean() for part in np.array_split(np.abs(component), min(2 * side, len(component)))]
    )
    cosine = 2 * _unit_range(means) - 1
    sine = np.sqrt(_unit_range(1 - cosine**2))
    field = np.outer(sine, cosine) - np.outer(cosine, sine)
    return np.asarray(ndimage.zoom(field, side / len(field), order=1, mode="nearest"))


def _unit_range(values: Floats) -> Floats:
    return np.asarray((values - values.min()) / (np.ptp(values) + 1e-12))
