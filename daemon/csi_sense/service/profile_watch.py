"""Follows the profile on disk, whoever changes it. A bad one is left alone, and the default classes serve."""

from __future__ import annotations

import logging
from contextlib import suppress
from pathlib import Path

from csi_sense.calibration.changes import cached_classes
from csi_sense.calibration.profile import Manifest
from csi_sense.calibration.store import ProfileStore
from csi_sense.errors import CsiSenseError
from csi_sense.ipc.changes import ProfileStatus
from csi_sense.pipeline import Classes, Model

log = logging.getLogger(__name__)


class ProfileWatch:
    def __init__(self, path: Path, model: Model) -> None:
        self.classes: Classes | None = None
        self.problem: str | None = None
        self.needs_refit = False
        self._store, self._model = ProfileStore(path), model
        self._manifest, self._undo_steps = Manifest(), 0
        self._version: tuple[int, ...] | None = None

    def reload(self) -> bool:
        """Whether the file was different from last time."""
        version = None
        with suppress(OSError):
            file = self._store.path.stat()
            version = (file.st_ino, file.st_size, file.st_mtime_ns, file.st_mode, file.st_uid)
        if version == self._version:
            return False
        self._version = version
        self.classes, self.problem, self.needs_refit, self._manifest = None, None, False, Manifest()
        try:
            self._undo_steps = len(self._store.earlier())
            if version:
                self._manifest = self._store.manifest()
                self.classes, self.needs_refit = cached_classes(self._store.path, self._model)
        except (CsiSenseError, OSError) as error:
            self.problem = str(error)
            log.warning("Using the default classes: %s", error)
        if self.needs_refit:
            self.problem = (
                "the profile has yet to be fitted to this model; the default classes serve until then"
            )
        return True

    def status(self) -> ProfileStatus:
        manifest = self._manifest
        return ProfileStatus(
            str(self._store.path), manifest.seconds, manifest.report, self._undo_steps, self.problem
        )
