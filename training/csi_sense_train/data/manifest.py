"""A manifest: a CSV of file and label, with optional start and end. Any other column is a factor."""

import unicodedata
from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path

from csi_sense.errors import CsiSenseError, explained
from csi_sense.names import parse_label
from csi_sense_train.data.entries import Entry
from csi_sense_train.data.spellings import check_factor, check_labels
from csi_sense_train.data.tables import Row, read_table

REQUIRED = ("file", "label")
NO_FACTORS = (*REQUIRED, "start", "end", "note", "notes", "comment", "comments", "remarks")
MISSING_NAMED = 3

Listed = Sequence[tuple[int, Entry]]
"""Each with its line."""


def read_manifest(path: Path) -> list[Entry]:
    """In order of file and time, so that sorting the table changes no result."""
    with explained(f"{path}"):
        listed = [(row.line, _entry(row, path.parent)) for row in read_table(path, REQUIRED)]
        _check_files(listed)
        check_labels([(line, entry.label) for line, entry in listed])
        for factor in sorted({factor for _, entry in listed for factor in entry.factors}):
            values = [(line, entry.factors[factor]) for line, entry in listed if factor in entry.factors]
            check_factor(factor, values)
        listed.sort(key=lambda pair: (pair[1].recording, pair[1].start_s))
        _check_overlaps(listed)
    return [entry for _, entry in listed]


def _entry(row: Row, folder: Path) -> Entry:
    with explained(f"line {row.line}"):
        if blank := [column for column in REQUIRED if not row.cells[column]]:
            raise CsiSenseError(f"it has no {blank[0]}")
        factors = {
            name: unicodedata.normalize("NFC", cell.lower())
            for name, cell in row.cells.items()
            if cell and name not in NO_FACTORS
        }
        file = folder / row.cells["file"].replace("\\", "/")
        return Entry((file,), parse_label(row.cells["label"]), factors, *row.span())


def _check_files(listed: Listed) -> None:
    missing = [f"{entry.recording} (line {line})" for line, entry in listed if not entry.recording.is_file()]
    if missing:
        more = f", and {len(missing) - MISSING_NAMED} more" if len(missing) > MISSING_NAMED else ""
        raise CsiSenseError(f"no such file: {', '.join(missing[:MISSING_NAMED])}{more}")


def _check_overlaps(in_order: Listed) -> None:
    for (line, entry), (next_line, later) in pairwise(in_order):
        if entry.recording == later.recording and (entry.end_s is None or later.start_s < entry.end_s):
            raise CsiSenseError(f"lines {line} and {next_line} cover the same time of {entry.recording}")
