"""Labelled recordings with their complex CSI and domain factors, from any radio."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from csi_sense.capture.frames import Frames, SignalClock
from csi_sense.capture.recordings import find_recordings
from csi_sense.pipeline.links import survey
from csi_sense_train.data.clips import usable_frames

PIECE_S = 16.0
MOST_PIECES = 6


@dataclass(frozen=True)
class Signal:
    """What one receiver heard."""

    time: NDArray[np.float64]
    csi: NDArray[np.complex64]
    """By frame, antenna and live subcarrier."""
    frames: Sequence[Frames]
    """Each antenna as the daemon would get it."""

    @property
    def rate_hz(self) -> float:
        return float(1 / max(np.median(np.diff(self.time)), 1e-4))

    def between(self, start: float, end: float) -> "Signal":
        """In seconds from the first frame."""
        rows = slice(*np.searchsorted(self.time - self.time[0], [start, end]))
        return Signal(self.time[rows], self.csi[rows], [frames[rows] for frames in self.frames])


@dataclass(frozen=True, eq=False)
class Measurement:
    recording: Path
    label: str
    factors: Mapping[str, str]
    """Those known of room, person, position, orientation and day."""
    receivers: Sequence[Signal]

    @property
    def domain(self) -> str:
        return repr(sorted(self.factors.items()))

    @property
    def antennas(self) -> list[Frames]:
        return [frames for signal in self.receivers for frames in signal.frames]

    def pieces(self) -> list["Measurement"]:
        """A long recording is scored as a few clips, so that it counts like the short ones."""
        count = int(min(signal.time[-1] - signal.time[0] for signal in self.receivers) // PIECE_S)
        if count < 2:
            return [self]
        starts = np.linspace(0, count - 1, min(count, MOST_PIECES)).round() * PIECE_S
        cuts = [[signal.between(at, at + PIECE_S) for signal in self.receivers] for at in starts]
        return [replace(self, receivers=cut) for cut in cuts if min(len(signal.time) for signal in cut) > 1]


def nexmon_measurements(folder: Path) -> Iterator[Measurement]:
    for recording in find_recordings(folder):
        frames = max(usable_frames(recording), key=len)
        day = datetime.fromtimestamp(frames.time[0], UTC).date().isoformat()
        notes = {key.lower(): value.strip().lower() for key, value in recording.notes().items()}
        csi = frames.csi()[:, None, next(iter(survey([frames]))).live]
        # The gain jumps from packet to packet, and the header does not say by how much.
        csi /= np.abs(csi).mean(axis=2, keepdims=True) + 1e-9
        signal = Signal(SignalClock().advance(frames), csi, [frames])
        yield Measurement(recording.path, recording.label, {"day": day} | notes, [signal])
