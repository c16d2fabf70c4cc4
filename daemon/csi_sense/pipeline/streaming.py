"""The whole pipeline as one object: frames in, decisions out. It does no I/O and reads no clock."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any

import msgspec

from csi_sense.capture.frames import Frames
from csi_sense.pipeline.classes import Classes
from csi_sense.pipeline.coverage import Blindness
from csi_sense.pipeline.decisions import Decision
from csi_sense.pipeline.empty_room import EmptyRoom
from csi_sense.pipeline.fusion import Aligner, Seen
from csi_sense.pipeline.health import PipelineHealth
from csi_sense.pipeline.hops import HOP_S, SILENCE_S, Hop, HopCutter
from csi_sense.pipeline.links import Link
from csi_sense.pipeline.model import Model
from csi_sense.pipeline.observer import Observer
from csi_sense.pipeline.reasons import Reason
from csi_sense.pipeline.room import Room
from csi_sense.pipeline.sensor import Need
from csi_sense.pipeline.settings import UNNAMED, LinkChoice, Sensing
from csi_sense.pipeline.threads import one_thread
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
        links: Sequence[LinkChoice] = (),
    ) -> None:
        """`alias` gives the address under which this install records a sender. What the pipeline learns of
        the empty room goes into `empty_room`, for the next one to start from. Without `links`, the room has
        one, which `sensing.sender` may pin."""
        self.sensing = sensing
        self.blindness: Blindness | None = Blindness(Reason.NO_PACKETS)
        """Why the decisions are unknown, while they are."""
        self.on_followed: Callable[[int, Frames], object] | None = None
        """Gets a link's place in the room's list, and the frames of each hop that were used."""
        one_receiver = len({choice.receiver for choice in links}) <= 1
        self._room = Room(model, classes, empty_room or EmptyRoom(), alias, one_receiver)
        self._observers = [Observer(choice) for choice in links or [LinkChoice(sender=sensing.sender)]]
        for observer in self._observers:
            observer.tracker.is_preferred = self._room.is_calibrated
        self._cutters = {observer.choice.receiver: HopCutter() for observer in self._observers}
        self._aligner = Aligner(len(self._observers))
        self._last: Decision | None = None
        """The last that rested on evidence."""
        self._credit_s = 0.0
        """For how long the last decision may stand in for missing evidence. Only evidence earns it."""

    @one_thread()
    def feed(self, frames: Frames, receiver: str = UNNAMED) -> list[Decision]:
        """A decision for each quarter second that these frames complete."""
        return [each for hop in self._cutters[receiver].feed(frames) for each in self._push(receiver, hop)]

    def tick(self, silent_s: float, receiver: str = UNNAMED) -> list[Decision]:
        """Say how long no frame has come, since only frames move the pipeline's clock."""
        ended = self._cutters[receiver].interrupt() if silent_s >= SILENCE_S else []
        return [each for hop in ended if hop.is_break for each in self._push(receiver, hop)]

    def use(self, classes: Classes | None) -> None:
        self._room.use(classes)

    @property
    def labels(self) -> tuple[str, ...]:
        return self._room.labels

    @property
    def signal(self) -> bool:
        return self.blindness is None

    @property
    def link(self) -> Link | None:
        """The one that names the activity."""
        return self._lead.tracker.link

    @property
    def _lead(self) -> Observer:
        if self.blindness:
            return max(self._observers, key=lambda observer: observer.packet_rate)
        return self._observers[self._room.lead]

    @property
    def _is_clear(self) -> bool:
        """A thing's movement must not be learnt as the link's own noise."""
        return self._last is not None and self._last.presence is False and not self._room.excusing

    def _need(self, place: int) -> Need:
        spare = self._room.lead_carries and place != self._room.lead and not self.blindness
        return Need(self._is_clear, self.sensing.threshold, spare)

    def checkup(self) -> PipelineHealth:
        link = self.link
        return PipelineHealth(
            link=link.name() if link else None,
            packet_rate=round(self._lead.packet_rate, 1),
            blind=self.blindness.told() if self.blindness else None,
            skipped=dict(sum((observer.skipped for observer in self._observers), Counter[str]())),
            calibration=self._room.calibration(link),
            links=[observer.health() for observer in self._observers],
        )

    def health(self) -> dict[str, Any]:
        """`checkup`, as plain data."""
        return dict(msgspec.to_builtins(self.checkup()))

    def _push(self, receiver: str, hop: Hop) -> Iterator[Decision]:
        for place, observer in enumerate(self._observers):
            if observer.choice.receiver != receiver:
                continue
            observer.push(hop)
            if self.on_followed and (followed := observer.followed):
                self.on_followed(place, followed)
            if hop.is_break:
                yield from self._decide(self._aligner.stop(place))
            else:
                seen = observer.measure(self._need(place))
                yield from self._decide(self._aligner.add(place, hop.end, seen))
        if hop.is_break and not self._aligner.running:
            self._credit_s = 0
            yield self._without_evidence(hop.end)

    def _decide(self, hops: Iterable[tuple[float, Seen]]) -> Iterator[Decision]:
        for end, seen in hops:
            yield self._from_evidence(end, seen) if seen else self._without_evidence(end)

    def _without_evidence(self, end: float) -> Decision:
        self._credit_s = max(self._credit_s - HOP_S, 0)
        if self._last and self._credit_s:
            return replace(self._last, time=end)
        self.blindness = max(self._observers, key=lambda observer: observer.packet_rate).blindness()
        return Decision.unknown(end, self.labels, self.blindness.reason)

    def _from_evidence(self, end: float, seen: Seen) -> Decision:
        if self.blindness and self._last:
            # A clock that stepped back hides how long the gap was.
            self._room.resume(seen, max(end - self._last.time, 0))
        self.blindness = None
        self._credit_s = min(self._credit_s + COVERAGE.credit_a_second * HOP_S, COVERAGE.bridged_s)
        self._last = self._room.decide(end, seen, self.sensing)
        return self._last
