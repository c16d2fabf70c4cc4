"""Follows the profile on disk, whoever changes it. A bad one is left alone, and the default classes serve."""

from __future__ import annotations

import logging
from contextlib import suppress
from pathlib import Path

from msgspec.structs import replace

from csi_sense.calibration.changes import cached_classes, is_outdated
from csi_sense.calibration.contents import Manifest
from csi_sense.calibration.profile import open_profile
from csi_sense.calibration.store import ProfileStore
from csi_sense.errors import CsiSenseError
from csi_sense.ipc.changes import Correction, ProfileStatus
from csi_sense.pipeline import Classes, Model

log = logging.getLogger(__name__)

SHOWN_CORRECTIONS = 100

Version = tuple[int, ...] | None


def _version_of(path: Path) -> Version:
    try:
        file = path.stat()
    except OSError:
        return None
    return file.st_ino, file.st_size, file.st_mtime_ns, file.st_mode, file.st_uid


class ProfileWatch:
    def __init__(self, store: ProfileStore, model: Model) -> None:
        self.classes: Classes | None = None
        self.problem: str | None = None
        self.needs_refit = False
        self._store, self._model = store, model
        self._manifest = Manifest()
        self._version: Version = None
        self._status: ProfileStatus | None = None
        self._history_version: Version = None

    def reload(self, previewing: bool = False) -> bool:
        """Whether there are other classes now. While `previewing`, they are those that are being saved."""
        path = self._store.preview if previewing else self._store.path
        if (version := _version_of(path)) == self._version:
            return False
        before, self._version, self._status = self._manifest, version, None
        was_whole = self.problem is None
        self.classes, self.problem, self.needs_refit, self._manifest = None, None, False, Manifest()
        try:
            if version:
                self._load(path)
        except CsiSenseError as error:
            self.problem = str(error)
            log.warning("Using the default classes: %s", error)
        return self._manifest != before or not was_whole or self.problem is not None

    def _load(self, path: Path) -> None:
        with open_profile(path) as profile:
            self._manifest = profile.manifest
            self.needs_refit = is_outdated(profile.manifest, self._model)
            if not self.needs_refit:
                self.classes = cached_classes(profile, self._model)
                return
        self.problem = "the profile has yet to be fitted to this model; the default classes serve until then"

    def forget_steps(self) -> None:
        """After a job, which can change them within one tick of the folder's clock."""
        self._status = None

    def status(self) -> ProfileStatus:
        history_version = _version_of(self._store.history)
        if self._status is None or history_version != self._history_version:
            self._status, self._history_version = self._new_status(), history_version
        return self._status

    def _new_status(self) -> ProfileStatus:
        store, contents = self._store, self._manifest.contents
        corrections = dict.fromkeys(
            Correction(take.start, take.end, take.label)
            for take in contents.takes
            if take.origin == "correction"
        )
        status = ProfileStatus(
            path=str(store.path),
            seconds={label: [take.used_s for take in contents.of(label)] for label in contents.labels},
            report=self._manifest.check,
            undo_steps=0,
            problem=self.problem,
            revision=self._manifest.revision,
            not_people=contents.not_people,
            corrections=tuple(corrections)[-SHOWN_CORRECTIONS:],
        )
        # The worker may be moving these very files.
        with suppress(CsiSenseError, OSError):
            steps = len(store.earlier())
            return replace(
                status, undo_steps=steps, undo=store.to_undo(), redo=store.to_redo(), held=store.held()
            )
        return status
