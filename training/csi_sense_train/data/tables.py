"""A CSV file with a header row, as a spreadsheet saves it."""

import csv
import io
import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from pathlib import Path

from csi_sense.errors import CsiSenseError
from csi_sense.names import parse_number

LARGEST_TABLE_BYTES = 2**26
LONGEST_RECORDING_S = 1e7
DELIMITERS = ",;\t|"
MOST_TITLE_ROWS = 20


@dataclass(frozen=True)
class Row:
    line: int
    cells: dict[str, str]
    """By the column's name, in lower case."""

    def seconds(self, column: str) -> float:
        cell = self.cells[column]
        if re.fullmatch(r"[1-9]\d{0,2},\d{3}", cell):
            raise CsiSenseError(f"the comma in {cell!r} may mark thousands or decimals; write it without")
        return parse_number(cell.replace(",", "."), 0, LONGEST_RECORDING_S)

    def span(self) -> tuple[float, float | None]:
        """From `start` and `end`. One that is left out is the recording's own."""
        start = self.seconds("start") if self.cells.get("start") else 0
        end = self.seconds("end") if self.cells.get("end") else None
        if end is not None and end <= start:
            raise CsiSenseError("it must end after it starts")
        return start, end


def read_table(path: Path, required: Collection[str]) -> list[Row]:
    """The filled rows under the first one that names the required columns."""
    if path.stat().st_size > LARGEST_TABLE_BYTES:
        raise CsiSenseError(f"a table may have {LARGEST_TABLE_BYTES >> 20} MB at most")
    try:
        text = path.read_text("utf-8-sig")
    except UnicodeDecodeError as error:
        raise CsiSenseError("save it as CSV in UTF-8") from error
    for delimiter in DELIMITERS:
        lines = _filled_lines(text, delimiter)
        for _, (_, cells) in zip(range(MOST_TITLE_ROWS), lines, strict=False):
            header = [cell.lower() for cell in cells]
            if set(required) <= set(header):
                return _rows(header, lines)
    raise CsiSenseError(f"it needs a header with the columns {','.join(required)}")


def _filled_lines(text: str, delimiter: str) -> Iterator[tuple[int, list[str]]]:
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
    try:
        for row in reader:
            if any(cells := [" ".join(cell.split()) for cell in row]):
                yield reader.line_num, cells
    except csv.Error as error:
        raise CsiSenseError(f"line {reader.line_num}: {error}") from error


def _rows(header: list[str], lines: Iterator[tuple[int, list[str]]]) -> list[Row]:
    names = list(filter(None, header))
    if len(set(names)) < len(names):
        raise CsiSenseError(f"it has two columns named {max(names, key=names.count)}")
    rows = []
    for line, cells in lines:
        if any(cells[len(header) :]):
            raise CsiSenseError(f"line {line}: more cells than columns; write decimals with a point")
        named = {name: cell for name, cell in zip(header, cells, strict=False) if name}
        rows.append(Row(line, dict.fromkeys(names, "") | named))
    if not rows:
        raise CsiSenseError("it has no rows under its header")
    return rows
