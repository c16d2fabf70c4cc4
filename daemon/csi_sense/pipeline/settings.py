"""What users can turn."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Sensing:
    sender: int | None = None
    """Follow only this address; None follows the steadiest link."""
    sensitivity: float = 0.5
    """0 to 1. Each quarter halves the movement that counts as motion."""
    motion_off_delay_s: float = 3.0
    presence_hold_s: float = 45.0
    """How long the room stays occupied after the last sign of a person."""
