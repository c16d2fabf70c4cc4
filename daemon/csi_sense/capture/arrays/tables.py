"""CSV files of numbers with a row a frame, as programs and spreadsheets save them."""

from __future__ import annotations

import codecs
import csv
import io
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain, islice, pairwise
from operator import itemgetter
from typing import Any, BinaryIO, TextIO

import numpy as np
from numpy.typing import NDArray

from csi_sense.capture.arrays.description import parse_numbers
from csi_sense.errors import CsiSenseError, explained

LONGEST_ROW_CHARACTERS = 2**20
PIECE_CELLS = 2**16
SHORTEST_NUMBERED_HEADER = 8

Row = tuple[int, list[str]]
"""The line's number, and its cells."""


class Table:
    def __init__(self, file: BinaryIO, columns: str | None, time: str | None) -> None:
        is_utf_16 = file.read(2) in (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
        file.seek(0)
        lines = _lines(io.TextIOWrapper(file, "utf-16" if is_utf_16 else "utf-8-sig", errors="replace"))
        opening = list(islice(lines, 2))
        if not opening:
            raise CsiSenseError("it is empty")
        self._delimiter = next((each for each in ";\t," if each in opening[-1][1]), " ")
        rows = [self._split(each) for each in opening]
        header = rows.pop(0)[1] if self._is_header(rows[0][1], rows[-1][1]) else []
        if not rows:
            raise CsiSenseError("it has no row of numbers")
        self._rows, self._width = chain(rows, map(self._split, lines)), len(rows[0][1])
        self._time = self._time_column(time, header) if time else None
        self._columns = self._csi_columns(columns, header)
        self.is_complex = np.iscomplexobj(self._numbers(rows[:1], self._columns))
        self.shape = (None, len(self._columns))

    def pieces(self) -> Iterator[tuple[NDArray[Any], NDArray[Any] | None]]:
        """Some rows of CSI, and of time."""
        while rows := list(islice(self._rows, PIECE_CELLS // self._width + 1)):
            csi = self._numbers(rows, self._columns)
            if np.iscomplexobj(csi) and not self.is_complex:
                raise CsiSenseError(f"from line {rows[0][0]} on, complex numbers follow real ones")
            yield csi, None if self._time is None else self._numbers(rows, [self._time])[:, 0]

    def _split(self, line: tuple[int, str]) -> Row:
        number, text = line
        if self._delimiter == " ":
            return number, text.split()
        try:
            cells = next(
                csv.reader(
                    [text.rstrip(self._delimiter + " ")], delimiter=self._delimiter, skipinitialspace=True
                )
            )
        except csv.Error as error:
            raise CsiSenseError(f"line {number}: {error}") from error
        return number, cells

    def _number(self, cell: str) -> complex | None:
        """Also with a decimal comma, MATLAB's i, or NumPy's brackets."""
        with suppress(ValueError):
            return float(cell.replace(",", "."))
        with suppress(ValueError):
            return complex(cell.replace(" ", "").replace("i", "j").replace("+-", "-"))
        return None

    def _is_header(self, first: list[str], second: list[str]) -> bool:
        """It has words where the next row has numbers, or it numbers the columns."""
        numbers = [number for number in map(self._number, first) if number is not None]
        counts_up = all(after == before + 1 for before, after in pairwise(numbers))
        if not numbers or (counts_up and len(numbers) >= SHORTEST_NUMBERED_HEADER):
            return True
        words_above_numbers = (
            self._number(above) is None and self._number(below) is not None
            for above, below in zip(first, second, strict=False)
        )
        rises = all(after.real > before.real for before, after in pairwise(numbers))
        return rises and any(words_above_numbers)

    def _time_column(self, text: str, header: list[str]) -> int:
        names = [name.strip().casefold() for name in header]
        if (name := text.strip().casefold()) in names and not name.isdecimal():
            return names.index(name)
        if name.isdecimal() and 1 <= int(name[:9]) <= self._width:
            return int(name) - 1
        raise CsiSenseError(
            f"--time: there is no column {text[:40]!r}; give its heading, or its number from 1"
        )

    def _csi_columns(self, text: str | None, header: list[str]) -> list[int]:
        if text is None:
            # pandas puts its index first, under no heading.
            first = 1 if header and not header[0].strip() else 0
            columns = [column for column in range(first, self._width) if column != self._time]
        else:
            with explained("--columns"):
                columns = [number - 1 for number in parse_numbers(text)]
        if not columns or min(columns) < 0 or max(columns) >= self._width:
            raise CsiSenseError(f"--columns: it has columns 1..{self._width}, and CSI must be in some")
        return columns

    def _numbers(self, rows: list[Row], columns: list[int]) -> NDArray[Any]:
        for line, cells in rows:
            if len(cells) != self._width:
                raise CsiSenseError(f"line {line} has {len(cells)} columns, and the first has {self._width}")
        pick = itemgetter(*columns)
        with suppress(ValueError):
            return np.array([pick(cells) for _, cells in rows], np.float64).reshape(len(rows), -1)
        return np.array([[self._checked(row, column) for column in columns] for row in rows])

    def _checked(self, row: Row, column: int) -> complex:
        line, cells = row
        if (number := self._number(cells[column])) is None:
            place = f"line {line}, column {column + 1}"
            raise CsiSenseError(
                f"{place}: {cells[column][:40]!r} is not a number; --columns picks those of CSI"
            )
        return number


def _lines(file: TextIO) -> Iterator[tuple[int, str]]:
    """Those that hold anything, with their numbers."""
    for number, line in enumerate(iter(lambda: file.readline(LONGEST_ROW_CHARACTERS + 1), ""), 1):
        if len(line) > LONGEST_ROW_CHARACTERS:
            raise CsiSenseError(f"line {number} is longer than {LONGEST_ROW_CHARACTERS:,} characters")
        if line.strip(',;" \t\n') and not line.startswith(("# ", "sep=")):
            yield number, line.rstrip("\n")
