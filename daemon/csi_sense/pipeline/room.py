"""The second half of the pipeline: a room weighs its links' evidence and decides."""

from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache

from csi_sense.pipeline.classes import Classes
from csi_sense.pipeline.decisions import UNKNOWN, Decision
from csi_sense.pipeline.empty_room import EmptyRoom, Remembered
from csi_sense.pipeline.fusion import Corroboration, Reading, Seen, fused_strength, sight
from csi_sense.pipeline.health import Calibration
from csi_sense.pipeline.links import Link
from csi_sense.pipeline.model import Model
from csi_sense.pipeline.motion import MotionDetector
from csi_sense.pipeline.presence import PresenceTracker
from csi_sense.pipeline.reasons import Reason
from csi_sense.pipeline.sensor import Evidence
from csi_sense.pipeline.settings import Sensing
from csi_sense.pipeline.smoothing import Context, Smoother
from csi_sense.pipeline.tuning import FUSION

FIT_MEMORY_HOPS = 240
AGED_BELOW = 0.4


class Room:
    def __init__(
        self, model: Model, classes: Classes | None, empty_room: EmptyRoom, alias: Callable[[int], int] | None
    ) -> None:
        @lru_cache(256)
        def as_recorded(link: Link) -> Link:
            return replace(link, sender=alias(link.sender)) if alias else link

        self.lead = 0
        """The place of the link that names the activity."""
        self._model, self._as_recorded = model, as_recorded
        self._motion = MotionDetector()
        self._corroboration = Corroboration()
        self._presence = PresenceTracker(empty_room, as_recorded)
        self.use(classes)

    def use(self, classes: Classes | None) -> None:
        self._classes = classes = classes or self._model.classes
        self._calibrated_link = classes.link and self._as_recorded(classes.link)
        self._smoother = Smoother(classes)
        self._presence.taught_empty = []
        if self._calibrated_link and classes.empty_shape:
            self._presence.taught_empty = [Remembered(self._calibrated_link, classes.empty_shape, 0)]
        self._fit: float | None = None
        """Over the last minute or so."""
        self._fits = 0

    @property
    def labels(self) -> tuple[str, ...]:
        return self._classes.labels

    def is_calibrated(self, link: Link) -> bool:
        return self._calibrated_link is not None and self._as_recorded(link).matches(self._calibrated_link)

    def calibration(self, link: Link | None) -> Calibration:
        if not self._classes.taught:
            return Calibration("none", None)
        if link and not self.is_calibrated(link):
            return Calibration("other_link", None)
        aged = self._fit is not None and self._fit < AGED_BELOW
        return Calibration("aged" if aged else "fits", self._fit and round(self._fit, 2))

    def resume(self, seen: Seen, blind_s: float) -> None:
        """The timers go on after a time without evidence."""
        self._motion.still_s += blind_s
        self._presence.resume(seen, blind_s)
        self._smoother = Smoother(self._classes)

    def decide(self, time: float, seen: Seen, sensing: Sensing) -> Decision:
        classes, motion, presence = self._classes, self._motion, self._presence
        was_on = motion.on
        readings = {place: Reading(self._strength(each), sight(each)) for place, each in seen.items()}
        backed = self._corroboration.backs(readings, sensing.threshold)
        motion.update(fused_strength(readings.values()), sensing, may_start=backed or bool(presence.present))
        self.lead = max(seen, key=lambda place: self._merit(place, seen[place]))
        lead = seen[self.lead]
        # Through the off-delay, an episode of default classes keeps its name, and the model rests.
        named = motion.moving or classes.names_stillness
        embedding = self._model.embed(lead.window[None])[0] if named else None
        match = classes.match(embedding, lead.fingerprint if self.is_calibrated(lead.link) else None)
        if match.fit is not None:
            self._remember_fit(match.fit)
        presence.update(time, seen, motion, match.occupied, sensing.presence_hold_s)
        if named:
            self._smoother.add(match, lead.gait)
        elif was_on and not motion.on:
            self._smoother = Smoother(classes)
        activity, chances = self._smoother.answer(Context(motion.on, motion.effort_s, presence.present))
        scores = {label: round(chance, 3) for label, chance in chances.items()}
        confidence = scores[activity]
        del scores[UNKNOWN]
        reason = Reason.MOVEMENT if motion.on else presence.reason
        level = round(motion.level, 3)
        return Decision(time, activity, confidence, scores, motion.on, presence.present, level, reason)

    def _strength(self, seen: Evidence) -> float:
        return seen.movement / (self._classes.threshold if self.is_calibrated(seen.link) else 1)

    def _merit(self, place: int, seen: Evidence) -> tuple[bool, float]:
        """A calibrated link names the activity, or else the one that sees the movement best."""
        merit = sight(seen) * max(seen.movement, 1)
        return self.is_calibrated(seen.link), merit * (FUSION.incumbent_lead if place == self.lead else 1)

    def _remember_fit(self, fit: float) -> None:
        so_far = AGED_BELOW if self._fit is None else self._fit
        # Somebody in a new spot spoils the fingerprint too, so only a clear room can lower it.
        if fit > so_far or self._presence.present is False:
            self._fits = min(self._fits + 1, FIT_MEMORY_HOPS)
            self._fit = so_far + (fit - so_far) / self._fits
