"""Logging that spares the SD card."""

from __future__ import annotations

import logging
from dataclasses import dataclass

BURST = 5
PERIOD_S = 600.0


@dataclass
class _Count:
    since: float
    lines: int = 0


class RateLimit(logging.Filter):
    """Lets each line of code log a few times in ten minutes, and says later how much it left out."""

    def __init__(self) -> None:
        super().__init__()
        self._counts: dict[tuple[str, int], _Count] = {}

    def filter(self, record: logging.LogRecord) -> bool:
        count = self._counts.setdefault((record.pathname, record.lineno), _Count(record.created))
        if abs(record.created - count.since) > PERIOD_S:
            if count.lines > BURST:
                record.msg = f"{record.msg} ({count.lines - BURST} similar lines were left out)"
            count.since, count.lines = record.created, 0
        count.lines += 1
        return count.lines <= BURST


def start_logging() -> None:
    handler = logging.StreamHandler()
    handler.addFilter(RateLimit())
    logging.basicConfig(level=logging.INFO, format="%(message)s", handlers=[handler])
