"""Movement that is a taught thing's, such as a robot vacuum's, and so is neither motion nor presence."""

import math

from csi_sense.pipeline.classes import Classes
from csi_sense.pipeline.known_links import KnownLinks
from csi_sense.pipeline.links import Link
from csi_sense.pipeline.model import Model
from csi_sense.pipeline.sensor import Evidence
from csi_sense.pipeline.tuning import TEACHING


class Excuses:
    """Each link is judged by itself, so that a vacuum on one cannot hide a walk on another."""

    def __init__(self, model: Model, classes: Classes, known: KnownLinks) -> None:
        self._model, self._classes, self._known = model, classes, known
        self._sure_at: dict[Link, float] = {}

    def covers(self, seen: Evidence) -> bool:
        taught = self._classes.taught
        if not (taught and taught.not_people) or seen.movement < TEACHING.excused_from:
            return False
        links = [each for each in self._known.taught_as(seen.link) if seen.movement < each.ceilings.max()]
        if not links:
            return False
        embedding = self._model.embed(seen.window[None])[0]
        match = self._classes.match(embedding, seen.fingerprint, self._known.band_of(seen.link)).taught
        assert match
        lead = max(float(taught.thing_lead(match, seen.movement, each)) for each in links)
        needed = TEACHING.goes_on_lead if self._within(seen, TEACHING.unbroken_s) else TEACHING.excusing_lead
        if lead > needed:
            self._sure_at[seen.link] = seen.time
        return self._within(seen, TEACHING.excused_for_s)

    def _within(self, seen: Evidence, seconds: float) -> bool:
        return 0 <= seen.time - self._sure_at.get(seen.link, -math.inf) <= seconds
