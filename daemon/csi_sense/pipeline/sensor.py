"""One link's sensor. It only measures, and says when it cannot; the room decides."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from csi_sense.pipeline.basis import Floats
from csi_sense.pipeline.coverage import could_see_a_walk
from csi_sense.pipeline.denoise import Signal, denoised
from csi_sense.pipeline.gait import Gait, gait_of
from csi_sense.pipeline.links import Link
from csi_sense.pipeline.movement import MovementMeter
from csi_sense.pipeline.novelty import Novelty
from csi_sense.pipeline.restlessness import Restlessness
from csi_sense.pipeline.ring import Ring
from csi_sense.pipeline.spectrum import Spectrum, spectrum_of
from csi_sense.pipeline.tuning import REST
from csi_sense.pipeline.windows import window_of

FADE_FLOOR = 0.02
"""Keeps a deep fade from ruling the fingerprint."""
FEWEST_CLEAN_PACKETS = 8


@dataclass(frozen=True, slots=True, eq=False)
class Evidence:
    """What one link made of one window."""

    time: float
    link: Link
    signal: Signal
    spectrum: Spectrum
    movement: float
    """1 at the threshold of motion."""
    slow_change: Floats
    """The second half of the window less the first, which follows a breath."""
    fingerprint: Floats
    """The standing shape of the band: the DCT coefficients of its log amplitude."""
    threshold: float = 1.0
    """The movement that the link's own restlessness calls for."""

    @property
    def gait(self) -> Gait:
        return gait_of(self.signal, self.spectrum, self.link.wavelength_m)

    @property
    def window(self) -> Floats:
        return window_of(self.signal, self.link.basis)


class Need(NamedTuple):
    """What the room needs of a link's next hop, which lets an earlier measurement stand for it."""

    clear: bool = False
    threshold: float = 1.0
    spare: bool = False
    """Another link carries the room's motion, and names it."""


ALWAYS = Need()


class LinkSensor:
    def __init__(self, link: Link) -> None:
        self.link = link
        self.ring = Ring(link.basis)
        self._meter = MovementMeter()
        self._novelty = Novelty(link.basis.smooth)
        self._restlessness = Restlessness()
        self._latest: Evidence | None = None
        self._quiet_change: float | None = None
        """The packets' change then, if it was quiet in a clear room."""

    def measure(self, end: float, need: Need) -> Evidence | None:
        """None where a walk could have passed unseen."""
        if self._latest and self._still_stands(end - self._latest.time, need):
            return replace(self._latest, time=end)
        self._latest = self._quiet_change = None
        if seen := self._evidence(end, need.threshold):
            believed = self._restlessness.believed(end, seen.movement, need.clear)
            self._latest = replace(seen, movement=believed, threshold=self._restlessness.threshold)
            if need.clear and seen.movement < REST.quiet_below * need.threshold:
                self._quiet_change = self.ring.latest_change()
        return self._latest

    def _still_stands(self, age_s: float, need: Need) -> bool:
        if need.spare:
            return age_s < REST.spare_every_s
        if self._quiet_change is None or age_s >= REST.quiet_every_s:
            return False
        return self.ring.latest_change() < REST.wakes_over * self._quiet_change

    def _evidence(self, end: float, threshold: float) -> Evidence | None:
        packets, basis = self.ring.contents(), self.link.basis
        if packets is None:
            return None
        time = np.maximum.accumulate((packets.time - end).astype(np.float32))
        if not could_see_a_walk(time):
            return None
        signal = denoised(time, packets.coefficients, basis.smooth)
        if len(signal.time) < FEWEST_CLEAN_PACKETS:
            return None
        spectrum = spectrum_of(signal)
        strength = self._meter.measure(signal, spectrum) / threshold
        movement = threshold * self._novelty.weighed(end, packets.coefficients, spectrum, strength)
        fingerprint = np.log(packets.amplitude_sum / len(time) + FADE_FLOOR) @ basis.dct
        return Evidence(end, self.link, signal, spectrum, movement, _slow_change(signal), fingerprint)


def _slow_change(signal: Signal) -> Floats:
    half = len(signal.smooth) // 2
    return np.asarray((signal.smooth[-half:] - signal.smooth[:half]).sum(axis=0) / (2 * half))
