"""One link's sensor. It only measures, and says when it cannot; the room decides."""

from dataclasses import dataclass, replace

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


class LinkSensor:
    def __init__(self, link: Link) -> None:
        self.link = link
        self.ring = Ring(link.basis)
        self._meter = MovementMeter()
        self._novelty = Novelty(link.basis.smooth)
        self._restlessness = Restlessness()
        self._quiet: Evidence | None = None
        self._quiet_change = 0.0

    def measure(self, end: float, clear: bool = False, threshold: float = 1) -> Evidence | None:
        """None where a walk could have passed unseen.

        In a `clear` room, movement far under the `threshold` also stands for the next hop, unless that
        hop's packets show a change.
        """
        quiet, self._quiet = self._quiet, None
        if quiet and self.ring.latest_change() < REST.wakes_over * self._quiet_change:
            return replace(quiet, time=end)
        if (seen := self._evidence(end, threshold)) is None:
            return None
        believed = self._restlessness.believed(end, seen.movement, clear)
        rests = clear and seen.movement < REST.quiet_below * threshold
        seen = replace(seen, movement=believed, threshold=self._restlessness.threshold)
        if rests:
            self._quiet, self._quiet_change = seen, self.ring.latest_change()
        return seen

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
