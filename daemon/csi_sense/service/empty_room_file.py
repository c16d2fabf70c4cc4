"""Keeps what the pipeline has learnt of the empty room over a restart. Losing it never stops sensing."""

import json
import logging
import time
from pathlib import Path

from csi_sense.pipeline.empty_room import EmptyRoom
from csi_sense.storage import replacing

log = logging.getLogger(__name__)

VERSION = 1
FIRST_SAVE_S = 120.0
SAVE_EVERY_S = 900.0
"""Seldom, to spare the SD card."""


class EmptyRoomFile:
    def __init__(self, state_dir: Path) -> None:
        self.room = EmptyRoom()
        self.problem: str | None = None
        self._path = state_dir / "empty-room.json"
        self._due, self._saved_changes, self._newer = time.monotonic() + FIRST_SAVE_S, 0, False
        try:
            stored = json.loads(self._path.read_bytes())
            if stored["version"] > VERSION:
                self._newer = True
                log.warning("%s is a newer release's, and is left untouched", self._path)
            else:
                self.room = EmptyRoom.from_list(stored["shapes"])
        except FileNotFoundError:
            pass
        except (OSError, ValueError, LookupError, TypeError, ArithmeticError, RecursionError):
            log.warning("%s cannot be read; the empty room is learnt afresh", self._path)

    def save(self, early: bool = False) -> None:
        """Write what has changed, once it is due."""
        if self._newer or self.room.changes == self._saved_changes:
            return
        if time.monotonic() < self._due and not early:
            return
        self._due, self.problem = time.monotonic() + SAVE_EVERY_S, None
        try:
            with replacing(self._path) as file:
                file.write(json.dumps({"version": VERSION, "shapes": self.room.as_list()}).encode())
            self._saved_changes = self.room.changes
        except OSError as error:
            self.problem = f"cannot save {self._path}: {error.strerror}"
            log.warning("Sensing goes on, but %s", self.problem)
