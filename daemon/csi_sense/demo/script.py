"""What the demo's person does."""

SCRIPT = [("empty", 4), ("walking", 9), ("standing", 9), ("jumping", 7), ("walking", 7), ("empty", 16)]
PRESENCE_HOLD_S = 10
"""Shorter than the default, so that the room can be seen to empty."""
