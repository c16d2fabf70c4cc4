"""A profile on disk, with the earlier ones that `--undo` goes back to."""

from __future__ import annotations

import shutil
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

from csi_sense.calibration.profile import (
    Arrays,
    DamagedProfileError,
    Manifest,
    Takes,
    open_profile,
    write_profile,
)
from csi_sense.errors import CsiSenseError, explained
from csi_sense.storage import locked, make_folder, replacing

UNDO_STEPS = 5
BUSY = "another calibration is running; wait for it, or stop it with `csi-sense calibrate --cancel`"


class ProfileStore:
    """Every change is one rename, so a kill at any moment leaves the old profile or the new one."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._history = path.with_name(f"{path.name}.history")

    def exists(self) -> bool:
        with explained(f"cannot read the profile {self.path}"):
            return self.path.exists()

    def manifest(self) -> Manifest:
        if not self.exists():
            return Manifest()
        with open_profile(self.path) as profile:
            return profile.manifest

    def takes(self) -> Takes:
        if not self.exists():
            return {}
        with open_profile(self.path) as profile:
            return profile.takes()

    def earlier(self) -> list[Path]:
        """Oldest first. A kill between filing and replacing the profile leaves a twin, which is no step."""
        filed = sorted(self._history.glob("[0-9]" * 8 + ".zip"))
        return [path for path in filed if not (self.exists() and path.samefile(self.path))]

    @contextmanager
    def changing(self) -> Iterator[None]:
        """Hold the profile against other calibrations; `save` and `undo` belong inside."""
        # A newer release's profile stops us here. A damaged one may be undone or reset.
        with suppress(DamagedProfileError):
            self.manifest()
        with ExitStack() as stack:
            with explained(f"cannot change the profile {self.path}"):
                make_folder(self._history)
                stack.enter_context(locked(self._history, BUSY))
                # Find out now, not after minutes of walking about, that the disk takes no writes.
                with replacing(self._history / "probe") as file:
                    file.write(b"")
                (self._history / "probe").unlink()
            yield

    def save(
        self,
        takes: Takes,
        classes: Arrays,
        fitted_with: str = "",
        report: dict[str, Any] | None = None,
        undoable: bool = True,
    ) -> None:
        with explained(f"cannot save the profile {self.path}, so the old one stays"):
            earlier = self.earlier()
            step = self._history / f"{int(earlier[-1].stem) + 1 if earlier else 1:08}.zip"
            with replacing(self.path) as file:
                write_profile(file, takes, classes, fitted_with, report)
                file.flush()
                if undoable:
                    self._file_as(step)
        for old in self.earlier()[:-UNDO_STEPS]:
            old.unlink()

    def _file_as(self, step: Path) -> None:
        step.unlink(missing_ok=True)
        if not self.exists():
            with replacing(step) as file:
                write_profile(file, {}, {})
            return
        try:
            step.hardlink_to(self.path)
        except PermissionError:  # FAT, as on a memory stick, has no links.
            with self.path.open("rb") as profile, replacing(step) as file:
                shutil.copyfileobj(profile, file)

    def undo(self) -> None:
        if not (earlier := self.earlier()):
            raise CsiSenseError("there is no earlier calibration to go back to")
        with explained(f"cannot change the profile {self.path}"):
            for twin in set(self._history.glob("*.zip")) - set(earlier):
                twin.unlink()
            earlier[-1].replace(self.path)
