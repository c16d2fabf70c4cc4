"""Home Assistant's controls. A calibration takes two deliberate steps: choose an action, then confirm it."""

from __future__ import annotations

import time
from collections.abc import Callable, Sequence
from typing import Any

from csi_sense.calibration.guide import guided_labels, vanishing
from csi_sense.calibration.progress import Change, Progress
from csi_sense.errors import CsiSenseError
from csi_sense.ipc.changes import CancelChange, StartChange
from csi_sense.ipc.client import Adjust, RoomRequest
from csi_sense.ipc.status import Status
from csi_sense.pipeline.classes import EMPTY
from csi_sense.pipeline.settings import SENSING_RANGES

NOTHING, UNDO, CALIBRATE = "Nothing", "Undo the last change", "Calibrate: "
CHOSEN_FOR_S = 60.0
LONGEST_STATE = 255
"""Home Assistant refuses a longer text."""

Ask = Callable[[RoomRequest], object]
"""Puts a request to the daemon, as the control socket does."""


def choices(labels: Sequence[str]) -> list[str]:
    return [
        NOTHING,
        *(CALIBRATE + label for label in dict.fromkeys([EMPTY, *guided_labels(), *labels])),
        UNDO,
    ]


class Controls:
    def __init__(self, ask: Ask) -> None:
        self._ask = ask
        self._chosen, self._notice, self._until = NOTHING, "", 0.0

    def obey(self, key: str, text: str, status: Status) -> None:
        """Act on a message to `set/<key>`. A refusal shows in the progress sensor."""
        self._expire()
        try:
            if key in SENSING_RANGES:
                self._ask(Adjust({key: text}))
            elif key == "action":
                self._choose(text, status)
            elif key == "confirm" and text == "PRESS":
                self._confirm()
            elif key == "cancel" and text == "PRESS":
                self._show(NOTHING, "")
                self._ask(CancelChange())
        except CsiSenseError as error:
            self._show(NOTHING, f"Refused: {error}")

    def state(self, status: Status) -> dict[str, Any]:
        self._expire()
        settings = {key: getattr(status.sensing, key) for key in SENSING_RANGES}
        progress = self._notice or _describe(status.job)
        return {**settings, "action": self._chosen, "progress": progress[:LONGEST_STATE]}

    def _choose(self, choice: str, status: Status) -> None:
        if choice not in choices(status.labels):
            raise CsiSenseError("that is not one of the actions")
        notice = "" if choice == NOTHING else "Press 'Calibration confirm' within a minute."
        label = choice.removeprefix(CALIBRATE)
        if label != choice and (leaving := vanishing(status.profile.seconds, [label])):
            notice += f" These classes will go: {', '.join(leaving)}."
        self._show(choice, notice)

    def _confirm(self) -> None:
        if self._chosen == NOTHING:
            raise CsiSenseError("choose a calibration action first")
        if self._chosen == UNDO:
            self._ask(StartChange(Change("undo")))
        else:
            self._ask(StartChange(Change("record", (self._chosen.removeprefix(CALIBRATE),))))
        self._show(NOTHING, "")

    def _show(self, chosen: str, notice: str) -> None:
        self._chosen, self._notice, self._until = chosen, notice, time.monotonic() + CHOSEN_FOR_S

    def _expire(self) -> None:
        if time.monotonic() > self._until:
            self._chosen, self._notice = NOTHING, ""


def _describe(job: Progress | None) -> str:
    """Without the seconds, each of which would be a row in Home Assistant's database."""
    if job is None:
        return "Idle"
    if job.phase == "done" and (confused := (job.report or {}).get("confused")):
        return (
            f"Saved, but these get confused: {', '.join(' and '.join(map(str, pair)) for pair in confused)}."
        )
    return f"{'Failed: ' if job.phase == 'failed' else ''}{job.message}"
