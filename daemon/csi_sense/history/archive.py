"""Reads a state folder's history, whether or not the daemon runs."""

import shutil
from collections.abc import Callable, Collection, Iterable
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

from csi_sense.errors import explained
from csi_sense.history.clips import Clips
from csi_sense.history.database import FILE_NAME, FOLDER_NAME, Database
from csi_sense.history.entries import Gone, Minute
from csi_sense.history.journal import Journal
from csi_sense.ipc.history import Episode, Kind

Stored = TypeVar("Stored", Episode, Minute)
Answer = TypeVar("Answer")


class Archive:
    def __init__(self, state_dir: Path) -> None:
        self.folder = state_dir.absolute() / FOLDER_NAME
        self.path = self.folder / FILE_NAME
        self.journal, self.clips = Journal(self.folder), Clips(self.folder)

    def episodes(
        self,
        start: float,
        end: float,
        room: str | None = None,
        kinds: Collection[Kind] = tuple(Kind),
        recent: Iterable[Episode] = (),
    ) -> list[Episode]:
        """Those that overlap that time, by their start. `recent` are the daemon's, which know best."""

        def wanted(episode: Episode) -> bool:
            return episode.overlaps(start, end) and room in (None, episode.room) and episode.kind in kinds

        stored = self._read(Episode, lambda database: database.episodes(start, end, room, kinds))
        found = {each.key: each for each in (*stored, *recent) if wanted(each)}
        return [found[key] for key in sorted(found)]

    def trace(self, start: float, end: float, room: str) -> list[Minute]:
        stored = self._read(Minute, lambda database: database.trace(start, end, room))
        within = (each for each in stored if each.room == room and each.start <= end and each.end >= start)
        return sorted(within, key=lambda minute: minute.start)

    def rooms(self) -> list[str]:
        """With those that have been renamed or removed."""
        return self._ask(Database.rooms)

    def weeks(self) -> list[float]:
        """The start of each week that has episodes."""
        return self._ask(Database.weeks)

    def _ask(self, query: Callable[[Database], list[Answer]]) -> list[Answer]:
        with explained(f"{self.path}"):
            if not self.path.exists() or not self.path.stat().st_size:
                return []
            with Database.opened(self.path) as database:
                return query(database)

    def _read(self, kind: type[Stored], query: Callable[[Database], list[Stored]]) -> Iterable[Stored]:
        with explained(f"{self.path}"):
            # The journal first, so that a commit in between loses nothing.
            later = self.journal.read()
        found = {each.key: each for each in self._ask(query)}
        for key, entry in later.items():
            if isinstance(entry, Gone):
                found.pop(key, None)
            elif isinstance(entry, kind):
                found[key] = entry
        return found.values()


def erase(state_dir: Path) -> None:
    with explained(f"cannot erase {state_dir / FOLDER_NAME}"), suppress(FileNotFoundError):
        shutil.rmtree(state_dir / FOLDER_NAME)
