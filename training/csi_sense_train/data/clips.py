"""A labelled recording, whatever its source."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from csi_sense.capture.frames import CHANNEL_6, Frames
from csi_sense.capture.recordings import Recording, find_recordings
from csi_sense.errors import CsiSenseError
from csi_sense.pipeline.bands import shapes
from csi_sense.pipeline.links import followed

USUAL_AMPLITUDE = 1000


@dataclass(frozen=True)
class Clip:
    label: str
    frames: list[Frames]
    room: str
    person: str = ""
    throughout: bool = False
    """The label is true of every moment, not just of an event somewhere in the clip."""


def frames_of(
    time: NDArray[np.float64], amplitude: NDArray[np.floating], chanspec: int = CHANNEL_6
) -> Frames:
    """The 52 live amplitudes of a 20 MHz link, in frequency order, as Nexmon frames."""
    csi = np.zeros((len(time), 64), np.complex64)
    level = np.maximum(amplitude.mean(axis=1, keepdims=True), 1e-9)
    csi[:, shapes(64)[0].live] = amplitude * (USUAL_AMPLITUDE / level)
    return Frames.from_csi(time, csi, chanspec=chanspec)


def usable_frames(recording: Recording) -> list[Frames]:
    if sum(map(len, frames := followed(recording.frames()))) < 2:
        raise CsiSenseError(f"{recording.path} has no usable signal; `csi-sense inspect` shows what it holds")
    return frames


def own_clips(folder: Path) -> Iterator[Clip]:
    """A folder of `<label>/*.pcap`, as `csi-sense record` writes it."""
    for recording in find_recordings(folder):
        notes = recording.notes()
        room = notes.get("room", folder.name)
        yield Clip(recording.label, usable_frames(recording), room, notes.get("person", ""), True)
