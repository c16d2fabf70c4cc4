"""Keeps history within its age and its size."""

import math

from csi_sense.config.keys import Retention
from csi_sense.history.archive import Archive
from csi_sense.history.database import Database
from csi_sense.history.entries import DAY_S, MINUTE_S
from csi_sense.history.journal import LARGEST_BYTES
from csi_sense.history.review import Stretches
from csi_sense.ipc.history import MARKS

TRUSTED_AFTER_MINUTES = 60
"""A clock that leaps ahead must keep running for this long before it ages anything."""
DATABASE_SHARE = 0.5
HEADROOM_BYTES = 2 * LARGEST_BYTES
"""For the journal, SQLite's own, and the clip that is being written."""
SHRINK_TO = 0.9
"""Of the room for clips, so that they are not all weighed again for each new one."""


def trim_database(archive: Archive, database: Database, retention: Retention, now: float) -> None:
    """And the clips that are too old."""
    if (trusted := database.minutes_back(now, TRUSTED_AFTER_MINUTES)) is not None:
        oldest = trusted + TRUSTED_AFTER_MINUTES * MINUTE_S - retention.keep_days * DAY_S
        database.forget_before(oldest)
        for clip in list(archive.clips.between(0, oldest)):
            if clip.start < oldest:
                clip.remove()
    largest = DATABASE_SHARE * retention.budget_mb * 1e6
    while archive.path.stat().st_size > largest and (first := database.first_minute()) is not None:
        database.forget_before(first + DAY_S / 4)


def room_for_clips(archive: Archive, retention: Retention) -> int:
    databases = sum(path.stat().st_size for path in archive.folder.glob("*.sqlite"))  # Damaged ones too.
    return int(retention.budget_mb * 1e6) - databases - HEADROOM_BYTES


def trim_clips(archive: Archive, retention: Retention, now: float) -> int:
    """Returns their size."""
    oldest = min((clip.start for clip in archive.clips.between()), default=now)
    marks = Stretches(archive.episodes(oldest, math.inf, kinds=MARKS))
    size = int(SHRINK_TO * room_for_clips(archive, retention))
    return archive.clips.shrink_to(size, now, lambda clip: marks.overlap(clip.room, *clip.span))
