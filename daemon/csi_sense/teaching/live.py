"""Takes from the running daemon, with a countdown before each."""

from __future__ import annotations

import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

from csi_sense.calibration.fitting import CLEAR_MOVEMENT, moving_share
from csi_sense.calibration.guide import instructions
from csi_sense.calibration.profile import Take, Takes
from csi_sense.calibration.progress import Change, Progress
from csi_sense.errors import CsiSenseError
from csi_sense.ipc.client import Client
from csi_sense.ipc.identity import Identity
from csi_sense.ipc.tap import PATIENCE_S, Tap, record
from csi_sense.names import parse_address
from csi_sense.pipeline.classes import EMPTY
from csi_sense.pipeline.links import followed
from csi_sense.pipeline.settings import LinkChoice

EMPTY_ATTEMPTS = 3
TICK_S = 0.25


@dataclass(frozen=True)
class LiveRecorder:
    client: Client
    identity: Identity
    tell: Callable[[Progress], object]

    def takes(self, change: Change) -> Takes:
        link = self._followed_link()
        first = Progress("prepare", steps=len(change.labels))
        return {
            label: [self._take(change, link, replace(first, label=label, step=step))]
            for step, label in enumerate(change.labels, 1)
        }

    def _followed_link(self) -> LinkChoice:
        """Found out first, so that nobody leaves the room for a sensor that hears nothing."""
        deadline = time.monotonic() + PATIENCE_S
        while not ((status := self.client.status()).signal and status.health.link):
            if time.monotonic() > deadline:
                raise CsiSenseError(status.why_no_signal())
            time.sleep(TICK_S)
        lead = next(each for each in status.health.links if each.link == status.health.link)
        return LinkChoice(lead.receiver, parse_address(status.health.link.sender))

    def _take(self, change: Change, link: LinkChoice, step: Progress) -> Take:
        get_ready, keep_at_it = instructions(step.label or "")
        recording = replace(step, phase="recording", message=keep_at_it, total_s=change.seconds)
        for _ in range(EMPTY_ATTEMPTS):
            self._count_down(replace(step, message=get_ready, total_s=change.delay_s))
            with Tap(self.client.sockets, decisions=False) as tap:
                heard = record(tap, self.client, change.seconds, partial(self._tell_at, recording), link)
                take = followed(heard, link.sender)
            if not take:
                raise CsiSenseError("the packets held no usable signal; run `csi-sense doctor`")
            if step.label != EMPTY or moving_share(take) <= CLEAR_MOVEMENT:
                return [frames.renamed(self.identity.alias) for frames in take]
            get_ready = "Something moved, so 'empty' is taken again. Keep everybody out of the room."
        raise CsiSenseError(
            f"something moved in all {EMPTY_ATTEMPTS} takes of 'empty'; "
            "look for a fan, a pet, or a person just outside"
        )

    def _count_down(self, step: Progress) -> None:
        start = time.monotonic()
        self.tell(step)
        while (elapsed_s := time.monotonic() - start) < step.total_s:
            self._tell_at(step, elapsed_s)
            time.sleep(min(TICK_S, step.total_s - elapsed_s))

    def _tell_at(self, step: Progress, elapsed_s: float) -> None:
        self.tell(replace(step, elapsed_s=round(min(elapsed_s, step.total_s), 1)))
