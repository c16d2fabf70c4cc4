"""The first half of the pipeline: from hops to snapshots of the followed link."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from csi_sense.capture.frames import Frames
from csi_sense.pipeline.basis import Floats
from csi_sense.pipeline.hops import HOP_S, Hop, all_hops
from csi_sense.pipeline.links import RATE_MEMORY_HOPS, Link, LinkTracker, split
from csi_sense.pipeline.model import Model
from csi_sense.pipeline.ring import HOPS, Ring
from csi_sense.pipeline.windows import Snapshot, snapshot

WARM_UP_HOPS = HOPS - 1


class Observer:
    def __init__(self) -> None:
        self.skipped: Counter[str] = Counter()
        self.tracker = LinkTracker()
        self.packet_rate = 0.0
        """Of the followed link, a second."""
        self._ring = Ring()
        self._hops = 0
        self._end = 0.0

    def push(self, hop: Hop, sender: int | None) -> None:
        if hop.is_break:
            self.tracker.forget()
            self._ring, self._hops, self.packet_rate = Ring(), 0, 0.0
            return
        heard = split(hop, self.skipped, sender, self.tracker.link.sender if self.tracker.link else None)
        link = self.tracker.update(heard)
        self._ring.push(heard, link)
        self._hops, self._end = self._hops + 1, hop.end
        count = heard[link].count if link and link in heard else 0
        self.packet_rate += (count / HOP_S - self.packet_rate) / min(self._hops, RATE_MEMORY_HOPS)
        if others := sum(round(packets.count) for other, packets in heard.items() if other != link):
            self.skipped["other_link"] += others

    def look(self) -> Snapshot | None:
        link = self.tracker.link
        packets = self._ring.contents() if self._hops >= WARM_UP_HOPS else None
        return snapshot(packets, link, self._end) if link and packets else None


def snapshots(batches: Iterable[Frames], sender: int | None = None, every: int = 1) -> Iterator[Snapshot]:
    """What the pipeline sees in a recording, at `every` so many hops."""
    observer = Observer()
    for number, hop in enumerate(all_hops(batches)):
        observer.push(hop, sender)
        if number % every == 0 and (seen := observer.look()):
            yield seen


@dataclass(frozen=True, slots=True, eq=False)
class Observation:
    time: float
    link: Link
    window: Floats
    embedding: Floats


def observe(batches: Iterable[Frames], model: Model, sender: int | None = None) -> Iterator[Observation]:
    for seen in snapshots(batches, sender):
        yield Observation(seen.time, seen.link, seen.window, model.embed(seen.window[None])[0])
