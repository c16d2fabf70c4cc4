"""The second half of the pipeline: a room weighs the evidence and decides."""

from collections.abc import Callable

from csi_sense.pipeline.basis import Floats
from csi_sense.pipeline.classes import UNKNOWN, Classes
from csi_sense.pipeline.decisions import Decision
from csi_sense.pipeline.empty_room import EmptyRoom, Remembered
from csi_sense.pipeline.links import Link
from csi_sense.pipeline.motion import MotionDetector
from csi_sense.pipeline.presence import PresenceTracker
from csi_sense.pipeline.reasons import Reason
from csi_sense.pipeline.sensor import Evidence
from csi_sense.pipeline.settings import Sensing
from csi_sense.pipeline.smoothing import Context, Smoother

FIT_MEMORY_HOPS = 240
AGED_BELOW = 0.4


class Room:
    def __init__(
        self,
        embed: Callable[[Evidence], Floats],
        empty_room: EmptyRoom,
        classes: Classes,
        calibrated_link: Link | None,
    ) -> None:
        self._embed = embed
        self._motion = MotionDetector()
        self._presence = PresenceTracker(empty_room)
        self.use(classes, calibrated_link)

    def use(self, classes: Classes, calibrated_link: Link | None) -> None:
        """`calibrated_link` is the link of `classes`, by the name that it has in evidence."""
        self._classes, self.calibrated_link = classes, calibrated_link
        self._smoother = Smoother(classes)
        self._presence.taught_empty = []
        if calibrated_link and classes.empty_shape:
            self._presence.taught_empty = [Remembered(calibrated_link, classes.empty_shape, 0)]
        self.fit: float | None = None
        """Over the last minute or so."""
        self._fits = 0

    def resume(self, seen: Evidence, blind_s: float) -> None:
        """The timers go on after a time without evidence."""
        self._motion.still_s += blind_s
        self._presence.resume(seen, blind_s)
        self._smoother = Smoother(self._classes)

    def decide(self, seen: Evidence, sensing: Sensing) -> Decision:
        classes, motion, presence = self._classes, self._motion, self._presence
        calibrated = seen.link == self.calibrated_link
        was_on = motion.on
        motion.update(seen.movement / (classes.threshold if calibrated else 1), sensing)
        # Through the off-delay, an episode of default classes keeps its name, and the model rests.
        named = motion.moving or classes.names_stillness
        embedding = self._embed(seen) if named else None
        match = classes.match(embedding, seen.fingerprint if calibrated else None)
        if match.fit is not None:
            self._remember_fit(match.fit)
        presence.update(seen, motion, match.occupied, sensing.presence_hold_s)
        if named:
            self._smoother.add(match, seen.gait)
        elif was_on and not motion.on:
            self._smoother = Smoother(classes)
        activity, chances = self._smoother.answer(Context(motion.on, motion.effort_s, presence.present))
        scores = {label: round(chance, 3) for label, chance in chances.items()}
        confidence = scores[activity]
        del scores[UNKNOWN]
        reason = Reason.MOVEMENT if motion.on else presence.reason
        level = round(motion.level, 3)
        return Decision(seen.time, activity, confidence, scores, motion.on, presence.present, level, reason)

    def _remember_fit(self, fit: float) -> None:
        so_far = AGED_BELOW if self.fit is None else self.fit
        # Somebody in a new spot spoils the fingerprint too, so only a clear room can lower it.
        if fit > so_far or self._presence.present is False:
            self._fits = min(self._fits + 1, FIT_MEMORY_HOPS)
            self.fit = so_far + (fit - so_far) / self._fits
