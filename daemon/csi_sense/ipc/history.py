"""What history is made of, and what a client can ask of the daemon that writes it."""

from enum import StrEnum
from typing import Literal, get_args

from msgspec import Struct

from csi_sense.ipc.line import Line, Request


class Kind(StrEnum):
    MOTION = "motion"
    PRESENCE = "presence"
    ACTIVITY = "activity"
    SIGNAL = "signal"
    SETTINGS = "settings"
    CALIBRATION = "calibration"
    NOBODY = "nobody"
    MISSED = "missed"


SENSED = (Kind.MOTION, Kind.PRESENCE, Kind.ACTIVITY, Kind.SIGNAL)
MARKS = (Kind.NOBODY, Kind.MISSED)
Key = tuple[float, str, str]
Verdict = Literal["nobody", "missed"]
VERDICTS: dict[str, Verdict] = {verdict: verdict for verdict in get_args(Verdict)}
JUST_NOW_S = 60.0


class Episode(Struct, array_like=True, omit_defaults=True, tag="episode", gc=False):
    """A stretch of a room's past. A change is one of no length, and a user's mark is one too."""

    start: float
    room: str
    kind: Kind
    end: float
    reason: str
    label: str = ""
    """The activity, or who changed the settings."""
    strength: float | None = None
    """The most movement in it, which is 1 at the default threshold."""
    threshold: float | None = None
    links: dict[str, float] = {}
    """The movement that each link saw at its start."""
    reasons_s: dict[str, float] = {}
    """For how long each reason kept presence on, or the signal lost."""
    settings: dict[str, float] = {}
    earlier: dict[str, float] = {}
    """The settings that it changed, as they were."""

    @property
    def key(self) -> Key:
        return self.start, self.room, self.kind

    def overlaps(self, start: float, end: float) -> bool:
        return self.start <= end and self.end >= start


class Recent(Struct, frozen=True):
    """What may not be on the disk yet."""

    now: float
    """By the room's clock, which follows its packets."""
    ended: list[Episode]
    ongoing: list[Episode]


class AskRecent(Request, frozen=True):
    pass


class Mark(Request, frozen=True):
    """Without a verdict, it takes back the marks in that stretch. The answer is how many marks went."""

    verdict: Verdict | None
    start: float
    end: float


class MarkLatest(Request, frozen=True):
    """Nobody made the latest motion, or somebody was missed just now. The answer says what was marked."""

    verdict: Verdict


class Erase(Request, frozen=True):
    """The history of every room."""


HistoryRequest = AskRecent | Mark | MarkLatest


class HistoryClient(Line):
    def recent(self) -> Recent:
        return self.ask(AskRecent(), Recent)

    def mark(self, verdict: Verdict | None, start: float, end: float) -> int:
        return self.ask(Mark(verdict, start, end), int)

    def erase_history(self) -> None:
        self.ask(Erase(), type(None))
