"""Times as users type and read them, in the local zone."""

import re
from datetime import datetime, timedelta

from csi_sense.errors import CsiSenseError
from csi_sense.history.entries import DAY_S, HOUR_S, MINUTE_S

UNITS_S = {"seconds": 1, "secs": 1, "minutes": MINUTE_S, "mins": MINUTE_S, "hours": HOUR_S, "hrs": HOUR_S}
UNITS_S |= {"days": DAY_S, "weeks": 7 * DAY_S, "years": 365 * DAY_S}
DAYS_BACK = {"today": 0, "yesterday": 1}
AGO = re.compile(r"(\d{1,9}(?:\.\d+)?) ?([a-z]+)(?: ago)?")
UNIX = re.compile(r"\d{9,11}(\.\d+)?")
CLOCK = re.compile(r"(\d\d?):(\d\d)(?::(\d\d))?")

Span = tuple[float, float]


def parse_moment(text: str, now: float, after: float | None = None) -> Span:
    """Its first and last instant: `03:12` is a minute long, and a date a day.

    A time of day is the latest that has passed, or else the first `after` that moment.
    """
    words = " ".join(text.lower().split())
    try:
        if UNIX.fullmatch(words):
            return float(words), float(words)
        if (ago := AGO.fullmatch(words)) and (
            units := [s for n, s in UNITS_S.items() if n.startswith(ago[2])]
        ):
            return (now - float(ago[1]) * units[0],) * 2
        first, length = _on_the_calendar(words, now, after)
        return first.timestamp(), (first + length).timestamp() - 0.01
    except (ValueError, OverflowError):
        raise CsiSenseError(
            f"{text[:40]!r} is not a time such as 12h, 7d, 03:12, yesterday or 2027-01-05 21:00"
        ) from None


def _on_the_calendar(words: str, now: float, after: float | None) -> tuple[datetime, timedelta]:
    day = timedelta(days=1)
    name, _, rest = words.partition(" ")
    if name in DAYS_BACK:
        words = f"{datetime.fromtimestamp(now).date() - DAYS_BACK[name] * day} {rest}".strip()
    length = timedelta(seconds=1 if re.search(r"\d:\d\d:\d", words) else MINUTE_S) if ":" in words else day
    if not (clock := CLOCK.fullmatch(words)):
        return datetime.fromisoformat(re.sub(r" (\d:)", r" 0\1", words).upper()), length
    near = datetime.fromtimestamp(now if after is None else after)
    first = near.replace(hour=int(clock[1]), minute=int(clock[2]), second=int(clock[3] or 0), microsecond=0)
    if after is None:
        return first if first <= near else first - day, length
    return first if first + length > near else first + day, length


def parse_stretch(text: str, now: float) -> Span:
    """`FROM..TO`, one moment, or `10m` for the last ten minutes. It ends by now."""
    first, dots, last = text.partition("..")
    start, end = parse_moment(first, now)
    if last.strip().lower() in ("", "now"):
        end = now if dots or AGO.fullmatch(first.strip().lower()) else end
    else:
        _, end = parse_moment(last, now, after=start)
    if start > min(end, now):
        raise CsiSenseError(f"{text[:60]!r} {'is still to come' if start > now else 'ends before it starts'}")
    return start, min(end, now)


def clock_time(moment: float) -> str:
    return f"{datetime.fromtimestamp(moment):%Y-%m-%d %H:%M:%S}"


def duration(seconds: float) -> str:
    for unit, length in (("days", DAY_S), ("h", HOUR_S)):
        if seconds >= 2 * length:
            return f"{round(seconds / length, 1):g} {unit}"
    return f"{seconds / MINUTE_S:.0f} min" if seconds >= 2 * MINUTE_S else f"{seconds:.0f} s"
