"""Changes to a room's profile: the requests, the daemon's side of the answers, and the client's."""

from __future__ import annotations

import time
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

from msgspec import Struct

from csi_sense.calibration.progress import DEFAULT_DELAY_S, DEFAULT_SECONDS, Change, Progress
from csi_sense.errors import CsiSenseError
from csi_sense.ipc.line import LARGEST_REQUEST_BYTES, Line, Request

if TYPE_CHECKING:
    from csi_sense.calibration.profile import Take, Takes

POLL_S = 0.2


class ProfileStatus(Struct, frozen=True):
    path: str
    seconds: dict[str, list[float]]
    report: dict[str, Any] | None
    undo_steps: int
    problem: str | None


class StartChange(Request, frozen=True):
    """Any takes follow it. The answer is the job's number."""

    change: Change


class AskProgress(Request, frozen=True):
    job: int


class CancelChange(Request, frozen=True):
    """The answer is whether there was anything to cancel."""


ChangeRequest = StartChange | AskProgress | CancelChange


class ChangeClient(Line):
    def start(self, change: Change, takes: Takes | None = None) -> int:
        """Have the daemon change the room's profile. Returns the job's number at once."""
        packed = b""
        if takes is not None:
            from csi_sense.calibration.profile import pack_takes

            if len(packed := pack_takes(takes)) > LARGEST_REQUEST_BYTES:
                raise CsiSenseError(
                    f"the daemon takes {LARGEST_REQUEST_BYTES >> 20} MB at a time; name fewer labels"
                )
        return self.ask(StartChange(change), int, packed)

    def calibrate(
        self,
        labels: Sequence[str],
        seconds: float = DEFAULT_SECONDS,
        delay_s: float = DEFAULT_DELAY_S,
        attended: bool = True,
    ) -> int:
        return self.start(Change("record", tuple(labels), seconds, delay_s, attended))

    def correct(self, label: str, take: Take) -> int:
        """Add a take to a label, keeping those it has."""
        (label,) = Change.parse({"action": "correct", "labels": [label]}).labels
        return self.start(Change("correct"), {label: [take]})

    def remove(self, labels: Sequence[str]) -> int:
        return self.start(Change("remove", tuple(labels)))

    def reset(self) -> int:
        return self.start(Change("reset"))

    def undo(self) -> int:
        return self.start(Change("undo"))

    def cancel(self) -> bool:
        return self.ask(CancelChange(), bool)

    def progress(self, job: int) -> Progress:
        return self.ask(AskProgress(job), Progress)

    def follow(self, job: int) -> Iterator[Progress]:
        while not (progress := self.progress(job)).finished:
            yield progress
            time.sleep(POLL_S)
        yield progress
