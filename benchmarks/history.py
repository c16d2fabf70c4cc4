"""History: a simulated year of four busy rooms, a day of writing it, and its cost to the running daemon."""

import json
import os
import random
import re
import shutil
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack
from itertools import groupby
from pathlib import Path
from statistics import median

import psutil

from benchmarks.live import running, send
from benchmarks.measures import MB, Row, cost, cpu_s, stream
from csi_sense.capture.writer import datagrams
from csi_sense.config.keys import Retention
from csi_sense.history.archive import Archive
from csi_sense.history.clipper import Footage
from csi_sense.history.clips import AFTER_S, BEFORE_S, Merit
from csi_sense.history.diary import Diary
from csi_sense.history.entries import DAY_S
from csi_sense.history.keeper import Keeper
from csi_sense.history.review import reviewed
from csi_sense.ipc.history import SENSED, Episode, Kind
from csi_sense.pipeline import Decision, Pipeline, load_model
from csi_sense.pipeline.empty_room import EmptyRoom
from csi_sense.pipeline.reasons import Reason
from csi_sense.pipeline.tuning import PRESENCE
from csi_sense.service.chronicle import WRITE_EVERY_S
from csi_sense.service.empty_room_file import SAVE_EVERY_S, EmptyRoomFile
from csi_sense.simulation import simulate
from support.history import keeper_at, made_up_days
from support.processes import BIN, spawn

ROOMS = ("hall", "kitchen", "living room", "study")
DAYS, DAYS_WITH_CLIPS = 365, 30
EMPTY_ROOM = Path(__file__).parents[1] / "tests/samples/empty-room-v1.json"
WRITEBACK_S = 30
"""How often Linux writes out a changed page."""
PAINTED = (
    "['first-contentful-paint', 'timeline'].map(name => performance.getEntriesByName(name)[0]?.startTime)"
)


class Clipping:
    """Offers the keeper a clip of one 80 MHz link at each start of motion."""

    def __init__(self, keeper: Keeper) -> None:
        self._keeper, self._rng = keeper, random.Random(0)
        self._frames = list(simulate([("empty", BEFORE_S), ("walking", AFTER_S)], start=-BEFORE_S))

    def offer(self, room: str, start: float) -> None:
        merits = [Merit.FIRST] * (self._rng.random() < 0.1) + [self._rng.choice([Merit.WEAK, Merit.WALK])]
        self._keeper.keep(Footage(room, start, merits, {0: [each.shifted(start) for each in self._frames]}))


def _size_mb(folder: Path) -> float:
    return sum(512 * path.stat().st_blocks for path in folder.rglob("*")) / MB


def _live_a_year(state_dir: Path, now: int) -> tuple[int, float]:
    """Returns the number of episodes, and the most that the files ever took."""
    first = now - DAYS * DAY_S
    keeper = keeper_at(state_dir, first, ROOMS, keep_days=DAYS + 1)
    clipping, episodes, largest_mb = Clipping(keeper), 0, 0.0
    for start in range(first, now, DAY_S):
        entries = [entry for room in ROOMS for entry in made_up_days(room, start, start + DAY_S)]
        entries.sort(key=lambda entry: entry.end)
        for _, group in groupby(entries, key=lambda entry: entry.end // (DAY_S / 2)):
            keeper.write(part := list(group), part[-1].end)
        sensed = [entry for entry in entries if isinstance(entry, Episode)]
        episodes += len(sensed)
        if start >= now - DAYS_WITH_CLIPS * DAY_S:
            for motion in (each for each in sensed if each.kind is Kind.MOTION):
                clipping.offer(motion.room, motion.start)
            largest_mb = max(largest_mb, _size_mb(state_dir))
        assert not keeper.problems, keeper.problems
    return episodes, largest_mb


def _paints_s(options: list[str]) -> list[float]:
    """Of the first text, and of a drawn day, in a browser that runs already."""
    from playwright.sync_api import sync_playwright

    with ExitStack() as stack:
        stack.callback((dashboard := spawn("dashboard", "--port", 0, *options)).kill)
        link, loads = dashboard.stdout.readline().strip(), []
        chromium = stack.enter_context(sync_playwright()).chromium
        page = chromium.launch(executable_path=shutil.which("chromium"), args=["--disable-gpu"]).new_page()
        for _ in range(7):
            page.goto("about:blank")
            time.sleep(1)
            page.goto(link)
            time.sleep(2)
            assert page.locator("#spans .motion").count()
            loads.append(page.evaluate(PAINTED))
        return [median(each) / 1000 for each in zip(*loads, strict=True)]


def year(scratch: Path) -> Iterator[Row]:
    now, archive = int(time.time()), Archive(scratch / "state")
    episodes, largest_mb = _live_a_year(scratch / "state", now)
    days, budget_mb = len(archive.weeks()) * 7, Retention().budget_mb
    yield Row(
        f"History, a year of four busy rooms ({episodes:,} episodes), with `keep_days: {DAYS + 1}`",
        f"{largest_mb:.0f} MB at most; {archive.path.stat().st_size / MB:.0f} MB hold {min(days, DAYS)} days",
        f"the budget, {budget_mb:.0f} MB",
        largest_mb <= budget_mb,
    )
    queries = []
    for back in range(1, min(days, DAYS) - 14, 20):
        started = time.perf_counter(), time.process_time()
        assert len(reviewed(archive, now - back * DAY_S, now - (back - 1) * DAY_S, None, SENSED)) > 1000
        queries.append((time.perf_counter() - started[0], time.process_time() - started[1]))
    wall_s, own_s = max(queries)
    measured = f"{wall_s:.3f} s by the clock, {own_s:.3f} s of CPU"
    yield Row("A day's query in it, the slowest", measured, "under 0.2 s", wall_s < 0.2)

    rooms = {room: {"links": [f"pi/02:00:00:00:00:0{number}"]} for number, room in enumerate(ROOMS)}
    settings = {
        "receivers": {"pi": {"listen": "127.0.0.1:5599"}},
        "rooms": rooms,
        "history.keep_days": DAYS + 1,
    }
    with running(scratch, False, settings) as (daemon, _):
        first_s, drawn_s = _paints_s(daemon.options)
        measured = f"{first_s:.2f} s; with the day drawn, {drawn_s:.2f} s"
        yield Row("The page's first paint", measured, "under 0.2 s", first_s < 0.2)
        for words in (
            ["history", "--json"],
            ["history", "--csv", "--since", "1y"],
            ["tune", "--room", "hall"],
        ):
            took = cost([BIN / "csi-sense", *words, *daemon.options])
            yield Row(f"`{' '.join(words)}` on it", f"{took.cpu_s:.1f} s, {took.peak_mb:.0f} MB")


def _decisions(room: str, start: int) -> Iterator[Decision]:
    """One a second, for a made-up day."""
    day = made_up_days(room, start, start + DAY_S)
    for each in (entry for entry in day if isinstance(entry, Episode) and entry.kind is Kind.ACTIVITY):
        switches = each.label == "walking", each.label != "empty"
        for second in range(int(each.start), int(each.end)):
            yield Decision(second, each.label, 1, {}, *switches, 0.5, Reason(each.reason))


def _full_empty_room(folder: Path) -> EmptyRoomFile:
    """The only other file that the daemon keeps writing."""
    folder.mkdir()
    file = EmptyRoomFile(folder)
    shapes = json.loads(EMPTY_ROOM.read_bytes())["shapes"][:1] * PRESENCE.most_empty_shapes
    file.room = EmptyRoom.from_list(shapes)
    return file


def write_days(state_dir: Path) -> None:
    """Three of them, at the daemon's pace. Prints the bytes that the kernel counted for each."""
    first, health = 1_800_000_000, Pipeline(load_model()).checkup()
    keeper, journal = keeper_at(state_dir, first, ROOMS), Archive(state_dir).journal.path
    clipping, diaries = Clipping(keeper), [Diary(room, lambda: health) for room in ROOMS]
    empty_rooms = [_full_empty_room(state_dir / room) for room in ROOMS]
    for start in range(first, first + 3 * DAY_S, DAY_S):
        before = psutil.Process().io_counters().write_bytes
        for decisions in zip(*(_decisions(room, start) for room in ROOMS), strict=True):
            now = decisions[0].time
            for room, diary, decision in zip(ROOMS, diaries, decisions, strict=True):
                diary.note(decision, 1)
                if diary.last_trigger and diary.last_trigger.start == now:
                    clipping.offer(room, now)
            if now % WRITE_EVERY_S == 0:
                keeper.write([entry for diary in diaries for entry in diary.unsaved()], now)
            for file in empty_rooms if now % SAVE_EVERY_S == 0 else []:
                file.room.changes += 1
                file.save(early=True)
            if now % WRITEBACK_S == 0 and journal.exists():
                with journal.open("rb") as file:  # This starts the writeback, and is no sync.
                    os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
        print(psutil.Process().io_counters().write_bytes - before)


def wear(scratch: Path) -> Iterator[Row]:
    script = f"from benchmarks.history import *; write_days(Path({str(scratch / 'state')!r}))"
    traced = ["strace", "-f", "--seccomp-bpf", "-e", "trace=fsync,fdatasync", "-o", scratch / "calls"]
    days_mb = [
        int(line) / MB for line in subprocess.check_output([*traced, sys.executable, "-c", script]).split()
    ]
    assert all(days_mb), "TMPDIR must be on a disk"
    measured = f"{days_mb[-1]:.0f} MB; {days_mb[0]:.0f} MB on the first day"
    yield Row("Written a day, four busy rooms, with clips", measured, "under 50 MB", max(days_mb) < 50)
    every_s = len(days_mb) * DAY_S / len(re.findall(r"sync\(", (scratch / "calls").read_text()))
    yield Row("Syncs", f"one in {every_s:.0f} s on average", "at most one in 10 s", every_s >= 10)


def overhead(scratch: Path) -> Iterator[Row]:
    """A start of motion every 30 s, and on a fresh install each has its clip."""
    payloads = (bytes(row) for frames in stream(100, 999) for row in datagrams(frames))
    none = {"history.keep_days": "none"}
    with running(scratch / "on") as (keeping, _), running(scratch / "off", True, none) as (bare, _):
        ports, pids = [keeping.port, bare.port], [keeping.process.pid, bare.process.pid]
        send(ports, 100, 5, payloads)
        before = [cpu_s(pid) for pid in pids]
        send(ports, 100, 120, payloads)
        on, off = ((cpu_s(pid) - spent) / 120 * 1000 for pid, spent in zip(pids, before, strict=True))
        clips = len(list(Archive(keeping.state_dir).clips.between()))
        measured = f"{on:.1f} ms of CPU a second, with {clips} clips; {off:.1f} without: {on / off - 1:+.0%}"
        yield Row("History on, beside `keep_days: none`, 100/s", measured, "at most +10%", on <= 1.1 * off)

        lost_s = []
        for seconds in (7.5, 8.5, 15.5, 16.5, 17.5):
            keeping.stop()
            started = time.time()
            keeping.start()
            send([keeping.port], 100, seconds, payloads)
            keeping.process.kill()
            killed = time.time()
            keeping.process.wait()
            # The trace counts whole seconds, rounded up.
            saved_until = Archive(keeping.state_dir).trace(0, killed, "test")[-1].end - 1
            # What is missing from before this run was counted for the kill before.
            lost_s.append(killed - max(saved_until, started))
        yield Row(
            "Lost to a kill, the most of five", f"{max(lost_s):.1f} s", "at most 10 s", max(lost_s) <= 10
        )
