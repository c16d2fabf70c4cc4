"""Why motion and presence are what they are."""

from enum import StrEnum


class Reason(StrEnum):
    MOVEMENT = "movement"
    BREATHING = "breathing"
    STIRRING = "stirring"
    ROOM_CHANGED = "room changed"
    RECOGNISED = "recognised"
    HOLD = "hold"
    QUIET = "quiet"
    LISTENING = "listening"
    UNEXPLAINED_RHYTHM = "unexplained rhythm"
    WARMING_UP = "warming up"
    NO_PACKETS = "no packets"
    TOO_FEW_PACKETS = "too few packets"
    BUNCHED_PACKETS = "bunched packets"
    BURSTY_PACKETS = "bursty packets"
