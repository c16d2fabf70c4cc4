"""Episodes as lines of text, and as CSV."""

import csv
from collections.abc import Iterable
from datetime import datetime
from typing import TextIO

from csi_sense.history.review import Reviewed, explained
from csi_sense.history.times import clock_time, duration

COLUMNS = ("room", "kind", "start", "end", "seconds", "reason", "label", "strength", "threshold", "links")
FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def as_line(episode: Reviewed, room_width: int) -> str:
    length = duration(episode.end - episode.start) if episode.end > episode.start else ""
    notes = {"still going": episode.ongoing, f"marked: {episode.mark}": episode.mark, "clip": episode.clips}
    remarks = "".join(f" [{note}]" for note, applies in notes.items() if applies)
    where = f"{clock_time(episode.start)}  {episode.room:{room_width}}  {episode.kind:11}"
    return f"{where} {length:>8}  {' '.join(explained(episode).split())}{remarks}"


def write_csv(episodes: Iterable[Reviewed], file: TextIO) -> None:
    table = csv.writer(file)
    table.writerow([*COLUMNS, "mark", "clips"])
    for each in episodes:
        times = (_iso(each.start), _iso(each.end), round(each.end - each.start, 2))
        links = "; ".join(f"{name} {movement:g}" for name, movement in each.links.items())
        cells = (each.room, each.kind, *times, each.reason, each.label, each.strength, each.threshold, links)
        table.writerow(map(_as_text, (*cells, each.mark, "; ".join(each.clips))))


def _iso(moment: float) -> str:
    return datetime.fromtimestamp(moment).astimezone().isoformat(timespec="milliseconds")


def _as_text(cell: object) -> object:
    """A spreadsheet would run a cell that starts like a formula."""
    return f"'{cell}" if isinstance(cell, str) and cell.startswith(FORMULA_STARTS) else cell
