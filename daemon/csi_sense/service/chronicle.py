"""The daemon's side of history: it owns the clocks, and a thread, so that no disk holds up sensing."""

from __future__ import annotations

import logging
import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

from csi_sense.config.keys import Config
from csi_sense.config.rooms import RoomConfig
from csi_sense.errors import CsiSenseError
from csi_sense.history.archive import erase
from csi_sense.history.clipper import Clipper, Footage
from csi_sense.history.diary import Diary
from csi_sense.history.entries import DAY_S, STALLED, settings_change
from csi_sense.history.keeper import Keeper, RoomAtStart
from csi_sense.history.times import clock_time, duration
from csi_sense.ipc.history import JUST_NOW_S, AskRecent, Episode, HistoryRequest, Kind, Mark, Recent, Verdict
from csi_sense.pipeline import Decision, Pipeline, Sensing

log = logging.getLogger(__name__)

WRITE_EVERY_S = 8.0
"""With a late tick, still within the 10 s that a kill may lose."""
CLOCK_STEP_S = 2.0
SETTLE_S = 1.0
"""After a step, decisions by the old clock may come for this long."""
OWN_CLOCK_S = 10.0
"""Packets that are stamped further from our clock, as those of a capture are, bring their own."""
STALL_S = 3.0
ANSWER_S = 2.0
MOST_WAITING = 8
LONGEST_MARK_DAYS = 31

Result = TypeVar("Result")


def _clock_setting() -> float:
    """It changes only when the clock steps."""
    return time.time() - time.clock_gettime(time.CLOCK_BOOTTIME)


class Chronicle:
    def __init__(self, config: Config, alias: Callable[[int], int]) -> None:
        self.keeps = config.history.keep_days > 0
        self.rooms: list[RoomChronicle] = []
        self._config, self._alias = config, alias
        self._keeper: Keeper | None = None
        self._thread = ThreadPoolExecutor(1, "history")
        self._waiting: list[Future[None]] = []
        self._setting, self._settled = _clock_setting(), 0.0
        self._due = 0.0

    def begin(self) -> None:
        """Once every room has joined."""
        if not self.keeps:
            self._later(lambda: erase(self._config.state_dir))
            return
        rooms = {room.name: room.at_start() for room in self.rooms}
        now = time.time()
        self._keeper = Keeper(self._config.state_dir, self._config.history, self._alias, rooms, now)
        self._write()

    @property
    def problems(self) -> list[str]:
        return self._keeper.problems if self._keeper else []

    def tick(self) -> None:
        if time.monotonic() >= self._due and not self._is_behind():
            self._write()

    def keep(self, footage: Footage | None) -> None:
        if footage and (keeper := self._keeper) and not self._is_behind():
            self._later(lambda: keeper.keep(footage))

    def mark(self, room: str, mark: Mark) -> int:
        if not (keeper := self._keeper):
            raise CsiSenseError("no history is kept, so nothing can be marked: see history.keep_days")
        return self._awaited(lambda: keeper.mark(room, mark))

    def erase(self) -> None:
        for room in self.rooms:
            room.start_afresh()
        keeper, now = self._keeper, time.time()
        self._awaited(lambda: keeper.erase(now) if keeper else erase(self._config.state_dir))

    def clock_is_steady(self) -> bool:
        if abs(step_s := _clock_setting() - self._setting) > CLOCK_STEP_S:
            log.info("The clock stepped by %+.0f s", step_s)
            self._write(at=time.time() - step_s)
            for room in self.rooms:
                room.start_afresh()
            if keeper := self._keeper:
                now = time.time()
                self._later(lambda: keeper.redate(round(step_s), now))
            self._setting, self._settled = self._setting + step_s, time.monotonic() + SETTLE_S
        return time.monotonic() >= self._settled

    def close(self) -> None:
        for room in self.rooms:
            self.keep(room.clipper.cut())
        self._write(commit=True)
        self._thread.shutdown()

    def _write(self, at: float | None = None, commit: bool = False) -> None:
        self._due = time.monotonic() + WRITE_EVERY_S
        entries = [entry for room in self.rooms for entry in room.diary.unsaved()]
        if keeper := self._keeper:
            now = at or max(room.now() for room in self.rooms)
            self._later(lambda: keeper.write(entries, now, commit))

    def _later(self, work: Callable[[], None]) -> None:
        self._waiting.append(self._thread.submit(work))
        self._waiting[-1].add_done_callback(_log_failure)

    def _is_behind(self) -> bool:
        self._waiting = [work for work in self._waiting if not work.done()]
        return len(self._waiting) >= MOST_WAITING

    def _awaited(self, work: Callable[[], Result]) -> Result:
        try:
            return self._thread.submit(work).result(ANSWER_S)
        except TimeoutError:
            raise CsiSenseError("the disk is slow, so that is not done yet; look again in a minute") from None


def _log_failure(work: Future[None]) -> None:
    if error := work.exception():
        log.warning("History: %s", error, exc_info=None if isinstance(error, CsiSenseError) else error)


class RoomChronicle:
    def __init__(self, chronicle: Chronicle, config: RoomConfig, pipeline: Pipeline) -> None:
        self.name = config.name
        self._chronicle, self._config, self._pipeline = chronicle, config, pipeline
        self._ahead_s = 0.0
        self.start_afresh()
        chronicle.rooms.append(self)

    def start_afresh(self) -> None:
        self.diary, self.clipper = Diary(self.name, self._pipeline.checkup), Clipper(self.name)
        if self._chronicle.keeps:
            self._pipeline.on_followed = self.clipper.hear
        self._decided = False
        self._ticked: tuple[float, float] | None = None
        """The last tick, by the monotonic clock and by the room's."""

    def at_start(self) -> RoomAtStart:
        return RoomAtStart(self._pipeline.sensing.adjustable, self._config.profile)

    def now(self) -> float:
        return round(time.time() + self._ahead_s, 2)

    def note(self, decision: Decision) -> None:
        if not self._chronicle.clock_is_steady():
            return
        ahead_s = decision.time - time.time()
        self._ahead_s, self._decided = ahead_s if abs(ahead_s) > OWN_CLOCK_S else 0, True
        threshold = self._pipeline.sensing.threshold
        self.diary.note(decision, threshold)
        self._chronicle.keep(self.clipper.note(decision, threshold))

    def tick(self) -> None:
        if not self._chronicle.clock_is_steady():
            return
        if self._ticked and (passed_s := time.monotonic() - self._ticked[0]) > STALL_S:
            start = self._ticked[1]
            self.diary.add(Episode(start, self.name, Kind.SIGNAL, round(start + passed_s, 2), STALLED))
        if (blindness := self._pipeline.blindness) and not self._decided:
            self.diary.note_blind(self.now(), blindness.reason)
        self._decided, self._ticked = False, (time.monotonic(), self.now())

    def note_settings(self, before: Sensing, by: str) -> None:
        after = self._pipeline.sensing
        if change := settings_change(self.name, self._moment(), before.adjustable, after.adjustable, by):
            self.diary.add(change)

    def note_calibration(self, message: str) -> None:
        now = self._moment()
        self.diary.add(Episode(now, self.name, Kind.CALIBRATION, now, message))

    def answer(self, request: HistoryRequest) -> object:
        if isinstance(request, AskRecent):
            return Recent(self.now(), self.diary.ended_lately(), self.diary.ongoing())
        return self._mark(request) if isinstance(request, Mark) else self._mark_latest(request.verdict)

    def _mark_latest(self, verdict: Verdict) -> str:
        start, end = self.now() - JUST_NOW_S, self.now()
        if verdict == "nobody":
            if not (trigger := self.diary.last_trigger):
                raise CsiSenseError("there has been no motion since the daemon started")
            start, end = trigger.start, trigger.end
        self._mark(Mark(verdict, start, end))
        return f"Marked the {duration(end - start)} from {clock_time(start)}."

    def _mark(self, request: Mark) -> int:
        if not 0 <= request.end - request.start <= LONGEST_MARK_DAYS * DAY_S or request.start < 0:
            raise CsiSenseError(f"a mark runs forwards, for {LONGEST_MARK_DAYS} days at most")
        if request.end > self.now() + OWN_CLOCK_S:
            raise CsiSenseError("that time is still to come")
        return self._chronicle.mark(self.name, request)

    def _moment(self) -> float:
        """Unrounded, so that two quick changes are two entries."""
        return time.time() + self._ahead_s
