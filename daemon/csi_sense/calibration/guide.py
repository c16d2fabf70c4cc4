"""What a person is told before and during a live calibration."""

from __future__ import annotations

from collections.abc import Iterable

from csi_sense.calibration.fitting import labels_after
from csi_sense.pipeline.classes import DEFAULT_LABELS, EMPTY

# What to do during the countdown, and during the take.
INSTRUCTIONS = {
    EMPTY: ("Leave the room, and take any pets along.", "Stay out of the room."),
    "standing": ("Go to where you often stand.", "Stand at ease; change your spot once or twice."),
    "sitting": ("Go to where you often sit.", "Sit as you usually do."),
    "walking": ("Get ready to walk.", "Keep walking, all over the room."),
    "jumping": ("Get ready to jump.", "Keep jumping or hopping."),
    "moving": ("Get ready to move on the spot.", "Wave, reach, bend, sit down and get up."),
}


def instructions(label: str) -> tuple[str, str]:
    return INSTRUCTIONS.get(label, (f"Get ready for '{label}'.", f"Keep doing '{label}'."))


def guided_labels() -> list[str]:
    """The default classes, `empty` last: from outside the room nobody can read when to come back."""
    return sorted(DEFAULT_LABELS, key=lambda label: label == EMPTY)


def vanishing(known: Iterable[str], new: Iterable[str]) -> list[str]:
    """The classes that the sensor would stop reporting if `new` were added to a profile of `known` labels."""
    before = list(known)
    after = labels_after(list(dict.fromkeys([*before, *new])))
    return [label for label in (labels_after(before) if before else DEFAULT_LABELS) if label not in after]
