"""The SQLite file: its schema, and every statement."""

import sqlite3
from collections.abc import Collection, Iterable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any, Self

import msgspec
from msgspec.structs import astuple

from csi_sense.errors import CsiSenseError
from csi_sense.history.entries import HOUR_S, MINUTE_S, TRACE, WEEK_S, Entry, Minute
from csi_sense.ipc.history import Episode, Kind

FOLDER_NAME = "history"
FILE_NAME = "history.sqlite"
VERSION = 1
PATIENCE_S = 2.0
"""For a lock that another program holds."""
LONG = f"end - start > {HOUR_S}"
# In order of time, so that a commit touches only the last pages, and a day is one range.
SCHEMA = f"""
PRAGMA auto_vacuum = FULL;
BEGIN;
CREATE TABLE episodes (
    start REAL, room TEXT, kind TEXT, end REAL NOT NULL, reason TEXT NOT NULL, label TEXT NOT NULL,
    strength REAL, threshold REAL, links TEXT, reasons_s TEXT, settings TEXT, earlier TEXT,
    PRIMARY KEY (start, room, kind)
) WITHOUT ROWID;
CREATE INDEX long_episodes ON episodes (end) WHERE {LONG};
CREATE TABLE trace (
    start INTEGER, room TEXT, covered_s INTEGER NOT NULL, movement REAL, packet_rate INTEGER NOT NULL,
    PRIMARY KEY (start, room)
) WITHOUT ROWID;
PRAGMA user_version = {VERSION};
COMMIT;
"""
PLAIN_COLUMNS = 8
"""Of `episodes`. The others hold JSON."""
KINDS = {kind.value: kind for kind in Kind}

_numbers = msgspec.json.Decoder(dict[str, float])


class DamagedError(CsiSenseError):
    """The file is not what was written."""


@contextmanager
def plain_errors() -> Iterator[None]:
    try:
        yield
    except sqlite3.Error as error:
        # The plain error, on statements that are known to be right, is a missing table or column.
        damage = sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_ERROR
        if getattr(error, "sqlite_errorcode", sqlite3.SQLITE_CORRUPT) & 0xFF in damage:
            raise DamagedError(f"damaged ({error})") from error
        raise CsiSenseError(str(error)) from error


class Database:
    def __init__(self, connection: sqlite3.Connection) -> None:
        self._sql = connection

    @classmethod
    @contextmanager
    def opened(cls, path: Path, writable: bool = False) -> Iterator[Self]:
        """Only for as long as the work takes, so that the file can be moved or erased at any other time."""
        # A reader may have to roll back a commit that a kill cut short.
        uri = f"{path.absolute().as_uri()}?mode={'rwc' if writable else 'rw'}"
        with plain_errors(), closing(sqlite3.connect(uri, timeout=PATIENCE_S, uri=True)) as connection:
            connection.executescript(
                "PRAGMA cache_size = -512; PRAGMA synchronous = NORMAL; PRAGMA secure_delete = FAST"
            )
            (version,) = connection.execute("PRAGMA user_version").fetchone()
            if version > VERSION:
                raise CsiSenseError("written by a newer release of csi-sense, and left untouched")
            if not version and writable:
                connection.executescript(SCHEMA)
            yield cls(connection)

    def check(self) -> None:
        (verdict,) = self._sql.execute("PRAGMA quick_check(1)").fetchone()
        if verdict != "ok":
            raise DamagedError(f"damaged ({verdict.splitlines()[-1]})")
        self.episodes(0, 0)
        self.trace(0, 0, "")

    def copy_to(self, path: Path) -> None:
        with closing(sqlite3.connect(path)) as copy:
            self._sql.backup(copy)

    def save(self, entries: Iterable[Entry]) -> None:
        with self._sql as sql:
            for entry in entries:
                if isinstance(entry, Episode):
                    sql.execute("REPLACE INTO episodes VALUES (?,?,?,?,?,?,?,?,?,?,?,?)", _row(entry))
                elif isinstance(entry, Minute):
                    sql.execute("REPLACE INTO trace VALUES (?,?,?,?,?)", astuple(entry))
                elif entry.key[2] == TRACE:
                    sql.execute("DELETE FROM trace WHERE (start, room) = (?,?)", entry.key[:2])
                else:
                    sql.execute("DELETE FROM episodes WHERE (start, room, kind) = (?,?,?)", entry.key)

    def forget_before(self, time: float) -> None:
        with self._sql as sql:
            sql.execute("DELETE FROM episodes WHERE start < :time AND end < :time", {"time": time})
            sql.execute("DELETE FROM trace WHERE start < ?", [time - MINUTE_S])

    def episodes(
        self, start: float, end: float, room: str | None = None, kinds: Collection[Kind] = tuple(Kind)
    ) -> list[Episode]:
        """Those that overlap that time."""
        names = ", ".join(f"'{kind}'" for kind in kinds)
        wanted = f"end >= :start AND (:room IS NULL OR room = :room) AND kind IN ({names})"
        rows = self._sql.execute(
            f"""SELECT * FROM episodes INDEXED BY long_episodes
            WHERE {LONG} AND start < :start - {HOUR_S} AND {wanted}
            UNION ALL SELECT * FROM episodes WHERE start BETWEEN :start - {HOUR_S} AND :end AND {wanted}""",
            {"start": start, "end": end, "room": room},
        )
        return list(map(_episode, rows))

    def latest(self, room: str, kind: Kind, before: float) -> Episode | None:
        query = "SELECT * FROM episodes WHERE start < ? AND room = ? AND kind = ? ORDER BY start DESC LIMIT 1"
        row = self._sql.execute(query, [before, room, kind.value]).fetchone()
        return _episode(row) if row else None

    def trace(self, start: float, end: float, room: str) -> list[Minute]:
        query = "SELECT * FROM trace WHERE start BETWEEN ? AND ? AND room = ?"
        return [Minute(*row) for row in self._sql.execute(query, [start - MINUTE_S, end, room])]

    def last_minute(self, room: str, before: float) -> Minute | None:
        query = "SELECT * FROM trace WHERE start < ? AND room = ? ORDER BY start DESC LIMIT 1"
        row = self._sql.execute(query, [before, room]).fetchone()
        return Minute(*row) if row else None

    def minutes_back(self, time: float, count: int) -> float | None:
        """The start of the minute that lies so many recorded minutes before that time."""
        query = "SELECT DISTINCT start FROM trace WHERE start <= ? ORDER BY start DESC LIMIT 1 OFFSET ?"
        row = self._sql.execute(query, [time, count]).fetchone()
        return row[0] if row else None

    def rooms(self) -> list[str]:
        return [room for (room,) in self._sql.execute("SELECT DISTINCT room FROM episodes")]

    def weeks(self) -> list[float]:
        query, weeks = "SELECT min(start) FROM episodes WHERE start >= ?", [-WEEK_S]
        while (start := self._sql.execute(query, [weeks[-1] + WEEK_S]).fetchone()[0]) is not None:
            weeks.append(start)
        return weeks[1:]

    def first_minute(self) -> float | None:
        start: float | None = self._sql.execute("SELECT min(start) FROM trace").fetchone()[0]
        return start


def _row(episode: Episode) -> list[object]:
    values = astuple(episode)
    texts = (msgspec.json.encode(each).decode() if each else None for each in values[PLAIN_COLUMNS:])
    return [*values[:PLAIN_COLUMNS], *texts]


def _episode(row: tuple[Any, ...]) -> Episode:
    start, room, kind, *plain = row[:PLAIN_COLUMNS]
    try:
        numbers = [_numbers.decode(text) if text else {} for text in row[PLAIN_COLUMNS:]]
        return Episode(start, room, KINDS[kind], *plain, *numbers)
    except (ValueError, LookupError, TypeError) as error:
        raise DamagedError(f"damaged (at the episode of {start})") from error
