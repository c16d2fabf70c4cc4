"""The whole pipeline as one object: frames in, decisions out. It does no I/O and reads no clock."""

from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache
from typing import Any

import numpy as np

from csi_sense.capture.frames import Frames
from csi_sense.pipeline.basis import Floats
from csi_sense.pipeline.classes import Classes
from csi_sense.pipeline.coverage import Blindness
from csi_sense.pipeline.decisions import Decision
from csi_sense.pipeline.empty_room import EmptyRoom
from csi_sense.pipeline.hops import HOP_S, SILENCE_S, Hop, HopCutter
from csi_sense.pipeline.links import Link
from csi_sense.pipeline.model import Model
from csi_sense.pipeline.observer import Observer
from csi_sense.pipeline.reasons import Reason
from csi_sense.pipeline.room import AGED_BELOW, Room
from csi_sense.pipeline.sensor import Evidence
from csi_sense.pipeline.settings import Sensing
from csi_sense.pipeline.tuning import COVERAGE

DEFAULT_SENSING = Sensing()


class Pipeline:
    def __init__(
        self,
        model: Model,
        classes: Classes | None = None,
        sensing: Sensing = DEFAULT_SENSING,
        alias: Callable[[int], int] | None = None,
        empty_room: EmptyRoom | None = None,
    ) -> None:
        """`alias` gives the address under which this install records a sender. What the pipeline learns of
        the empty room goes into `empty_room`, for the next one to start from."""
        self.sensing = sensing
        self.blindness: Blindness | None = Blindness(Reason.NO_PACKETS)
        """Why the decisions are unknown, while they are."""
        self._model = model
        self._alias = lru_cache(256)(alias) if alias else None
        self._cutter = HopCutter()
        self._observer = Observer()
        self._observer.tracker.is_preferred = self._is_calibrated
        self._classes = classes or model.classes
        self._room = Room(self._embed, empty_room or EmptyRoom(), self._classes, self._calibrated_link())
        self._last: Decision | None = None
        """The last that rested on evidence."""
        self._unseen_s = 0.0
        self._credit_s = 0.0
        """For how long the last decision may stand in for missing evidence. Only evidence earns it."""

    def feed(self, frames: Frames) -> list[Decision]:
        """A decision for each quarter second that these frames complete."""
        return [self._decide(hop) for hop in self._cutter.feed(frames)]

    def tick(self, silent_s: float) -> list[Decision]:
        """Say how long no frame has come, since only frames move the pipeline's clock."""
        ended = self._cutter.interrupt() if silent_s >= SILENCE_S else []
        return [self._decide(hop) for hop in ended if hop.is_break]

    def use(self, classes: Classes | None) -> None:
        self._classes = classes or self._model.classes
        self._room.use(self._classes, self._calibrated_link())

    @property
    def labels(self) -> tuple[str, ...]:
        return self._classes.labels

    @property
    def signal(self) -> bool:
        return self.blindness is None

    @property
    def link(self) -> Link | None:
        return self._observer.tracker.link

    def health(self) -> dict[str, Any]:
        fit = self._room.fit
        if not self._classes.taught:
            state = "none"
        elif self.link and not self._is_calibrated(self.link):
            state, fit = "other_link", None
        else:
            state = "aged" if fit is not None and fit < AGED_BELOW else "fits"
        return {
            "link": self.link and self.link.as_dict(),
            "packet_rate": round(self._observer.packet_rate, 1),
            "blind": self.blindness and self.blindness.as_dict(),
            "skipped": dict(self._observer.skipped),
            "calibration": {"state": state, "fit": fit and round(fit, 2)},
        }

    def _embed(self, seen: Evidence) -> Floats:
        return np.asarray(self._model.embed(seen.window[None])[0])

    def _as_recorded(self, link: Link) -> Link:
        return replace(link, sender=self._alias(link.sender)) if self._alias else link

    def _calibrated_link(self) -> Link | None:
        return self._classes.link and self._as_recorded(self._classes.link)

    def _is_calibrated(self, link: Link) -> bool:
        return self._classes.link is not None and self._as_recorded(link) == self._room.calibrated_link

    def _decide(self, hop: Hop) -> Decision:
        self._observer.push(hop, self.sensing.sender)
        if seen := self._observer.measure():
            return self._from_evidence(replace(seen, link=self._as_recorded(seen.link)))
        self._unseen_s = 0 if hop.is_break else self._unseen_s + HOP_S
        self._credit_s = 0 if hop.is_break else max(self._credit_s - HOP_S, 0)
        if self._last and self._credit_s:
            return replace(self._last, time=hop.end)
        self.blindness = self._observer.blindness(self._unseen_s)
        return Decision.unknown(hop.end, self.labels, self.blindness.reason)

    def _from_evidence(self, seen: Evidence) -> Decision:
        if self.blindness and self._last:
            # A clock that stepped back hides how long the gap was.
            self._room.resume(seen, max(seen.time - self._last.time, 0))
        self.blindness, self._unseen_s = None, 0
        self._credit_s = min(self._credit_s + COVERAGE.credit_a_second * HOP_S, COVERAGE.bridged_s)
        self._last = self._room.decide(seen, self.sensing)
        return self._last
