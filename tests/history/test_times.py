import time
from datetime import datetime

import pytest

from csi_sense.errors import CsiSenseError
from csi_sense.history.times import clock_time, parse_stretch


@pytest.fixture
def now(monkeypatch):
    """The morning after the clocks went forward."""
    monkeypatch.setenv("TZ", "CET-1CEST,M3.5.0,M10.5.0/3")
    time.tzset()
    yield datetime(2027, 3, 28, 8).timestamp()
    monkeypatch.undo()
    time.tzset()


@pytest.mark.parametrize(
    ("text", "first", "last"),
    [
        ("10m", "03-28 07:50:00", "03-28 08:00:00"),
        (" 1.5 Hours ago", "03-28 06:30:00", "03-28 08:00:00"),
        ("10min..5m", "03-28 07:50:00", "03-28 07:55:00"),
        ("3:12", "03-28 03:12:00", "03-28 03:12:59"),
        ("03:12:45", "03-28 03:12:45", "03-28 03:12:45"),
        ("23:00..6:30", "03-27 23:00:00", "03-28 06:30:59"),
        ("Yesterday", "03-27 00:00:00", "03-27 23:59:59"),
        ("yesterday 9:00 .. 17:30", "03-27 09:00:00", "03-27 17:30:59"),
        ("2027-03-20t21:00..now", "03-20 21:00:00", "03-28 08:00:00"),
        ("2027-03-20T21:00:00Z", "03-20 22:00:00", "03-20 22:00:00"),
        ("today", "03-28 00:00:00", "03-28 08:00:00"),
    ],
)
def test_stretches_as_people_type_them(now, text, first, last):
    assert [clock_time(moment)[5:] for moment in parse_stretch(text, now)] == [first, last]


@pytest.mark.parametrize(
    "text", ["", "12", "soon", "25:00", "-3h", "2 months", "2030-01-01", "5m..10m", "nan"]
)
def test_others_are_refused(now, text):
    with pytest.raises(CsiSenseError):
        parse_stretch(text, now)
