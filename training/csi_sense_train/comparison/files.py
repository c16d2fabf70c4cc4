"""Names and CSV files that hold what users typed."""

import csv
import re
from collections.abc import Iterable, Mapping
from pathlib import Path

LONGEST_NAME = 100
FORMULA_STARTS = ("=", "+", "-", "@")


def file_name(*parts: str) -> str:
    """A minus stays, since an orientation of -90 is not one of 90."""
    return re.sub(r"[^\w.-]", "-", "-".join(parts))[-LONGEST_NAME:].lstrip(".-")


def write_csv(path: Path, rows: Iterable[Mapping[str, object]]) -> None:
    rows = list(rows)
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, list(dict.fromkeys(column for row in rows for column in row)))
        writer.writeheader()
        writer.writerows({column: _inert(cell) for column, cell in row.items()} for row in rows)


def _inert(cell: object) -> object:
    """A spreadsheet would run text that starts like a formula."""
    is_formula = isinstance(cell, str) and cell.startswith(FORMULA_STARTS)
    return f"'{cell}" if is_formula and not re.fullmatch(r"-[\d.]+", str(cell)) else cell
