"""The work of the process that makes one change to the profile, so that the daemon never waits for it."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import IO

from csi_sense.calibration.changes import Calibrator
from csi_sense.calibration.offers import Offer, unpack_offers
from csi_sense.calibration.progress import Change, Progress
from csi_sense.calibration.store import ProfileStore
from csi_sense.errors import CsiSenseError
from csi_sense.ipc.client import Client
from csi_sense.pipeline import Model
from csi_sense.pipeline.stand_ins import Alias
from csi_sense.teaching.live import LiveRecorder

FITTING = Progress("fitting", "Fitting and checking.")
SAVING = Progress("saving", "In use; saving.")

Tell = Callable[[Progress], object]


@dataclass(frozen=True)
class Worker:
    store: ProfileStore
    model: Model
    alias: Alias
    client: Client

    def run(self, change: Change, parcel: IO[bytes] | None, tell: Tell) -> None:
        calibrator = Calibrator(self.store, self.model, self.alias, on_preview=lambda: tell(SAVING))
        try:
            with self.store.changing():
                offers: Iterable[Offer] = unpack_offers(parcel) if parcel else ()
                if change.action == "record":
                    calibrator.check_ahead(change)
                    offers = self._recorded(change, tell)
                else:
                    tell(FITTING)
                outcome = calibrator.apply(change, offers)
        except CsiSenseError as error:
            outcome = Progress("failed", f"{error}. The profile is as it was.")
        if outcome.changed and change.action not in ("undo", "redo"):
            outcome = replace(outcome, message=f"{outcome.message} {self._standing(change)}")
        tell(outcome)

    def _standing(self, change: Change) -> str:
        if change.action in ("teach", "correct"):
            with suppress(CsiSenseError):
                heard = {each.link.chanspec for each in self.client.status().health.links if each.link}
                newest = self.store.manifest().contents.takes[-1].link
                if heard and newest and newest.chanspec not in heard:
                    return (
                        "Saved. The room is on another channel now, where only its kind of movement counts."
                    )
        return "Saved and in use."

    def _recorded(self, change: Change, tell: Tell) -> Iterator[Offer]:
        recorder = LiveRecorder(self.client, self.model, self.store.history, tell)
        yield from recorder.offers(change, self.store.manifest().contents.not_people)
        tell(FITTING)
