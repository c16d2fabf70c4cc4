"""The second half of the pipeline: from snapshots to decisions."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from csi_sense.pipeline.basis import Floats
from csi_sense.pipeline.classes import EMPTY, STANDING, UNKNOWN, Classes
from csi_sense.pipeline.motion import THRESHOLD, MotionDetector
from csi_sense.pipeline.presence import PresenceTracker
from csi_sense.pipeline.settings import Sensing
from csi_sense.pipeline.smoothing import Smoother
from csi_sense.pipeline.windows import Snapshot

FIT_MEMORY_HOPS = 240
SURE = 0.9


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
        self._last: Snapshot | None = None
        self.use(classes)

    def use(self, classes: Classes) -> None:
        self._classes = classes
        self._smoother = Smoother(len(classes.labels))
        self._recognised = False
        self.fit: float | None = None
        """Over the last minute or so."""
        self._fits = 0

    def decide(self, seen: Snapshot, embedding: Floats, calibrated_link: bool, sensing: Sensing) -> Decision:
        classes, motion, presence = self._classes, self._motion, self._presence
        if self._last and self._last.link != seen.link:
            presence.relink()
        self._last = seen
        motion.update(seen.movement, classes.threshold if calibrated_link else THRESHOLD, sensing)
        on = motion.is_on(sensing)
        presence.update(seen.sway, motion.moving, self._recognised, sensing.presence_hold_s)
        present = True if on else presence.present
        match = classes.match(embedding, seen.fingerprint if calibrated_link else None)
        choice, chances = self._smoother.update(match, possible_labels(classes, motion.moving, present))
        activity = (*classes.labels, UNKNOWN)[choice]
        if match.fit is not None:
            self._fits = min(self._fits + 1, FIT_MEMORY_HOPS)
            self.fit = (self.fit or 0) + (match.fit - (self.fit or 0)) / self._fits
        scores = chances.round(3).tolist()
        by_label = dict(zip(classes.labels, scores, strict=False))
        return Decision(seen.time, activity, scores[choice], by_label, on, present, round(motion.level, 3))


def possible_labels(classes: Classes, moving: bool, present: bool | None) -> NDArray[np.bool_]:
    """Motion and presence rule some labels out. What a user's own labels mean is not known."""

    def possible(label: str) -> bool:
        if label == EMPTY:
            return not (present or moving)
        if label in classes.taught:
            return True
        return not moving and present is not False if label == STANDING else moving

    return np.array([possible(label) for label in classes.labels])
