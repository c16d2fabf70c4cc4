"""A profile on disk, with the ones that undo and redo go to, and one that is held back."""

from __future__ import annotations

import shutil
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from csi_sense.calibration.contents import Manifest
from csi_sense.calibration.profile import DamagedProfileError, open_profile, write_profile
from csi_sense.calibration.progress import BUSY
from csi_sense.capture.frames import Frames
from csi_sense.errors import CsiSenseError, explained
from csi_sense.storage import locked, make_folder, replacing

UNDO_STEPS = 20
SURE_UNDO_STEPS = 5
"""So many are kept however large they are."""
LARGEST_HISTORY_BYTES = 2**29
EARLIER, UNDONE = "", "undone-"
"""How the names in each pile of profiles begin."""

Write = Callable[[BinaryIO], None]


class ProfileStore:
    """Every change is one rename, so a kill at any moment leaves the old profile or the new one."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.history = path.with_name(f"{path.name}.history")
        self._held = self.history / "held.zip"
        self.preview = self.history / "preview.zip"
        """The classes of the profile that is being saved, which may take a slow card many seconds."""

    def exists(self) -> bool:
        with explained(f"cannot read the profile {self.path}"):
            return self.path.exists()

    def manifest(self) -> Manifest:
        return _manifest_of(self.path) if self.exists() else Manifest()

    def refuse_another_kind_of_file(self) -> None:
        """A reset replaces a damaged profile, and a mistyped path looks like one."""
        try:
            self.manifest()
        except DamagedProfileError:
            if not self.earlier():
                raise CsiSenseError(f"{self.path} is no whole profile; if it was one, delete it") from None

    def frames(self) -> Iterator[Frames]:
        """Of every take."""
        with open_profile(self.path) as profile:
            for take in profile.manifest.contents.takes:
                yield from profile.frames(take)

    def earlier(self) -> list[Path]:
        """Oldest first."""
        return self._pile(EARLIER)

    def undone(self) -> list[Path]:
        """The one that redo brings back is last."""
        return self._pile(UNDONE)

    def _filed(self, pile: str) -> list[Path]:
        return sorted(self.history.glob(pile + "[0-9]" * 8 + ".zip"))

    def _pile(self, pile: str) -> list[Path]:
        """A kill between filing and replacing the profile leaves a twin, which is no step."""
        return [path for path in self._filed(pile) if not (self.exists() and path.samefile(self.path))]

    def to_undo(self) -> str | None:
        """The name of the change."""
        return _change_in(self.path) if self.earlier() else None

    def to_redo(self) -> str | None:
        return _change_in(undone[-1]) if (undone := self.undone()) else None

    def held(self) -> str | None:
        """The change that waits for the user to insist, unless the profile has changed since."""
        with suppress(CsiSenseError):
            if (held := _manifest_of(self._held)).follows == self.manifest().revision:
                return held.change
        return None

    @contextmanager
    def changing(self) -> Iterator[None]:
        """Hold the profile against other calibrations. Every method below belongs inside."""
        # A newer release's profile stops us here. A damaged one may be undone or reset.
        with suppress(DamagedProfileError):
            self.manifest()
        with ExitStack() as stack:
            with explained(f"cannot change the profile {self.path}"):
                make_folder(self.history)
                stack.enter_context(locked(self.history, BUSY))
                # Find out now, not after minutes of walking about, that the disk takes no writes.
                with replacing(self.preview) as file:
                    file.write(b"")
                for pile in EARLIER, UNDONE:
                    for twin in set(self._filed(pile)) - set(self._pile(pile)):
                        twin.unlink()
            yield

    def save(self, write: Write) -> None:
        """As a step that can be undone."""
        with self.saving(), replacing(self.path) as file:
            write(file)
            file.flush()
            self._file_on(EARLIER)
        self._tidy()

    def rewrite(self, path: Path, write: Write) -> None:
        """Outside the order of steps."""
        with self.saving(), replacing(path) as file:
            write(file)

    def hold(self, write: Write) -> None:
        self.rewrite(self._held, write)

    def save_held(self) -> None:
        with self.saving():
            self._file_on(EARLIER)
            self._held.replace(self.path)
        self._tidy()

    def undo(self) -> None:
        self._step(self.earlier()[-1], leaving_on=UNDONE)

    def redo(self) -> None:
        self._step(self.undone()[-1], leaving_on=EARLIER)

    @contextmanager
    def saving(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise CsiSenseError(f"cannot save the profile {self.path}: {error.strerror or error}") from error

    def _step(self, to: Path, leaving_on: str) -> None:
        with self.saving():
            self._file_on(leaving_on)
            to.replace(self.path)

    def _file_on(self, pile: str) -> None:
        filed = self._filed(pile)
        step = self.history / f"{pile}{int(filed[-1].stem[-8:]) + 1 if filed else 1:08}.zip"
        if not self.exists():
            with replacing(step) as file:
                write_profile(file, Manifest())
            return
        try:
            step.hardlink_to(self.path)
        except PermissionError:  # FAT, as on a memory stick, has no links.
            with self.path.open("rb") as profile, replacing(step) as file:
                shutil.copyfileobj(profile, file)

    def _tidy(self) -> None:
        """After a new step."""
        for path in *self.undone(), self._held:
            path.unlink(missing_ok=True)
        total_bytes = 0
        for age, path in enumerate(reversed(self.earlier())):
            total_bytes += path.stat().st_size
            if age >= UNDO_STEPS or (age >= SURE_UNDO_STEPS and total_bytes > LARGEST_HISTORY_BYTES):
                path.unlink()


def _manifest_of(path: Path) -> Manifest:
    with open_profile(path) as profile:
        return profile.manifest


def _change_in(path: Path) -> str:
    try:
        return _manifest_of(path).change or "the last change"
    except CsiSenseError:
        return "the change that left the profile damaged"
