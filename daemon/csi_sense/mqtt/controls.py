"""Home Assistant's controls. A calibration takes two deliberate steps: choose an action, then confirm it."""

from __future__ import annotations

import time
from collections.abc import Callable, Sequence
from typing import Any

from csi_sense.calibration.guide import guided_labels
from csi_sense.calibration.progress import Action, Change, Progress
from csi_sense.errors import CsiSenseError
from csi_sense.ipc.changes import CancelChange, StartChange
from csi_sense.ipc.client import Adjust, RoomRequest
from csi_sense.ipc.status import Status
from csi_sense.pipeline.labels import EMPTY
from csi_sense.pipeline.settings import SENSING_RANGES

NOTHING, CALIBRATE = "Nothing", "Calibrate: "
UNDO, REDO, INSIST = "Undo the last change", "Redo the undone change", "Save the held change anyway"
STEPS: dict[str, Action] = {UNDO: "undo", REDO: "redo", INSIST: "insist"}
CHOSEN_FOR_S = 60.0
LONGEST_STATE = 255
"""Home Assistant refuses a longer text."""

Ask = Callable[[RoomRequest], object]
"""Puts a request to the daemon, as the control socket does."""


def choices(labels: Sequence[str]) -> list[str]:
    return [
        NOTHING,
        *(CALIBRATE + label for label in dict.fromkeys([EMPTY, *guided_labels(), *labels])),
        *STEPS,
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
        if choice == NOTHING:
            self._show(choice, "")
        else:
            self._show(choice, f"Press 'Calibration confirm' within a minute to {_effect(choice, status)}.")

    def _confirm(self) -> None:
        if self._chosen == NOTHING:
            raise CsiSenseError("choose a calibration action first")
        if self._chosen in STEPS:
            self._ask(StartChange(Change(STEPS[self._chosen])))
        else:
            self._ask(StartChange(Change("record", (self._chosen.removeprefix(CALIBRATE),))))
        self._show(NOTHING, "")

    def _show(self, chosen: str, notice: str) -> None:
        self._chosen, self._notice, self._until = chosen, notice, time.monotonic() + CHOSEN_FOR_S

    def _expire(self) -> None:
        if time.monotonic() > self._until:
            self._chosen, self._notice = NOTHING, ""


def _effect(choice: str, status: Status) -> str:
    if choice not in STEPS:
        return f"add a take to {choice.removeprefix(CALIBRATE)}"
    profile = status.profile
    verb, change = {
        UNDO: ("undo", profile.undo),
        REDO: ("redo", profile.redo),
        INSIST: ("go ahead with", profile.held),
    }[choice]
    if change is None:
        raise CsiSenseError(f"there is nothing to {verb}")
    return f"{verb} {change}"


def _describe(job: Progress | None) -> str:
    """Without the seconds, each of which would be a row in Home Assistant's database."""
    if job is None:
        return "Idle"
    if job.changed and job.report and job.report.confused:
        pairs = ", ".join(" and ".join(pair) for pair in job.report.confused)
        return f"Saved, but these get confused: {pairs}. {job.message}"
    return f"{'Failed: ' if job.phase == 'failed' else ''}{job.message}"
