"""Changes to a room's profile: the requests, the daemon's side of the answers, and the client's."""

from __future__ import annotations

import os
import time
from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING

from msgspec import Struct

from csi_sense.calibration.contents import Check, Contents
from csi_sense.calibration.progress import DEFAULT_DELAY_S, DEFAULT_SECONDS, Change, Progress
from csi_sense.errors import CsiSenseError
from csi_sense.ipc.line import LARGEST_REQUEST_BYTES, Line, Request

if TYPE_CHECKING:
    from csi_sense.calibration.offers import Offer
    from csi_sense.capture.frames import Frames

POLL_S = 0.2


class Correction(Struct, frozen=True):
    start: float
    end: float
    label: str


class ProfileStatus(Struct, frozen=True):
    path: str
    seconds: dict[str, list[float]]
    """By label, of each take."""
    report: Check | None
    undo_steps: int
    problem: str | None
    revision: str = ""
    """It differs whenever the contents do."""
    not_people: tuple[str, ...] = ()
    corrections: tuple[Correction, ...] = ()
    """The last ones."""
    undo: str | None = None
    redo: str | None = None
    held: str | None = None
    """The names of the changes that undo, redo and insisting would act on."""


class SendTakes(Request, frozen=True):
    """The next piece of packed offers follows it."""

    parcel: str


class StartChange(Request, frozen=True):
    """The answer is the job's number."""

    change: Change
    parcel: str | None = None


class AskProgress(Request, frozen=True):
    job: int


class AskContents(Request, frozen=True):
    pass


class CancelChange(Request, frozen=True):
    """The answer is whether there was anything to cancel."""


ChangeRequest = SendTakes | StartChange | AskProgress | AskContents | CancelChange


class ChangeClient(Line):
    def start(self, change: Change, offers: Iterable[Offer] | None = None) -> int:
        """Have the daemon change the room's profile. Returns the job's number at once."""
        return self.ask(StartChange(change.checked(), None if offers is None else self._send(offers)), int)

    def _send(self, offers: Iterable[Offer]) -> str:
        """In pieces, so that the daemon never holds them all."""
        import tempfile

        from csi_sense.calibration.offers import pack_offers

        parcel = os.urandom(8).hex()
        try:
            with tempfile.TemporaryFile() as file:
                pack_offers(offers, file)
                file.seek(0)
                while piece := file.read(LARGEST_REQUEST_BYTES):
                    self.ask(SendTakes(parcel), type(None), piece)
        except OSError as error:
            raise CsiSenseError(f"cannot write a scratch file for the takes: {error.strerror}") from error
        return parcel

    def calibrate(
        self,
        labels: Sequence[str],
        seconds: float = DEFAULT_SECONDS,
        delay_s: float = DEFAULT_DELAY_S,
        attended: bool = True,
    ) -> int:
        return self.start(Change("record", tuple(labels), seconds, delay_s, attended))

    def correct(
        self, label: str, links: Iterable[tuple[str, Iterable[Frames]]], not_person: bool = False
    ) -> int:
        """Add one stretch to a label, from each link's receiver and frames."""
        from csi_sense.calibration.offers import Offer

        change = Change("correct", (label,), not_person=not_person).checked()
        return self.start(change, [Offer(change.labels[0], "correction", "", *link) for link in links])

    def contents(self) -> Contents:
        return self.ask(AskContents(), Contents)

    def cancel(self) -> bool:
        return self.ask(CancelChange(), bool)

    def progress(self, job: int) -> Progress:
        return self.ask(AskProgress(job), Progress)

    def follow(self, job: int) -> Iterator[Progress]:
        while not (progress := self.progress(job)).finished:
            yield progress
            time.sleep(POLL_S)
        yield progress
