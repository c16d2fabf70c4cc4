"""Inputs, clocks and scales."""

import re
import subprocess
import tempfile
import time
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import count, repeat
from mmap import PAGESIZE
from pathlib import Path
from typing import NamedTuple

import numpy as np
import psutil

from csi_sense.capture.frames import Frames, first_seconds
from csi_sense.capture.writer import write_capture
from csi_sense.simulation import simulate

SCRIPT = [("empty", 10.0), ("walking", 10.0), ("standing", 10.0)]
LAP_S = sum(seconds for _, seconds in SCRIPT)
MB = 1e6
RESIDENT_FILE_PAGE = np.uint64(1 << 63 | 1 << 61)
"""In Linux's pagemap. Shared memory counts as a file."""


class Row(NamedTuple):
    work: str
    measured: str
    target: str = ""
    met: bool | None = None


class Cost(NamedTuple):
    wall_s: float
    cpu_s: float
    peak_mb: float


@cache
def _lap(rate_hz: float) -> list[Frames]:
    return list(simulate(SCRIPT, rate_hz=rate_hz))


def stream(rate_hz: float, seconds: float) -> Iterator[Frames]:
    """80 MHz frames of a simulated person who keeps coming, walking, standing and going."""
    laps = (each.shifted(n * LAP_S) for n in count() for each in _lap(rate_hz))
    return first_seconds(laps, seconds)


def capture(path: Path, rate_hz: float, seconds: float) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    write_capture(path, stream(rate_hz, seconds))
    return path


def family(pid: int) -> list[psutil.Process]:
    return [parent := psutil.Process(pid), *parent.children(recursive=True)]


def cpu_s(pid: int) -> float:
    """Of a running process and its children. The number is Linux's id of a process's CPU clock."""
    return sum(time.clock_gettime(~each.pid << 3 | 2) for each in family(pid))


def memory_mb(pid: int) -> float:
    """The PSS of a process and its children, as if no other program shared their libraries."""
    private, file_pages = 0, set[tuple[str, int]]()
    for process in family(pid):
        # A forked child shares pages with its parent, and each counts its share.
        rollup = Path(f"/proc/{process.pid}/smaps_rollup").read_text()
        private += 1024 * sum(map(int, re.findall(r"Pss_Anon: *(\d+)", rollup)))
        file_pages.update(_file_pages(process.pid))
    return (private + len(file_pages) * PAGESIZE) / MB


def _file_pages(pid: int) -> Iterator[tuple[str, int]]:
    """By inode and place, since two processes may use different parts of one library."""
    with Path(f"/proc/{pid}/pagemap").open("rb", buffering=0) as pagemap:
        for line in Path(f"/proc/{pid}/maps").read_text().splitlines():
            span, _, offset, _, inode, *_ = line.split()
            if inode == "0":
                continue
            first, end, place = (int(each, 16) // PAGESIZE for each in (*span.split("-"), offset))
            pagemap.seek(8 * first)
            entries = np.frombuffer(pagemap.read(8 * (end - first)), np.uint64)
            resident = np.flatnonzero(entries & RESIDENT_FILE_PAGE == RESIDENT_FILE_PAGE)
            yield from zip(repeat(inode), (place + resident).tolist())


def cost(command: Sequence[object]) -> Cost:
    """A whole command, start-up included. Through GNU time: our own child would inherit our peak memory."""
    with tempfile.NamedTemporaryFile("r") as report:
        timed = ["/usr/bin/time", "-f", "%e %U %S %M", "-o", report.name, *map(str, command)]
        done = subprocess.run(timed, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True)
        assert not done.returncode, done.stderr
        wall_s, user_s, system_s, peak_kb = map(float, report.read().split())
    return Cost(wall_s, user_s + system_s, peak_kb * 1024 / MB)
