"""Importers for three public data sets, each in its authors' format. The model card credits them."""

import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from scipy.io import loadmat

from csi_sense.errors import CsiSenseError
from csi_sense.pipeline.bands import shapes
from csi_sense_train.data.clips import Clip, frames_of

LIVE = shapes(64)[0].live
ALBANY_LABELS = {
    "WA": "walking",
    "SD": "sitting-down",
    "GU": "standing-up",
    "LD": "lying-down",
    "FA": "falling",
}
ALBANY_MOST_BYTES_LOST = 6
ESP_FI_LABELS = {
    "arm_wave": "waving",
    "fall": "falling",
    "jump": "jumping",
    "run": "running",
    "squat": "squatting",
    "turn": "turning",
    "walk": "walking",
}
ESP_FI_RATE_HZ = 100
"""Not stated by its authors. At this rate its steps and jumps have a human pace."""
MOWA_LABELS = {"empty": "empty", "fall": "falling", "sit": "sitting", "stand": "standing", "walk": "walking"}
HELD_OUT = {f"albany-s{n}" for n in (1, 2, 4, 6, 8, 11, 13, 15, 17, 22, 24)} | {"esp-fi-1", "esp-fi-2"}
"""People who train nothing: all who were recorded breathing, and two who jump."""


def public_clips(folder: Path) -> list[Clip]:
    """Everything under `albany/`, `esp-fi/` and `mowa/`, except the breathing recordings."""
    return [*_albany(folder, "RAW/*/s*/*.txt"), *_esp_fi(folder), *mowa_clips(folder)]


def breathing_clips(folder: Path) -> list[Clip]:
    return list(_albany(folder, "Breathing*/*/*/s*/*.txt"))


def _files(folder: Path, pattern: str) -> list[Path]:
    if not (paths := sorted(folder.glob(pattern))):
        raise CsiSenseError(f"{folder} has no {pattern}; models/zprcn.md says where the public sets go")
    return paths


def albany_row(line: str) -> NDArray[np.float64]:
    """The time in milliseconds, then 64 amplitudes in FFT order.

    The bytes crossed a serial line that put a 13 before every 10, and the line was then cut to length.
    """
    time, *samples = map(int, re.sub(r",13(?=,10\b)", "", line).split(","))
    pairs = np.reshape(samples[: len(samples) // 2 * 2], (-1, 2))
    amplitude = np.pad(np.hypot(*pairs.T), (0, 64 - len(pairs)), mode="edge")
    amplitude[1] = amplitude[2]  # the ESP32 spoils its first four bytes
    return np.append(time, amplitude)


def _albany(folder: Path, pattern: str) -> Iterator[Clip]:
    for path in _files(folder, f"albany/Datasets/{pattern}"):
        whole = [line for line in path.read_text().splitlines() if line.count(",") == 128]
        rows = np.array(
            [albany_row(line) for line in whole if line.count(",13,10") <= ALBANY_MOST_BYTES_LOST]
        )
        frames = frames_of(rows[:, 0] / 1000, np.fft.fftshift(rows[:, 1:], axes=1)[:, LIVE])
        label = ALBANY_LABELS.get(path.parts[-3], "sitting")
        yield Clip(label, [frames], "albany", f"albany-{path.parent.name}")


def _esp_fi(folder: Path) -> Iterator[Clip]:
    for path in _files(folder, "esp-fi/Data/*/*/*.mat"):
        amplitude = loadmat(path)["CSIamp"]
        frames = frames_of(np.arange(len(amplitude)) / ESP_FI_RATE_HZ, amplitude)
        yield Clip(ESP_FI_LABELS[path.parent.name], [frames], "esp-fi", f"esp-fi-{path.name.split('-')[1]}")


def mowa_clips(folder: Path) -> Iterator[Clip]:
    for path in _files(folder, "mowa/*/*.csv"):
        rows = np.loadtxt(path, complex, delimiter=",", skiprows=1, usecols=range(1, 66))
        frames = frames_of(rows[:, 0].real, np.abs(rows[:, 1:])[:, LIVE])
        yield Clip(MOWA_LABELS[path.stem], [frames], f"mowa-{path.parent.name}")


def is_held_out(clip: Clip) -> bool:
    return clip.person in HELD_OUT
