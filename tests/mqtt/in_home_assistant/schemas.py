"""Run by Home Assistant's Python: puts the retained topics on standard input through its own schemas."""

import asyncio
import json
import sys
import tempfile
from importlib import import_module

from homeassistant.const import __version__
from homeassistant.core import HomeAssistant


def lost_keys(sent, kept, path):
    """Home Assistant drops the keys that it does not know, without a word."""
    if isinstance(sent, dict):
        for key, value in sent.items():
            yield from lost_keys(value, kept[key], f"{path}.{key}") if key in kept else [f"{path}.{key}"]
    elif isinstance(sent, list):
        for one, other in zip(sent, kept, strict=True):
            yield from lost_keys(one, other, path)


async def check(message, topics):
    HomeAssistant(tempfile.mkdtemp())
    schemas = import_module("homeassistant.components.mqtt.schemas")
    lost, states = list(lost_keys(message, schemas.DEVICE_DISCOVERY_SCHEMA(message), "device")), {}
    for key, component in message["components"].items():
        sent = {**component, "device": message["device"], "origin": message["origin"]}
        kept = import_module(f"homeassistant.components.mqtt.{sent.pop('platform')}").DISCOVERY_SCHEMA(
            dict(sent)
        )
        lost += lost_keys(sent, kept, key)
        if kept.get("state_topic") in topics:
            payload, template = topics[kept["state_topic"]], kept.get("value_template")
            states[key] = template.async_render_with_possible_json_value(payload) if template else payload
    return {"version": __version__, "lost": lost, "states": states}


print(json.dumps(asyncio.run(check(*json.load(sys.stdin)))))
