"""A change to the profile as the daemon is asked for it, and how far it has come."""

from __future__ import annotations

from dataclasses import asdict, dataclass
from typing import Any, Literal, get_args

from csi_sense.errors import CsiSenseError, explained
from csi_sense.names import parse_label, parse_number

Action = Literal["record", "teach", "correct", "remove", "reset", "undo", "refit"]
Phase = Literal["starting", "prepare", "recording", "fitting", "done", "failed", "cancelled"]

MOST_LABELS = 32
FEWEST_SECONDS = 5.0
MOST_SECONDS_A_LABEL = 300.0
DEFAULT_SECONDS = 30.0
DEFAULT_DELAY_S = 15.0
LONGEST_DELAY_S = 600.0


def check_room_for(labels: set[str]) -> None:
    if len(labels) > MOST_LABELS:
        raise CsiSenseError(f"a profile holds {MOST_LABELS} labels at most")


@dataclass(frozen=True)
class Change:
    action: Action
    """`record` takes its labels live; `teach` and `correct` come with their takes."""
    labels: tuple[str, ...] = ()
    seconds: float = DEFAULT_SECONDS
    delay_s: float = DEFAULT_DELAY_S
    attended: bool = False
    """Somebody reads out the instructions. When they stop asking for progress, the change is cancelled."""

    @classmethod
    def parse(cls, sent: dict[str, Any]) -> Change:
        if sent.get("action") not in get_args(Action):
            raise CsiSenseError(f"a calibration's action is one of {', '.join(get_args(Action))}")
        if not isinstance(texts := sent.get("labels", ()), list | tuple):
            raise CsiSenseError("labels come as a list")
        labels = tuple(dict.fromkeys(parse_label(str(text)) for text in texts))
        check_room_for(set(labels))
        if sent["action"] in ("record", "remove") and not labels:
            raise CsiSenseError("name at least one label")
        with explained("seconds"):
            seconds = parse_number(
                str(sent.get("seconds", cls.seconds)), FEWEST_SECONDS, MOST_SECONDS_A_LABEL
            )
        with explained("delay"):
            delay_s = parse_number(str(sent.get("delay_s", cls.delay_s)), 0, LONGEST_DELAY_S)
        return cls(sent["action"], labels, seconds, delay_s, bool(sent.get("attended")))


@dataclass(frozen=True)
class Progress:
    phase: Phase
    message: str = ""
    """A sentence to show: what to do now, or why it failed."""
    label: str | None = None
    step: int = 0
    steps: int = 0
    elapsed_s: float = 0.0
    total_s: float = 0.0
    """The length of this phase; 0 where it is not known."""
    report: dict[str, Any] | None = None
    job: int = 0

    @property
    def finished(self) -> bool:
        return self.phase in ("done", "failed", "cancelled")

    def as_dict(self) -> dict[str, Any]:
        return asdict(self)
