"""What can be done to a profile: teach it labels, add a correction, remove a label, refit it, go back."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np

from csi_sense.calibration.fitting import fit
from csi_sense.calibration.profile import LARGEST_TAKES_BYTES, Take, Takes, open_profile, signal_seconds
from csi_sense.calibration.progress import MOST_SECONDS_A_LABEL, Change, check_room_for
from csi_sense.calibration.store import ProfileStore
from csi_sense.capture.frames import Frames
from csi_sense.errors import CsiSenseError
from csi_sense.pipeline import Classes, Model

Alias = Callable[[int], int]


@cache
def release() -> str:
    return version("csi-sense")


def stamp(model: Model) -> str:
    """Cached classes hold only for the model and the release that fitted them."""
    return f"{model.digest} {release()}"


def cached_classes(path: Path, model: Model) -> tuple[Classes | None, bool]:
    """The profile's classes, and whether they have to be fitted again first."""
    with open_profile(path) as profile:
        if not profile.manifest.labels:
            return None, False
        if profile.manifest.fitted_with != stamp(model):
            return None, True
        arrays = dict(profile.classes())
    try:
        return Classes.from_arrays(arrays), False
    except (ValueError, KeyError, TypeError):
        return None, True


def load_classes(path: Path, model: Model, alias: Alias | None = None) -> Classes | None:
    """The classes of a profile, fitted afresh if need be. The file is not changed."""
    classes, outdated = cached_classes(path, model)
    return fit(_one_name_a_sender(ProfileStore(path).takes(), alias), model).classes if outdated else classes


@dataclass(frozen=True)
class Calibrator:
    store: ProfileStore
    model: Model
    alias: Alias | None = None

    def apply(self, change: Change, takes: Takes) -> dict[str, Any] | None:
        """Fit, save and return the report, if any labels are left. Call it inside `store.changing()`."""
        match change.action:
            case "record" | "teach":
                self._save({**self.store.takes(), **takes})
            case "correct":
                known = self.store.takes()
                added = {label: _trimmed([*known.get(label, ()), *group]) for label, group in takes.items()}
                self._save({**known, **added})
            case "remove":
                self._save(_without(self.store.takes(), change.labels))
            case "reset":
                self._save({})
            case "refit":
                self._save(self.store.takes(), undoable=False)
            case "undo":
                self.store.undo()
        return self.store.manifest().report

    def _save(self, takes: Takes, undoable: bool = True) -> None:
        if not takes:
            self.store.save({}, {})
            return
        check_room_for(set(takes))
        if sum(frames.nbytes for frames in _batches(takes)) > LARGEST_TAKES_BYTES:
            raise CsiSenseError(f"a profile holds {LARGEST_TAKES_BYTES >> 20} MB at most; use shorter takes")
        calibration = fit(_one_name_a_sender(takes, self.alias), self.model)
        report = {**calibration.report.as_dict(), "lines": calibration.report.lines()}
        self.store.save(takes, calibration.classes.to_arrays(), stamp(self.model), report, undoable)


def _trimmed(group: list[Take]) -> list[Take]:
    """Past a label's limit the oldest corrections go, never its first take."""
    while len(group) > 2 and sum(map(signal_seconds, group)) > MOST_SECONDS_A_LABEL:
        del group[1]
    return group


def _without(takes: Takes, labels: Sequence[str]) -> Takes:
    if missing := [label for label in labels if label not in takes]:
        raise CsiSenseError(f"the profile has no label {missing[0]!r}; it has {', '.join(takes) or 'none'}")
    return {label: group for label, group in takes.items() if label not in labels}


def _batches(takes: Takes) -> list[Frames]:
    return [frames for group in takes.values() for take in group for frames in take]


def _one_name_a_sender(takes: Takes, alias: Alias | None) -> Takes:
    """A router is one sender, though tcpdump's takes have its real address and ours have its alias."""
    senders = {sender for frames in _batches(takes) for sender in np.unique(frames.sender).tolist()}
    twins = {real: alias(real) for real in senders if alias and alias(real) in senders - {real}}
    if not twins:
        return takes

    def one_name(sender: int) -> int:
        return twins.get(sender, sender)

    return {
        label: [[frames.renamed(one_name) for frames in take] for take in group]
        for label, group in takes.items()
    }
