"""A change to the profile as the daemon is asked for it, and how far it has come."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Literal

from csi_sense.calibration.contents import Check
from csi_sense.errors import CsiSenseError, explained
from csi_sense.names import parse_label, parse_number

Action = Literal[
    "record",
    "teach",
    "correct",
    "remove",
    "rename",
    "merge",
    "not_person",
    "person",
    "defaults",
    "reset",
    "undo",
    "redo",
    "insist",
    "refit",
]
Phase = Literal[
    "starting", "prepare", "recording", "fitting", "saving", "done", "held", "failed", "cancelled"
]

MOST_LABELS = 32
FEWEST_SECONDS = 5.0
MOST_SECONDS_A_LABEL = 300.0
"""On each link."""
DEFAULT_SECONDS = 30.0
DEFAULT_DELAY_S = 15.0
LONGEST_DELAY_S = 600.0
BUSY = "another calibration is running; wait for it to finish, or cancel it"


def check_room_for(labels: set[str]) -> None:
    if len(labels) > MOST_LABELS:
        raise CsiSenseError(f"a profile holds {MOST_LABELS} labels at most")


@dataclass(frozen=True)
class Change:
    action: Action
    """`record` takes its labels live; `teach` and `correct` come with their takes."""
    labels: tuple[str, ...] = ()
    """For `rename` and `merge`, the last is the name that stays."""
    seconds: float = DEFAULT_SECONDS
    delay_s: float = DEFAULT_DELAY_S
    attended: bool = False
    """Somebody reads out the instructions. When they stop asking for progress, the change is cancelled."""
    replaces: bool = False
    """The labels that get new takes lose their old ones."""
    not_person: bool = False
    """The labels that get new takes are things."""
    insists: bool = False
    """It is saved even if it makes other labels worse."""
    take: str | None = None
    """`remove` takes just this one from its label."""

    def checked(self) -> Change:
        """With its labels as they are stored. Raises for what cannot be done to any profile."""
        labels = tuple(dict.fromkeys(map(parse_label, self.labels)))
        check_room_for(set(labels))
        if self.action in ("record", "remove", "not_person", "person") and not labels:
            raise CsiSenseError("name at least one label")
        if self.action == "rename" and len(labels) != 2:
            raise CsiSenseError("name a label, and then a different name for it")
        if self.action == "merge" and len(labels) < 2:
            raise CsiSenseError("name two different labels or more; the last is the one that stays")
        with explained("seconds"):
            parse_number(str(self.seconds), FEWEST_SECONDS, MOST_SECONDS_A_LABEL)
        with explained("delay"):
            parse_number(str(self.delay_s), 0, LONGEST_DELAY_S)
        return replace(self, labels=labels)


@dataclass(frozen=True)
class Progress:
    phase: Phase
    message: str = ""
    """Sentences to show: what to do now, what changed, or why nothing did."""
    label: str | None = None
    step: int = 0
    steps: int = 0
    elapsed_s: float = 0.0
    total_s: float = 0.0
    """The length of this phase; 0 where it is not known."""
    report: Check | None = None
    job: int = 0
    changed: bool = False
    """The user's profile is no longer as it was."""

    @property
    def finished(self) -> bool:
        return self.phase in ("done", "held", "failed", "cancelled")
