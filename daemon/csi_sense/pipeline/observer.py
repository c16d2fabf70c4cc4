"""The first half of the pipeline: from hops to the followed link's evidence."""

from collections import Counter, deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from csi_sense.capture.frames import Frames
from csi_sense.pipeline.basis import Floats
from csi_sense.pipeline.coverage import Blindness, blindness_of
from csi_sense.pipeline.health import LinkHealth
from csi_sense.pipeline.hops import HOP_S, Hop, all_hops
from csi_sense.pipeline.links import Link, LinkFrames, LinkTracker, split
from csi_sense.pipeline.model import Model
from csi_sense.pipeline.reasons import Reason
from csi_sense.pipeline.ring import HOPS
from csi_sense.pipeline.sensor import ALWAYS, Evidence, LinkSensor, Need
from csi_sense.pipeline.settings import LinkChoice
from csi_sense.pipeline.threads import one_thread
from csi_sense.pipeline.tuning import COVERAGE, LINKS

WARM_UP_HOPS = HOPS - 1


class Observer:
    def __init__(self, choice: LinkChoice) -> None:
        self.choice = choice
        self.skipped: Counter[str] = Counter()
        self.tracker = LinkTracker()
        # Every link is kept, so that the window is full at once when another one is followed.
        self._heard: deque[dict[Link, LinkFrames]] = deque(maxlen=HOPS)
        self._arrivals: deque[tuple[Floats, float]] = deque(maxlen=round(COVERAGE.verdict_s / HOP_S))
        self._sensor: LinkSensor | None = None
        self._end = 0.0
        self._hops = 0
        self._movement: float | None = None
        self._has_seen, self._unseen_s = False, 0.0

    def push(self, hop: Hop) -> None:
        if hop.is_break:
            self.tracker.forget()
            self._heard.clear()
            self._arrivals.clear()
            self._sensor = self._movement = None
            self._has_seen, self._unseen_s = False, 0
            return
        heard = split(hop, self.skipped, self.choice, self.tracker.link.sender if self.tracker.link else None)
        link = self.tracker.update(heard)
        own = heard.get(link) if link else None
        if link is None:
            self._sensor = None
        elif self._sensor is None or self._sensor.link != link:
            self._sensor = LinkSensor(link)
            for earlier in self._heard:
                self._sensor.ring.push(earlier.get(link))
        if self._sensor:
            self._sensor.ring.push(own)
        self._heard.append(heard)
        self._arrivals.append((own.frames.time, own.count) if own else (np.empty(0), 0))
        self._end, self._hops = hop.end, self._hops + 1
        if others := sum(round(frames.count) for other, frames in heard.items() if other != link):
            self.skipped["other_link"] += others

    @property
    def followed(self) -> Frames | None:
        """The frames of the last hop that the sensor took."""
        heard = self._heard[-1].get(self.tracker.link) if self._heard and self.tracker.link else None
        return heard.frames if heard else None

    def measure(self, need: Need = ALWAYS) -> Evidence | None:
        # The first answer waits for a whole window. After a gap a part will do, so as not to stay blind.
        sensor = self._sensor if self._hops >= WARM_UP_HOPS else None
        seen = sensor.measure(self._end, need) if sensor else None
        self._movement = seen.movement if seen else None
        self._has_seen |= seen is not None
        self._unseen_s = 0 if seen else self._unseen_s + HOP_S
        return seen

    @property
    def packet_rate(self) -> float:
        """Of the followed link, a second."""
        counts = [count for _, count in self._arrivals][-round(LINKS.memory_s / HOP_S) :]
        return sum(counts) / (max(len(counts), 1) * HOP_S)

    def blindness(self, over_s: float = 0) -> Blindness:
        """Why there has been no evidence lately, judged over at least so long."""
        hops = round(max(self._unseen_s, over_s, HOP_S) / HOP_S)
        return blindness_of(list(self._arrivals)[-hops:])

    def health(self) -> LinkHealth:
        link = self.tracker.link
        # A lost second or two is no fault.
        sees = self._has_seen and self._unseen_s <= COVERAGE.bridged_s
        return LinkHealth(
            self.choice.receiver,
            link.name() if link else None,
            round(self.packet_rate, 1),
            None if sees else self.blindness().told(),
            None if self._movement is None else round(self._movement, 2),
        )


def evidence_in(batches: Iterable[Frames], sender: int | None = None, every: int = 1) -> Iterator[Evidence]:
    """What the pipeline sees in a recording, at `every` so many hops."""
    observer = Observer(LinkChoice(sender=sender))
    for number, hop in enumerate(all_hops(batches)):
        with one_thread():
            observer.push(hop)
            seen = None if number % every else observer.measure()
        if seen:
            yield seen


def timing_fault(batches: Iterable[Frames], sender: int | None = None) -> Blindness | None:
    """What keeps the link blind for most of a recording, if its timing does."""
    observer, hops, seen = Observer(LinkChoice(sender=sender)), 0, 0
    faults: dict[Reason, list[Blindness]] = {}
    for hop in all_hops(batches):
        observer.push(hop)
        hops += 1
        if observer.measure():
            seen += 1
        elif (blindness := observer.blindness(COVERAGE.verdict_s)).fix:
            faults.setdefault(blindness.reason, []).append(blindness)
    if not faults or 2 * seen > hops - HOPS:
        return None
    return max(faults.values(), key=len)[-1]


@dataclass(frozen=True, slots=True, eq=False)
class Observation:
    time: float
    link: Link
    window: Floats
    embedding: Floats


def observe(batches: Iterable[Frames], model: Model, sender: int | None = None) -> Iterator[Observation]:
    for seen in evidence_in(batches, sender):
        window = seen.window
        yield Observation(seen.time, seen.link, window, model.embed(window[None])[0])
