"""A labelled recording, whatever its source."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from csi_sense.capture.frames import CHANNEL_6, Frames
from csi_sense.pipeline.bands import shapes
from csi_sense_train.data.antennas import antennas_in
from csi_sense_train.data.entries import Entry, with_frames

USUAL_AMPLITUDE = 1000


@dataclass(frozen=True)
class Clip:
    label: str
    frames: list[Frames]
    room: str
    person: str = ""
    is_own: bool = False
    """A user's label is true of every moment; a public set's, of an event somewhere in the clip."""


def frames_of(
    time: NDArray[np.float64], amplitude: NDArray[np.floating], chanspec: int = CHANNEL_6
) -> Frames:
    """The 52 live amplitudes of a 20 MHz link, in frequency order, as Nexmon frames."""
    csi = np.zeros((len(time), 64), np.complex64)
    level = np.maximum(amplitude.mean(axis=1, keepdims=True), 1e-9)
    csi[:, shapes(64)[0].live] = amplitude * (USUAL_AMPLITUDE / level)
    return Frames.from_csi(time, csi, chanspec=chanspec)


def clips_of(entries: Iterable[Entry]) -> Iterator[Clip]:
    """Each antenna of each receiver is a link of its own, and so counts as a room."""
    for entry, heard in with_frames(entries):
        room, person = entry.factors.get("room", str(entry.source)), entry.factors.get("person", "")
        antennas = [
            frames for each in zip(heard, entry.paths, strict=True) for frames in antennas_in(*each)[1]
        ]
        for number, frames in enumerate(antennas):
            yield Clip(entry.label, [frames], f"{room}/{number}", person, is_own=True)
