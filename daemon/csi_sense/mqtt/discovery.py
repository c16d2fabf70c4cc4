"""The one message from which Home Assistant makes a device with all its entities."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from csi_sense.mqtt.controls import choices
from csi_sense.mqtt.explanations import LAST_MOVEMENT, REASON
from csi_sense.mqtt.topics import OFFLINE, ONLINE, base_topic
from csi_sense.pipeline.reasons import Reason
from csi_sense.pipeline.settings import SENSING_RANGES

CALIBRATION_STATES = ["none", "unchecked", "fits", "aged", "other_link"]


def discovery_message(name: str, device_id: str, version: str, labels: Sequence[str]) -> dict[str, Any]:
    base = base_topic(name)
    components = {**_sensors(base, labels), **_review(base), **_diagnostics(base), **_controls(base, labels)}
    # Only the sensors need CSI as well as a live daemon.
    alive = {"availability": [{"topic": f"{base}/availability"}]}
    return {
        "device": {"identifiers": [device_id], "name": name, "model": "csi-sense", "sw_version": version},
        "origin": {"name": "csi-sense", "sw_version": version},
        "components": {
            key: {"unique_id": f"{device_id}-{key}", **alive, **component}
            for key, component in components.items()
        },
    }


def _sensors(base: str, labels: Sequence[str]) -> dict[str, dict[str, Any]]:
    def sensor(platform: str, name: str, device_class: str, topic: str) -> dict[str, Any]:
        return {
            "platform": platform,
            "name": name,
            "device_class": device_class,
            "state_topic": f"{base}/{topic}",
            "availability": [{"topic": f"{base}/availability"}, {"topic": f"{base}/signal"}],
            "availability_mode": "all",
        }

    return {
        "activity": {
            **sensor("sensor", "Activity", "enum", "activity"),
            "options": list(labels),
            # A value outside the options would be ignored, and the old one would stay.
            "value_template": "{{ 'None' if value == 'unknown' else value }}",
            "icon": "mdi:walk",
        },
        "motion": sensor("binary_sensor", "Motion", "motion", "motion"),
        "occupancy": sensor("binary_sensor", "Occupancy", "occupancy", "presence"),
    }


def _review(base: str) -> dict[str, dict[str, Any]]:
    def sensor(leaf: str, name: str, device_class: str) -> dict[str, Any]:
        topic = f"{base}/{leaf}"
        return {"platform": "sensor", "name": name, "device_class": device_class, "state_topic": topic}

    def button(verdict: str, name: str, icon: str) -> dict[str, Any]:
        topics = {
            "command_topic": f"{base}/set/{verdict}",
            "json_attributes_topic": f"{base}/marked/{verdict}",
        }
        return {"platform": "button", "name": name, "icon": icon, "entity_category": "config", **topics}

    return {
        REASON: {
            **sensor(REASON, "Reason", "enum"),
            "options": list(Reason),
            "icon": "mdi:help-circle-outline",
        },
        LAST_MOVEMENT: sensor(LAST_MOVEMENT, "Last movement", "timestamp"),
        "nobody": button("nobody", "That was nobody", "mdi:account-off-outline"),
        "missed": button("missed", "You missed me", "mdi:account-alert-outline"),
    }


def _diagnostics(base: str) -> dict[str, dict[str, Any]]:
    def diagnostic(key: str, name: str, **more: Any) -> dict[str, Any]:
        return {
            "platform": "sensor",
            "name": name,
            "entity_category": "diagnostic",
            "state_topic": f"{base}/diagnostics",
            "value_template": f"{{{{ value_json.{key} }}}}",
            **more,
        }

    number = {"state_class": "measurement", "enabled_by_default": False}
    return {
        "signal": {
            "platform": "binary_sensor",
            "name": "Signal",
            "entity_category": "diagnostic",
            "device_class": "connectivity",
            "state_topic": f"{base}/signal",
            "payload_on": ONLINE,
            "payload_off": OFFLINE,
        },
        "link": diagnostic("link", "Link", icon="mdi:access-point"),
        "problem": diagnostic("problem", "Problem", icon="mdi:alert-circle-outline"),
        "calibration": diagnostic(
            "calibration", "Calibration", device_class="enum", options=CALIBRATION_STATES
        ),
        "calibration_fit": diagnostic(
            "calibration_fit", "Calibration fit", unit_of_measurement="%", **number
        ),
        "packet_rate": diagnostic("packet_rate", "Packet rate", unit_of_measurement="Hz", **number),
    }


def _controls(base: str, labels: Sequence[str]) -> dict[str, dict[str, Any]]:
    def control(platform: str, key: str, name: str) -> dict[str, Any]:
        command_topic = f"{base}/set/{key}"
        return {
            "platform": platform,
            "name": name,
            "entity_category": "config",
            "command_topic": command_topic,
        }

    def shown(key: str) -> dict[str, Any]:
        return {"state_topic": f"{base}/controls", "value_template": f"{{{{ value_json.{key} }}}}"}

    def number(key: str, name: str, step: float, **more: Any) -> dict[str, Any]:
        lowest, highest = SENSING_RANGES[key]
        # A box, because a thumb that scrolls past a slider moves it.
        limits = {"min": lowest, "max": highest, "step": step, "mode": "box"}
        return {**control("number", key, name), **shown(key), **limits, **more}

    seconds = {"unit_of_measurement": "s", "device_class": "duration"}
    return {
        "sensitivity": number("sensitivity", "Sensitivity", 0.01),
        "motion_off_delay_s": number("motion_off_delay_s", "Motion off delay", 1, **seconds),
        "presence_hold_s": number("presence_hold_s", "Occupancy hold", 1, **seconds),
        "action": {
            **control("select", "action", "Calibration action"),
            **shown("action"),
            "options": choices(labels),
        },
        "confirm": control("button", "confirm", "Calibration confirm"),
        "cancel": control("button", "cancel", "Calibration cancel"),
        "progress": {
            "platform": "sensor",
            "name": "Calibration progress",
            "entity_category": "diagnostic",
            **shown("progress"),
        },
    }
