"""Labelled recordings with their complex CSI and domain factors, from any radio."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from csi_sense.capture.chips import Chip
from csi_sense.capture.frames import Frames, SignalClock
from csi_sense.errors import CsiSenseError
from csi_sense_train.data.antennas import antennas_in, packet_by_packet
from csi_sense_train.data.entries import Entry, with_frames
from csi_sense_train.data.marks import Marks, marks_of, sample_marks

PIECE_S = 16.0
MOST_PIECES = 6
DATED_FROM = datetime(2005, 1, 1, tzinfo=UTC).timestamp()
"""An earlier time is a radio's own clock."""


@dataclass(frozen=True)
class Signal:
    """What one receiver heard."""

    time: NDArray[np.float64]
    csi: NDArray[np.complex64]
    """By frame, antenna and live subcarrier."""
    frames: Sequence[Frames]
    """Each antenna as the daemon would get it."""

    @classmethod
    def of(cls, batches: Iterable[Frames], path: Path) -> Signal:
        link, antennas = antennas_in(batches, path)
        antennas = packet_by_packet(antennas)
        if len(antennas[0]) < 2:
            raise CsiSenseError(f"{path}: its antennas heard no packets together")
        csi = np.stack([frames.measured() for frames in antennas], axis=1)
        if antennas[0].grid.subcarriers is None:
            csi = csi[..., link.live]
        # Other radios' gain jumps from packet to packet, and their headers do not say by how much.
        if antennas[0].chip[0] != Chip.IWL5300:
            csi /= np.abs(csi).mean(axis=(1, 2), keepdims=True)
        return cls(SignalClock().advance(antennas[0]), csi, antennas)

    @property
    def rate_hz(self) -> float:
        return float(1 / max(np.median(np.diff(self.time)), 1e-4))

    @property
    def seconds(self) -> float:
        return float(self.time[-1] - self.time[0])

    def between(self, start: float, end: float) -> Signal:
        """In seconds from the first frame."""
        rows = slice(*np.searchsorted(self.time - self.time[0], [start, end]))
        return Signal(self.time[rows], self.csi[rows], [frames[rows] for frames in self.frames])


@dataclass(frozen=True, eq=False)
class Measurement:
    recording: Path
    label: str
    factors: Mapping[str, str]
    receivers: Sequence[Signal]
    start_s: float = 0
    """Where in the recording it begins."""

    @property
    def antennas(self) -> list[Frames]:
        return [frames for signal in self.receivers for frames in signal.frames]

    @cached_property
    def marks(self) -> Marks:
        return marks_of(self.antennas)

    @cached_property
    def sample_marks(self) -> Marks:
        return sample_marks(self.antennas)

    def pieces(self) -> list[Measurement]:
        """A long recording is scored as a few clips, so that it counts like the short ones."""
        count = int(min(signal.seconds for signal in self.receivers) // PIECE_S)
        if count < 2:
            return [self]
        pieces = []
        for start in np.linspace(0, count - 1, min(count, MOST_PIECES)).round() * PIECE_S:
            cut = [signal.between(start, start + PIECE_S) for signal in self.receivers]
            if min(len(signal.time) for signal in cut) > 1:
                later_s = float(cut[0].frames[0].time[0] - self.antennas[0].time[0])
                pieces.append(replace(self, receivers=cut, start_s=self.start_s + later_s))
        return pieces


def domains_of(clips: Sequence[Measurement]) -> list[str]:
    """Clips that agree in their factors share one. A factor that gives the label away, as a serial number
    does, would leave nothing to tell apart within a domain, and is passed over."""
    labels: dict[tuple[str, str], set[str]] = {}
    for clip in clips:
        for factor in clip.factors.items():
            labels.setdefault(factor, set()).add(clip.label)
    useful = {name for (name, _), found in labels.items() if len(found) > 1}
    return [repr([(name, clip.factors.get(name)) for name in sorted(useful)]) for clip in clips]


def measurements_of(entries: Iterable[Entry]) -> Iterator[Measurement]:
    for entry, heard in with_frames(entries):
        receivers = list(map(Signal.of, heard, entry.paths))
        factors = _day(receivers[0].frames[0].time[0]) | dict(entry.factors)
        yield from Measurement(entry.recording, entry.label, factors, receivers, entry.start_s).pieces()


def _day(time: float) -> dict[str, str]:
    return {"day": str(np.datetime64(int(time), "s").astype("datetime64[D]"))} if time > DATED_FROM else {}
