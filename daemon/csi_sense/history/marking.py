"""Marks and erasing, as the terminal asks for them."""

import math
from pathlib import Path

from csi_sense.errors import CsiSenseError, explained
from csi_sense.history.archive import Archive, erase
from csi_sense.history.entries import DAY_S
from csi_sense.history.times import clock_time, duration, parse_stretch
from csi_sense.ipc.client import Client
from csi_sense.ipc.history import JUST_NOW_S, Kind, Verdict
from csi_sense.storage import locked

LAST = "last"
LAST_WITHIN_DAYS = 7


def mark(archive: Archive, client: Client, verdict: Verdict | None, when: str) -> str:
    """Says what was done."""
    room, recent = client.status().name, client.recent()
    unsaved = [*recent.ended, *recent.ongoing]
    if when.strip().lower() != LAST:
        start, end = parse_stretch(when, recent.now)
    elif verdict == "missed":
        start, end = recent.now - JUST_NOW_S, recent.now
    else:
        kinds = [Kind.MOTION] if verdict else [Kind.NOBODY, Kind.MISSED]
        found = archive.episodes(recent.now - LAST_WITHIN_DAYS * DAY_S, math.inf, room, kinds, unsaved)
        if not found:
            raise CsiSenseError(f"{room} has had no {'motion' if verdict else 'mark'} for a week")
        start, end = found[-1].start, found[-1].end
    stretch = f"the {duration(end - start)} from {clock_time(start)} in {room}"
    replaced = client.mark(verdict, start, end)
    if verdict is None:
        if not replaced:
            raise CsiSenseError(f"nothing is marked in {stretch}")
        return f"Took back {replaced} mark{'s' * (replaced > 1)}."
    if verdict == "missed":
        return f"Marked: somebody was there in {stretch}."
    starts = sum(each.start >= start for each in archive.episodes(start, end, room, [Kind.MOTION], unsaved))
    return (
        f"Marked: nobody was there in {stretch}, which holds {starts} start{'s' * (starts != 1)} of motion."
    )


def erase_everything(state_dir: Path, client: Client) -> None:
    if client.running():
        client.erase_history()
        return
    with explained(f"{state_dir}"), locked(state_dir, "a daemon is using it; name its --config"):
        erase(state_dir)
