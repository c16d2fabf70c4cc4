"""What each topic under `csi-sense/<name>/` says."""

from __future__ import annotations

from typing import Any

ONLINE, OFFLINE = "online", "offline"
SWITCH = {True: "ON", False: "OFF", None: "None"}
UNKNOWN: dict[str, Any] = {"activity": "unknown", "motion": None, "presence": None}


def base_topic(name: str) -> str:
    return f"csi-sense/{name}"


def sensed(signal: bool, decision: dict[str, Any] | None) -> dict[str, str]:
    """The retained topics, in an order that never shows Home Assistant an unknown state as available."""
    decision = decision or UNKNOWN
    states = {
        "motion": SWITCH[decision["motion"]],
        "presence": SWITCH[decision["presence"]],
        "activity": decision["activity"],
    }
    return {**states, "signal": ONLINE} if signal else {"signal": OFFLINE, **states}
