"""What users can turn."""

from dataclasses import dataclass

SENSING_RANGES = {"sensitivity": (0, 1), "motion_off_delay_s": (0, 3600), "presence_hold_s": (0, 86400)}
UNNAMED = ""
"""The receiver of a capture file, and of a config that lists none."""
FILE_MARK = "#"
"""Starts the name of a receiver that is one of several files. No name in a config has it."""


@dataclass(frozen=True, slots=True)
class Sensing:
    sender: int | None = None
    """Follow only this address; None follows the steadiest link."""
    sensitivity: float = 0.5
    """0 to 1. Each quarter halves the movement that counts as motion."""
    motion_off_delay_s: float = 3.0
    presence_hold_s: float = 45.0
    """How long the room stays occupied after the last sign of a person."""

    @property
    def threshold(self) -> float:
        """The movement that starts motion."""
        return float(16 ** (0.5 - self.sensitivity))

    @property
    def adjustable(self) -> dict[str, float]:
        return {key: getattr(self, key) for key in SENSING_RANGES}


@dataclass(frozen=True, slots=True)
class LinkChoice:
    """One of a room's links, as its user names it."""

    receiver: str = UNNAMED
    sender: int | None = None
    """None is the receiver's best steady sender."""
    taken: frozenset[int] = frozenset()
    """Senders that are named elsewhere, and so cannot be the best."""
