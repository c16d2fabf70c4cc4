"""Takes from each link of the running daemon's room, with a countdown before each."""

from __future__ import annotations

import time
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from csi_sense.calibration.examples import seen_in
from csi_sense.calibration.guide import instructions
from csi_sense.calibration.offers import Follower, Offer
from csi_sense.calibration.progress import Change, Progress
from csi_sense.calibration.teaching import is_empty_room
from csi_sense.errors import CsiSenseError
from csi_sense.ipc.client import Client
from csi_sense.ipc.tap import PATIENCE_S, Decided, Heard, Tap, record
from csi_sense.names import parse_address
from csi_sense.pipeline.labels import EMPTY
from csi_sense.pipeline.links import chosen
from csi_sense.pipeline.model import Model
from csi_sense.pipeline.settings import LinkChoice

EMPTY_ATTEMPTS = 3
TICK_S = 0.25


class _SharedTap(Tap):
    """While one link times the take, the others record along."""

    def __init__(self, sockets: Path, others: Mapping[LinkChoice, Follower]) -> None:
        super().__init__(sockets, decisions=False)
        self._others = others

    def get(self, timeout_s: float) -> Heard | Decided | None:
        message = super().get(timeout_s)
        for link, follower in self._others.items():
            if isinstance(message, Heard) and message.receiver == link.receiver:
                follower.add(chosen(message.frames, link))
        return message


@dataclass(frozen=True)
class LiveRecorder:
    client: Client
    model: Model
    scratch: Path
    tell: Callable[[Progress], object]

    def offers(self, change: Change, not_people: Collection[str]) -> Iterator[Offer]:
        links = self._links()
        for number, label in enumerate(change.labels, 1):
            step = Progress("prepare", label=label, step=number, steps=len(change.labels))
            words = instructions(label, is_person=not change.not_person and label not in not_people)
            yield from self._take(change, links, step, *words)

    def _links(self) -> list[LinkChoice]:
        """The leading one first. Found out now, so that nobody leaves the room for a deaf sensor."""
        deadline = time.monotonic() + PATIENCE_S
        while not ((status := self.client.status()).signal and status.health.link):
            if time.monotonic() > deadline:
                raise CsiSenseError(status.why_no_signal())
            time.sleep(TICK_S)
        health = status.health
        links = sorted(health.links, key=lambda each: (each.blind is not None, each.link != health.link))
        return [LinkChoice(each.receiver, parse_address(each.link.sender)) for each in links if each.link]

    def _take(
        self, change: Change, links: Sequence[LinkChoice], step: Progress, get_ready: str, keep_at_it: str
    ) -> list[Offer]:
        recording = replace(step, phase="recording", message=keep_at_it, total_s=change.seconds)
        for _ in range(EMPTY_ATTEMPTS):
            self._count_down(replace(step, message=get_ready, total_s=change.delay_s))
            offers = self._record(links, recording)
            if step.label != EMPTY or not any(map(self._has_somebody, offers)):
                return offers
            get_ready = "Something moved, so 'empty' is taken again. Keep everybody out of the room."
        raise CsiSenseError(
            f"something moved in all {EMPTY_ATTEMPTS} takes of 'empty'; "
            "look for a fan, a pet, or a person just outside"
        )

    def _has_somebody(self, offer: Offer) -> bool:
        seen = seen_in(offer.frames, self.model)
        return seen is not None and not is_empty_room(seen)

    def _record(self, links: Sequence[LinkChoice], step: Progress) -> list[Offer]:
        followers = {link: Follower(link, self.scratch) for link in links}
        lead, *others = links
        with _SharedTap(self.client.sockets, {link: followers[link] for link in others}) as tap:
            for frames in record(tap, self.client, step.total_s, partial(self._tell_at, step), lead):
                followers[lead].add(frames)
        return [
            Offer(step.label or "", "live", "", link.receiver, follower.finish())
            for link, follower in followers.items()
        ]

    def _count_down(self, step: Progress) -> None:
        start = time.monotonic()
        self.tell(step)
        while (elapsed_s := time.monotonic() - start) < step.total_s:
            self._tell_at(step, elapsed_s)
            time.sleep(min(TICK_S, step.total_s - elapsed_s))

    def _tell_at(self, step: Progress, elapsed_s: float) -> None:
        self.tell(replace(step, elapsed_s=round(min(elapsed_s, step.total_s), 1)))
