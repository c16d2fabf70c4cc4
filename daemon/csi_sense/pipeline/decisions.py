"""The second half of the pipeline: from snapshots to decisions."""

from dataclasses import dataclass
from typing import Any

from csi_sense.pipeline.basis import Floats
from csi_sense.pipeline.classes import UNKNOWN, Classes
from csi_sense.pipeline.links import Link
from csi_sense.pipeline.motion import THRESHOLD, MotionDetector
from csi_sense.pipeline.presence import PresenceTracker
from csi_sense.pipeline.settings import Sensing
from csi_sense.pipeline.smoothing import Context, Smoother
from csi_sense.pipeline.windows import Snapshot

FIT_MEMORY_HOPS = 240
AGED_BELOW = 0.4


@dataclass(frozen=True, slots=True)
class Decision:
    time: float
    activity: str
    confidence: float
    scores: dict[str, float]
    motion: bool | None
    presence: bool | None
    motion_level: float | None
    """0 to 1. At the default sensitivity, motion turns on above 0.5."""

    @classmethod
    def unknown(cls, time: float, labels: tuple[str, ...]) -> "Decision":
        return cls(time, UNKNOWN, 0.0, dict.fromkeys(labels, 0.0), None, None, None)

    def as_dict(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self.__slots__}


class Decider:
    """All that is remembered during one unbroken run of signal."""

    def __init__(self, classes: Classes) -> None:
        self._motion = MotionDetector()
        self._presence = PresenceTracker()
        self._link: Link | None = None
        self.use(classes)

    def use(self, classes: Classes) -> None:
        self._classes = classes
        self._smoother = Smoother(classes)
        self._presence.empty_sway = classes.empty_sway
        self.fit: float | None = None
        """Over the last minute or so."""
        self._fits = 0

    def _remember_fit(self, fit: float) -> None:
        so_far = AGED_BELOW if self.fit is None else self.fit
        # Somebody in a new spot spoils the fingerprint too, so only a clear room can lower it.
        if fit > so_far or self._presence.present is False:
            self._fits = min(self._fits + 1, FIT_MEMORY_HOPS)
            self.fit = so_far + (fit - so_far) / self._fits

    def decide(self, seen: Snapshot, embedding: Floats, calibrated_link: bool, sensing: Sensing) -> Decision:
        classes, motion, presence = self._classes, self._motion, self._presence
        if seen.link != self._link:
            self._link = seen.link
            presence.relink()
        motion.update(seen.movement, classes.threshold if calibrated_link else THRESHOLD, sensing)
        match = classes.match(embedding, seen.fingerprint if calibrated_link else None)
        if match.fit is not None:
            self._remember_fit(match.fit)
        presence.update(seen.sway, motion, match.look, sensing.presence_hold_s)
        on = motion.is_on(sensing)
        present = True if on else presence.present
        activity, chances = self._smoother.update(match, Context(motion.moving, on, present))
        scores = {label: round(chance, 3) for label, chance in chances.items()}
        confidence = scores[activity]
        del scores[UNKNOWN]
        return Decision(seen.time, activity, confidence, scores, on, present, round(motion.level, 3))
