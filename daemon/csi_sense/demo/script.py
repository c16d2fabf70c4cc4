"""What the demo's person does, in a room with a Pi and then in one with an ESP32."""

from itertools import accumulate

PI_ROOM, ESP32_ROOM = "demo", "kitchen"
SCRIPT = [("empty", 4), ("walking", 9), ("standing", 9), ("jumping", 7), ("walking", 7), ("empty", 16)]
ESP32_SCRIPT = [("empty", 36), ("walking", 7), ("standing", 9)]
PRESENCE_HOLD_S = 10
"""Shorter than the default, so that the room can be seen to empty."""


def scene_at(elapsed_s: float) -> str:
    if (activity := _activity(ESP32_SCRIPT, elapsed_s)) != "empty":
        return f"{activity} in the {ESP32_ROOM}"
    return _activity(SCRIPT, elapsed_s)


def _activity(script: list[tuple[str, int]], elapsed_s: float) -> str:
    ends = accumulate(seconds for _, seconds in script)
    return next((step[0] for step, end in zip(script, ends, strict=True) if elapsed_s < end), script[-1][0])
