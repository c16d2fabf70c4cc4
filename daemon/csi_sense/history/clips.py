"""Where clips lie: `clips/ROOM/DAY/START-MERIT-LINK.pcap.gz`. Their names are the only index."""

import math
import os
import re
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from enum import StrEnum
from pathlib import Path

from csi_sense.history.entries import DAY_S

BEFORE_S, AFTER_S = 3.0, 4.0
NAME = re.compile(r"(\d+\.\d\d)-(first|weak|walk|near-miss)-(\d)\.pcap\.gz")


class Merit(StrEnum):
    FIRST = "first"
    """In a clear room, so it switched the light."""
    WEAK = "weak"
    WALK = "walk"
    NEAR_MISS = "near-miss"


AGEING = {Merit.FIRST: 1, Merit.WEAK: 1.5, Merit.WALK: 2, Merit.NEAR_MISS: 4}
"""When space runs out the oldest go, and some age faster."""


@dataclass(slots=True)
class Clip:
    room: str
    start: float
    """Of the motion or the near miss. The capture begins earlier."""
    merit: Merit
    files: dict[int, str] = field(default_factory=dict)
    """By the link's place in the room's list."""

    @property
    def span(self) -> tuple[float, float]:
        return self.start - BEFORE_S, self.start + AFTER_S

    def size(self) -> int:
        return sum(512 * Path(file).stat().st_blocks for file in self.files.values())

    def remove(self) -> None:
        for file in map(Path, self.files.values()):
            file.unlink(missing_ok=True)
            with suppress(OSError):  # Only the day's last clip takes its folder along.
                file.parent.rmdir()


def _day(moment: float) -> str:
    return time.strftime("%Y-%m-%d", time.gmtime(min(max(moment, 0), 2**37)))


def _names(folder: Path) -> list[str]:
    try:
        return sorted(os.listdir(folder))  # noqa: PTH208 (thousands of Paths are slow to make)
    except (FileNotFoundError, NotADirectoryError):
        return []


class Clips:
    def __init__(self, history: Path) -> None:
        self._folder = history / "clips"

    def path(self, clip: Clip, place: int) -> Path:
        name = f"{clip.start:.2f}-{clip.merit}-{place + 1}.pcap.gz"
        return self._folder / clip.room / _day(clip.start) / name

    def between(self, start: float = 0, end: float = math.inf, room: str | None = None) -> Iterator[Clip]:
        """Those that hold any of that time."""
        first, last = start - AFTER_S, end + BEFORE_S
        for name in _names(self._folder) if room is None else [room]:
            for day in _names(self._folder / name):
                if _day(first) <= day <= _day(last):
                    yield from (clip for clip in self._of_day(name, day) if first <= clip.start <= last)

    def size(self) -> int:
        return sum(clip.size() for clip in self.between())

    def shrink_to(self, size: int, now: float, is_marked: Callable[[Clip], bool]) -> int:
        """Marked clips go last. Returns the size that is left."""

        def worth(clip: Clip) -> tuple[bool, float]:
            return is_marked(clip), -abs(now - clip.start) / DAY_S * AGEING[clip.merit]

        clips = sorted(self.between(), key=worth)
        left = sum(clip.size() for clip in clips)
        for clip in clips:
            if left <= size:
                break
            left -= clip.size()
            clip.remove()
        return left

    def _of_day(self, room: str, day: str) -> Iterator[Clip]:
        folder = self._folder / room / day
        clips: dict[str, Clip] = {}
        for name in _names(folder):
            if parts := NAME.fullmatch(name):
                clip = clips.setdefault(parts[1], Clip(room, float(parts[1]), Merit(parts[2])))
                clip.files[int(parts[3]) - 1] = f"{folder}/{name}"
        return iter(clips.values())
