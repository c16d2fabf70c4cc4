"""What each topic under `csi-sense/<name>/` says."""

from __future__ import annotations

from csi_sense.pipeline.decisions import UNKNOWN, Decision

ONLINE, OFFLINE = "online", "offline"
SWITCH = {True: "ON", False: "OFF", None: "None"}


def base_topic(name: str) -> str:
    return f"csi-sense/{name}"


def sensed(signal: bool, decision: Decision | None) -> dict[str, str]:
    """The retained topics, in an order that never shows Home Assistant an unknown state as available."""
    states = {
        "motion": SWITCH[decision.motion if decision else None],
        "presence": SWITCH[decision.presence if decision else None],
        "activity": decision.activity if decision else UNKNOWN,
    }
    return {**states, "signal": ONLINE} if signal else {"signal": OFFLINE, **states}
