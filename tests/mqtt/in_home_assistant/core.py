"""Run by Home Assistant's Python: its core and MQTT integration.

The argument is the broker's port, the folder of blueprints, and automations, which have stand-in lights.
Each line in is a list of service calls to make, and each line out is the state of every entity.
"""

import asyncio
import json
import shutil
import sys
import tempfile
from pathlib import Path

from homeassistant import bootstrap, loader
from homeassistant.config_entries import ConfigEntries
from homeassistant.core import HomeAssistant
from homeassistant.setup import async_setup_component


async def serve(folder, port, blueprints, automations):
    shutil.copytree(blueprints, Path(folder, "blueprints/automation"))
    hass = HomeAssistant(folder)
    hass.config.skip_pip = True
    loader.async_setup(hass)
    hass.config_entries = ConfigEntries(hass, {})
    await bootstrap.async_load_base_functionality(hass)
    hass.config.components.update(["http", "file_upload"])  # Taken as loaded: no web server is wanted.
    await async_setup_component(hass, "mqtt", {})
    await async_setup_component(hass, "automation", {"automation": automations})
    for domain, service, act in [
        ("light", "turn_on", lambda call: hass.states.set(call.data["entity_id"][0], "on")),
        ("light", "turn_off", lambda call: hass.states.set(call.data["entity_id"][0], "off")),
        (
            "persistent_notification",
            "create",
            lambda call: hass.states.set("test.told", call.data["message"]),
        ),
        ("test", "set", lambda call: hass.states.set(call.data["entity_id"], call.data["state"])),
    ]:
        hass.services.async_register(domain, service, act)
    await hass.async_start()
    flow = await hass.config_entries.flow.async_init("mqtt", context={"source": "user"})
    await hass.config_entries.flow.async_configure(flow["flow_id"], {"next_step_id": "broker"})
    plain = {"set_client_cert": False, "set_ca_cert": "off", "transport": "tcp"}
    answers = {"broker": "127.0.0.1", "port": port, "other_settings": plain}
    await hass.config_entries.flow.async_configure(flow["flow_id"], answers)
    while line := await asyncio.to_thread(sys.stdin.readline):
        for call in json.loads(line):
            await hass.services.async_call(*call, blocking=True)
        print(json.dumps({each.entity_id: each.state for each in hass.states.async_all()}), flush=True)
    await hass.async_stop()


with tempfile.TemporaryDirectory() as folder:
    Path(folder, "configuration.yaml").touch()
    asyncio.run(serve(folder, *json.loads(sys.argv[1])))
