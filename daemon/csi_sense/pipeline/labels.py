"""The classes that need no calibration."""

DEFAULT_LABELS = ("empty", "standing", "walking", "jumping", "moving")
EMPTY, STANDING, WALKING, JUMPING, MOVING = DEFAULT_LABELS
