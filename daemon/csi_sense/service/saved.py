"""The little that the daemon remembers over a restart, besides the profile. Losing it never stops sensing."""

from __future__ import annotations

import json
import logging
import time
from pathlib import Path
from typing import Any

from csi_sense.config.rooms import adjusted
from csi_sense.errors import CsiSenseError, explained
from csi_sense.names import parse_number
from csi_sense.pipeline.settings import SENSING_RANGES, Sensing
from csi_sense.storage import replacing

log = logging.getLogger(__name__)

VERSION = 1
# Several changes in a row make one write, to spare the SD card.
SETTINGS_DELAY_S = 1.0
RETRY_S = 30.0


def parse_adjustments(values: object) -> dict[str, float]:
    if not isinstance(values, dict) or not set(values) <= set(SENSING_RANGES):
        raise CsiSenseError(f"only {', '.join(SENSING_RANGES)} can be adjusted")
    numbers = {}
    for key, value in values.items():
        with explained(key):
            numbers[key] = parse_number(str(value), *SENSING_RANGES[key])
    return numbers


class SavedState:
    def __init__(self, state_dir: Path, configured: Sensing) -> None:
        self.problem: str | None = None
        self.retained_topics: list[str] = []
        self._adjusted: dict[str, float] = {}
        self._configured_then: dict[str, float] = {}
        self._path, self._configured, self._due = state_dir / "state.json", configured, float("inf")
        try:
            self._load(json.loads(self._path.read_bytes()))
        except FileNotFoundError:
            pass
        except (OSError, ValueError, LookupError, TypeError, AttributeError, RecursionError, CsiSenseError):
            log.warning("%s cannot be read; adjusted settings go back to the config's", self._path)

    def _load(self, stored: dict[str, Any]) -> None:
        self._configured_then = parse_adjustments(
            {key: stored["configured"][key] for key in stored["adjusted"]}
        )
        self._adjusted = parse_adjustments(stored["adjusted"])
        topics = map(str, stored["retained_topics"])
        self.retained_topics = [
            topic for topic in topics if topic.isprintable() and topic and not {"#", "+"} & set(topic)
        ]

    @property
    def sensing(self) -> Sensing:
        # A key that was edited in the config since it was adjusted follows the config again.
        unedited = (
            key for key in self._adjusted if self._configured_then[key] == getattr(self._configured, key)
        )
        return adjusted(self._configured, {key: self._adjusted[key] for key in unedited})

    def adjust(self, values: object) -> None:
        numbers = parse_adjustments(values)
        self._adjusted |= numbers
        self._configured_then |= {key: getattr(self._configured, key) for key in numbers}
        self._save_within(SETTINGS_DELAY_S)

    def note_retained_topics(self, topics: list[str]) -> None:
        if topics != self.retained_topics:
            self.retained_topics = topics
            self._save_within(0)

    def _save_within(self, seconds: float) -> None:
        self._due = min(self._due, time.monotonic() + seconds)

    def save(self, early: bool = False) -> None:
        """Write what has changed, once it is due."""
        if self._due == float("inf") or (time.monotonic() < self._due and not early):
            return
        stored = {
            "version": VERSION,
            "adjusted": self._adjusted,
            "configured": self._configured_then,
            "retained_topics": self.retained_topics,
        }
        self._due, self.problem = float("inf"), None
        try:
            with replacing(self._path) as file:
                file.write(json.dumps(stored).encode())
        except OSError as error:
            self.problem = f"cannot save {self._path}: {error.strerror}"
            log.warning("Sensing goes on, but %s", self.problem)
            self._save_within(RETRY_S)
