"""What a person is told before and during a live calibration. Free of numpy."""

from __future__ import annotations

from collections.abc import Iterable
from difflib import get_close_matches

from csi_sense.pipeline.labels import DEFAULT_LABELS, EMPTY

# What to do during the countdown, and during the take.
INSTRUCTIONS = {
    EMPTY: ("Leave the room, and take any pets along.", "Stay out of the room."),
    "standing": ("Go to where you often stand.", "Stand at ease; change your spot once or twice."),
    "sitting": ("Go to where you often sit.", "Sit as you usually do."),
    "walking": ("Get ready to walk.", "Keep walking, all over the room."),
    "jumping": ("Get ready to jump.", "Keep jumping or hopping."),
    "moving": ("Get ready to move on the spot.", "Wave, reach, bend, sit down and get up."),
}


def instructions(label: str, is_person: bool = True) -> tuple[str, str]:
    if not is_person:
        return f"Set '{label}' going, and leave the room.", "Stay out of the room."
    return INSTRUCTIONS.get(label, (f"Get ready for '{label}'.", f"Keep doing '{label}'."))


def empty_last(labels: Iterable[str]) -> list[str]:
    """From outside the room nobody can read when to come back."""
    return sorted(labels, key=lambda label: label == EMPTY)


def guided_labels() -> list[str]:
    return empty_last(DEFAULT_LABELS)


def near_miss(label: str, known: Iterable[str]) -> str | None:
    """The known label that a new one may be a slip for."""
    known = list(known)
    if label in known:
        return None
    return next(iter(get_close_matches(label, known, 1, cutoff=0.8)), None)
