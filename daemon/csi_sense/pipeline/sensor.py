"""The whole pipeline as one object: frames in, decisions out. It does no I/O and reads no clock."""

from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache
from typing import Any

from csi_sense.capture.frames import Frames
from csi_sense.pipeline.classes import Classes
from csi_sense.pipeline.decisions import AGED_BELOW, Decider, Decision
from csi_sense.pipeline.hops import HOP_S, SILENCE_S, Hop, HopCutter
from csi_sense.pipeline.links import Link
from csi_sense.pipeline.model import Model
from csi_sense.pipeline.observer import Observer
from csi_sense.pipeline.settings import Sensing

DEFAULT_SENSING = Sensing()


class Pipeline:
    def __init__(
        self,
        model: Model,
        classes: Classes | None = None,
        sensing: Sensing = DEFAULT_SENSING,
        alias: Callable[[int], int] | None = None,
    ) -> None:
        """`alias` gives the address under which this install records a sender."""
        self.sensing = sensing
        self._model = model
        self._alias = lru_cache(256)(alias) if alias else None
        self._cutter = HopCutter()
        self._observer = Observer()
        self._observer.tracker.is_preferred = self._is_calibrated
        self._classes = classes or model.classes
        self._decider = Decider(self._classes)
        self._last: Decision | None = None
        self._blind_s = 0.0

    def feed(self, frames: Frames) -> list[Decision]:
        """A decision for each quarter second that these frames complete."""
        return [self._decide(hop) for hop in self._cutter.feed(frames)]

    def tick(self, silent_s: float) -> list[Decision]:
        """Say how long no frame has come, since only frames move the pipeline's clock."""
        ended = self._cutter.interrupt() if silent_s >= SILENCE_S else []
        return [self._decide(hop) for hop in ended if hop.is_break]

    def use(self, classes: Classes | None) -> None:
        self._classes = classes or self._model.classes
        self._decider.use(self._classes)

    @property
    def labels(self) -> tuple[str, ...]:
        return self._classes.labels

    @property
    def signal(self) -> bool:
        return self._last is not None

    @property
    def link(self) -> Link | None:
        return self._observer.tracker.link

    def health(self) -> dict[str, Any]:
        fit = self._decider.fit
        if not self._classes.taught:
            state = "none"
        elif self.link and not self._is_calibrated(self.link):
            state, fit = "other_link", None
        else:
            state = "aged" if fit is not None and fit < AGED_BELOW else "fits"
        return {
            "link": self.link and self.link.as_dict(),
            "packet_rate": round(self._observer.packet_rate, 1),
            "skipped": dict(self._observer.skipped),
            "calibration": {"state": state, "fit": fit and round(fit, 2)},
        }

    def _is_calibrated(self, link: Link) -> bool:
        calibrated = self._classes.link
        if calibrated is None or link == calibrated:
            return calibrated is not None
        if self._alias is None or replace(link, sender=calibrated.sender) != calibrated:
            return False
        return self._alias(link.sender) == calibrated.sender or self._alias(calibrated.sender) == link.sender

    def _decide(self, hop: Hop) -> Decision:
        self._observer.push(hop, self.sensing.sender)
        if seen := self._observer.look():
            embedding = self._model.embed(seen.window[None])[0]
            self._last = self._decider.decide(seen, embedding, self._is_calibrated(seen.link), self.sensing)
            self._blind_s = 0
            return self._last
        self._blind_s += HOP_S
        # The window still held packets for about two of the silent seconds.
        if self._last and (hop.is_break or self._blind_s > SILENCE_S - 2):
            self._last, self._decider = None, Decider(self._classes)
        return replace(self._last, time=hop.end) if self._last else Decision.unknown(hop.end, self.labels)
