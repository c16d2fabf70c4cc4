"""The second half of the pipeline: a room weighs its links' evidence and decides."""

import math
from dataclasses import replace
from functools import lru_cache

from csi_sense.pipeline.classes import Classes, Match
from csi_sense.pipeline.decisions import UNKNOWN, Decision
from csi_sense.pipeline.empty_room import EmptyRoom
from csi_sense.pipeline.excuses import Excuses
from csi_sense.pipeline.fusion import Corroboration, Reading, Seen, fused_strength, sight
from csi_sense.pipeline.health import Calibration
from csi_sense.pipeline.known_links import KnownLinks
from csi_sense.pipeline.links import Link
from csi_sense.pipeline.model import Model
from csi_sense.pipeline.motion import MotionDetector
from csi_sense.pipeline.presence import PresenceTracker
from csi_sense.pipeline.reasons import Reason
from csi_sense.pipeline.ring import SPAN_S
from csi_sense.pipeline.sensor import Evidence
from csi_sense.pipeline.settings import Sensing
from csi_sense.pipeline.smoothing import Context, Smoother
from csi_sense.pipeline.stand_ins import Alias
from csi_sense.pipeline.tuning import FUSION

FIT_MEMORY_HOPS = 240
AGED_BELOW = 0.4


class Room:
    def __init__(
        self,
        model: Model,
        classes: Classes | None,
        empty_room: EmptyRoom,
        alias: Alias | None,
        one_receiver: bool = True,
    ) -> None:
        @lru_cache(256)
        def as_recorded(link: Link) -> Link:
            return replace(link, sender=alias(link.sender)) if alias else link

        self.lead = 0
        """The place of the link that names the activity."""
        self.lead_carries = False
        """Whether that link alone would keep the motion on."""
        self._model, self._alias, self._one_receiver = model, alias, one_receiver
        self.excusing = False
        """Something that is not a person is moving."""
        self._motion = MotionDetector()
        self._corroboration = Corroboration()
        self._presence = PresenceTracker(empty_room, as_recorded)
        self._watched_since = self._time = math.inf
        """Nobody can have come in unseen between these two times."""
        self.use(classes)

    def use(self, classes: Classes | None) -> None:
        self._classes = classes = classes or self._model.classes
        self._known = KnownLinks(classes.taught, self._alias, self._one_receiver)
        self._excuses = Excuses(self._model, classes, self._known)
        self._smoother = Smoother(classes)
        self._presence.taught_empty = self._known.empty_shapes
        self._fit: float | None = None
        """Over the last minute or so."""
        self._fits = 0
        self._fitted_tuning: tuple[int, int, int] | None = None
        if classes.taught and self._watched_since <= classes.taught.vacant_at <= self._time + SPAN_S:
            self._presence.clear()

    @property
    def labels(self) -> tuple[str, ...]:
        return self._classes.labels

    def is_calibrated(self, link: Link) -> bool:
        return bool(self._known.taught_as(link))

    def calibration(self, link: Link | None) -> Calibration:
        if not self._classes.taught:
            return Calibration("none", None)
        if link and not self.is_calibrated(link):
            return Calibration("other_link", None)
        if link is None or self._fit is None:
            return Calibration("unchecked", None)
        return Calibration("aged" if self._fit < AGED_BELOW else "fits", round(self._fit, 2))

    def resume(self, seen: Seen, blind_s: float) -> None:
        """The timers go on after a time without evidence."""
        self._motion.still_s += blind_s
        self._watched_since = math.inf
        self._presence.resume(seen, blind_s)
        self._smoother = Smoother(self._classes)

    def decide(self, time: float, seen: Seen, sensing: Sensing) -> Decision:
        motion, presence = self._motion, self._presence
        for each in seen.values():
            self._known.recognise(each)
        self.lead = max(seen, key=lambda place: self._merit(place, seen[place]))
        lead = seen[self.lead]
        excused = {place: each for place, each in seen.items() if self._excuses.covers(each)}
        seen = seen | {place: replace(each, movement=0.0) for place, each in excused.items()}
        self.excusing, was_on = bool(excused), motion.on
        readings = {place: Reading(self._strength(each), sight(each)) for place, each in seen.items()}
        backed = self._corroboration.backs(readings, sensing.threshold)
        motion.update(fused_strength(readings.values()), sensing, may_start=backed or bool(presence.present))
        self.lead_carries = motion.moving and readings[self.lead].strength > sensing.threshold
        self._time = time
        self._watched_since = time if motion.moving else min(self._watched_since, time)
        match = self._match(lead, motion.moving or self._classes.names_stillness)
        if match.taught and self.is_calibrated(lead.link):
            self._remember_fit(lead.link, float(match.taught.fit))
        if presence.present is False:
            # A curtain's sway must not pass for the breath of somebody who came in unseen.
            seen = {place: each for place, each in seen.items() if place not in excused}
        recognised = bool(match.taught and match.taught.occupied)
        presence.update(time, seen, motion, recognised, sensing.presence_hold_s)
        # Through the off-delay, an episode of default classes keeps its name, and the model rests.
        self._smoother.add(
            match, lead.gait if motion.moving or not self._classes.has_usual_defaults else None
        )
        if was_on and not motion.on:
            self._smoother.end_episode()
        room_fits = self._fit is not None and self._fit >= AGED_BELOW
        context = Context(motion.on, motion.effort_s, presence.present, room_fits)
        activity, chances = self._smoother.answer(context)
        scores = {label: round(chance, 3) for label, chance in chances.items()}
        confidence = scores[activity]
        del scores[UNKNOWN]
        reason = Reason.MOVEMENT if motion.on else presence.reason
        level = round(motion.level, 3)
        return Decision(time, activity, confidence, scores, motion.on, presence.present, level, reason)

    def _match(self, seen: Evidence, with_model: bool) -> Match:
        embedding = self._model.embed(seen.window[None])[0] if with_model else None
        return self._classes.match(embedding, seen.fingerprint, self._known.band_of(seen.link))

    def _strength(self, seen: Evidence) -> float:
        return seen.movement / max(self._known.threshold(seen.link), seen.threshold)

    def _merit(self, place: int, seen: Evidence) -> tuple[bool, float]:
        """A calibrated link names the activity, or else the one that sees the movement best."""
        merit = sight(seen) * max(seen.movement, 1)
        return self.is_calibrated(seen.link), merit * (FUSION.incumbent_lead if place == self.lead else 1)

    def _remember_fit(self, link: Link, fit: float) -> None:
        if link.tuning != self._fitted_tuning and self._one_receiver:
            self._fit, self._fits, self._fitted_tuning = None, 0, link.tuning
        so_far = AGED_BELOW if self._fit is None else self._fit
        # Somebody in a new spot spoils the fingerprint too, so only a clear room can lower it.
        if fit > so_far or self._presence.present is False:
            self._fits = min(self._fits + 1, FIT_MEMORY_HOPS)
            self._fit = so_far + (fit - so_far) / self._fits
