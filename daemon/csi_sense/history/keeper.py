"""The one writer of a state folder's history. Its failures become `problems`, and it tries again."""

import logging
import math
import shutil
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from msgspec.structs import replace

from csi_sense.config.keys import Retention
from csi_sense.errors import CsiSenseError, explained
from csi_sense.history.allowance import Allowance
from csi_sense.history.archive import Archive, erase
from csi_sense.history.clip_files import read_clip, write_clip
from csi_sense.history.clipper import Footage
from csi_sense.history.clips import Clip
from csi_sense.history.database import DamagedError, Database
from csi_sense.history.entries import (
    CHANGED_ON_DISK,
    DAY_S,
    HOUR_S,
    MINUTE_S,
    NOT_RUNNING,
    Entry,
    Gone,
    Minute,
    settings_change,
)
from csi_sense.history.retention import room_for_clips, trim_clips, trim_database
from csi_sense.ipc.history import MARKS, Episode, Key, Kind, Mark
from csi_sense.storage import make_folder

log = logging.getLogger(__name__)

COMMIT_EVERY_S = 1800.0
RETRY_S = 30.0
TRIM_EVERY_S = HOUR_S
REDATED_WITHIN_S = HOUR_S
"""A clock that steps this soon after the start was wrong until then."""
LEFT_FREE_BYTES = 100e6
"""For the profile, and for the rest of the machine."""
MOST_HELD = 10_000
"""Entries that wait in memory for a disk that takes no writes."""


@dataclass(frozen=True)
class RoomAtStart:
    settings: Mapping[str, float]
    profile: Path


class Keeper:
    """For one thread. Each `now` is by the clock of the entries."""

    def __init__(
        self,
        state_dir: Path,
        retention: Retention,
        alias: Callable[[int], int],
        rooms: Mapping[str, RoomAtStart],
        now: float,
    ) -> None:
        self._archive, self._retention, self._alias = Archive(state_dir), retention, alias
        self._rooms, self._started = rooms, now
        self._problems: dict[str, str] = {}
        self._held: dict[Key, Entry] = {}
        self._early: dict[Key, Entry] = {}
        self._early_clips: list[Clip] = []
        self._allowance, self._clip_bytes = Allowance(), 0
        self._resumed = False
        self._committed = self._trimmed = -math.inf

    @property
    def problems(self) -> list[str]:
        """Any thread may ask."""
        return list(dict.fromkeys(self._problems.copy().values()))

    def write(self, entries: Iterable[Entry], now: float, commit: bool = False) -> None:
        fresh = {entry.key: entry for entry in entries}
        if abs(now - self._started) < REDATED_WITHIN_S:
            self._early |= fresh
        else:
            self._early, self._early_clips = {}, []
        self._held |= fresh
        for key in list(self._held)[:-MOST_HELD]:
            del self._held[key]
        with self._reporting("journal"):
            self._append_held()
        if commit or abs(now - self._committed) >= (
            RETRY_S if "database" in self._problems else COMMIT_EVERY_S
        ):
            self._committed = now
            with self._reporting("database"):
                self._commit(now)

    def keep(self, footage: Footage) -> None:
        if (
            not footage.links
            or not self._resumed
            or not self._allowance.affords(footage.merits, footage.start)
        ):
            return
        clip = Clip(footage.room, footage.start, footage.merits[0])
        links = {
            place: (frames.renamed(self._alias) for frames in batches)
            for place, batches in footage.links.items()
        }
        with self._reporting("clips"):
            if shutil.disk_usage(self._archive.folder).free < LEFT_FREE_BYTES:
                raise CsiSenseError("the disk is nearly full, so no clips are kept")
            write_clip(self._archive.clips, clip, links)
            self._early_clips.append(clip)
            self._allowance.spend(footage.merits, clip.start, clip.size())
            self._clip_bytes += clip.size()
            self._make_room(clip.start)

    def mark(self, room: str, mark: Mark) -> int:
        """It takes the place of marks that say otherwise. Returns how many those were."""
        kinds = [kind for kind in MARKS if kind != mark.verdict]
        gone = [Gone(each.key) for each in self._archive.episodes(mark.start, mark.end, room, kinds)]
        entries: list[Entry] = [*gone]
        if mark.verdict:
            entries.append(Episode(mark.start, room, Kind(mark.verdict), mark.end, "marked"))
        with explained(f"cannot write {self._archive.folder}"):
            self._append(entries)
        if self._early:
            self._early |= {entry.key: entry for entry in entries}
        return len(gone)

    def redate(self, step_s: int, now: float) -> None:
        """The clock has stepped. If it was only now set, what this run has written moves along with it."""
        if abs(now - step_s - self._started) >= REDATED_WITHIN_S:
            return
        early, self._early = self._early, {}
        stored = [entry for entry in early.values() if not isinstance(entry, Gone)]
        self._started += step_s
        self.write([Gone(entry.key) for entry in stored], now)
        self.write([_moved(entry, step_s, self._started) for entry in stored], now)
        clips, self._early_clips = self._early_clips, []
        for clip in clips:
            with suppress(CsiSenseError, OSError):
                links = {
                    place: [frames.shifted(step_s) for frames in batches]
                    for place, batches in read_clip(clip).items()
                }
                self._early_clips.append(moved := Clip(clip.room, clip.start + step_s, clip.merit))
                write_clip(self._archive.clips, moved, links)
                clip.remove()

    def erase(self, now: float) -> None:
        erase(self._archive.folder.parent)
        self._held, self._early, self._early_clips, self._problems = {}, {}, [], {}
        self._clip_bytes = 0
        self.write([], now, commit=True)

    def _append_held(self) -> None:
        if self._held:
            self._append(self._held.values())
            self._held.clear()

    def _append(self, entries: Iterable[Entry]) -> None:
        make_folder(self._archive.folder)
        if not self._archive.journal.append(entries):
            raise CsiSenseError("the database has taken nothing for too long")

    def _commit(self, now: float) -> None:
        try:
            self._fill_database(now)
        except DamagedError as error:
            self._set_aside(error)
            self._fill_database(now)
        self._make_room(now)

    def _fill_database(self, now: float) -> None:
        archive = self._archive
        make_folder(archive.folder)
        with Database.opened(archive.path, writable=True) as database:
            if not self._resumed:
                database.check()
            database.save(archive.journal.read().values())
            archive.journal.clear()
            if not self._resumed:
                self._resume(database)
            if abs(now - self._trimmed) >= TRIM_EVERY_S:
                trim_database(archive, database, self._retention, now)
                self._clip_bytes, self._trimmed = archive.clips.size(), now

    def _resume(self, database: Database) -> None:
        """Takes up from the last run."""
        for room, at_start in self._rooms.items():
            entries = list(_since_last_run(database, room, at_start, self._started))
            self._early |= {entry.key: entry for entry in entries}
            self._append(entries)
        last_day = self._archive.clips.between(self._started - DAY_S, self._started)
        for clip in sorted(last_day, key=lambda clip: clip.start):
            self._allowance.spend([clip.merit], clip.start, clip.size())
        self._resumed = True

    def _make_room(self, now: float) -> None:
        if self._clip_bytes > room_for_clips(self._archive, self._retention):
            self._clip_bytes = trim_clips(self._archive, self._retention, now)

    def _set_aside(self, error: DamagedError) -> None:
        path = self._archive.path
        aside = path.with_name(time.strftime("damaged-%Y%m%d-%H%M%S.sqlite"))
        with suppress(FileNotFoundError):
            Path(f"{path}-journal").rename(f"{aside}-journal")
        path.rename(aside)
        self._problems["damage"] = f"history was {error} and begins anew; the old file is {aside}"
        log.warning("The %s", self._problems["damage"])

    @contextmanager
    def _reporting(self, part: str) -> Iterator[None]:
        try:
            with explained(f"cannot save history in {self._archive.folder}"):
                yield
        except CsiSenseError as error:
            if str(error) not in self.problems:
                log.warning("Sensing goes on, but %s", error)
            self._problems[part] = str(error)
        else:
            self._problems.pop(part, None)


def _since_last_run(database: Database, room: str, at_start: RoomAtStart, now: float) -> Iterator[Episode]:
    # After a power cut a Pi's clock resumes from when it was last saved, which is before the daemon stopped.
    before = database.latest(room, Kind.SETTINGS, now + DAY_S)
    if change := settings_change(room, now, before.settings if before else {}, at_start.settings, "config"):
        yield change
    if last := database.last_minute(room, now + DAY_S):
        stopped = last.end
        yield Episode(stopped, room, Kind.SIGNAL, max(now, stopped), NOT_RUNNING)
        if at_start.profile.exists() and stopped < (changed := at_start.profile.stat().st_mtime) < now:
            yield Episode(changed, room, Kind.CALIBRATION, changed, CHANGED_ON_DISK)


def _moved(entry: Episode | Minute, step_s: int, started: float) -> Entry:
    if isinstance(entry, Minute):
        return replace(entry, start=entry.start + round(step_s / MINUTE_S) * MINUTE_S)
    if entry.reason == NOT_RUNNING:  # It began by the clock of the run before.
        return replace(entry, end=max(started, entry.start))
    return replace(entry, start=entry.start + step_s, end=entry.end + step_s)
