"""Run by Home Assistant's Python: its core and MQTT integration.

The argument is the broker's port and an automation, which has a stand-in light to turn on.
Each line in is a list of service calls to make, and each line out is the state of every entity.
"""

import asyncio
import json
import sys
import tempfile
from pathlib import Path

from homeassistant import bootstrap, loader
from homeassistant.config_entries import ConfigEntries
from homeassistant.core import HomeAssistant
from homeassistant.setup import async_setup_component


async def serve(folder, port, automation):
    hass = HomeAssistant(folder)
    hass.config.skip_pip = True
    loader.async_setup(hass)
    hass.config_entries = ConfigEntries(hass, {})
    await bootstrap.async_load_base_functionality(hass)
    hass.config.components.update(["http", "file_upload"])  # Taken as loaded: no web server is wanted.
    await async_setup_component(hass, "mqtt", {})
    await async_setup_component(hass, "automation", {"automation": [automation]})
    hass.services.async_register("light", "turn_on", lambda _: hass.states.set("light.test", "on"))
    await hass.async_start()
    flow = await hass.config_entries.flow.async_init("mqtt", context={"source": "user"})
    plain = {"set_client_cert": False, "set_ca_cert": "off", "transport": "tcp"}
    answers = {"broker": "127.0.0.1", "port": port, "protocol": "3.1.1", "other_settings": plain}
    await hass.config_entries.flow.async_configure(flow["flow_id"], answers)
    while line := await asyncio.to_thread(sys.stdin.readline):
        for call in json.loads(line):
            await hass.services.async_call(*call, blocking=True)
        print(json.dumps({each.entity_id: each.state for each in hass.states.async_all()}), flush=True)
    await hass.async_stop()


with tempfile.TemporaryDirectory() as folder:
    Path(folder, "configuration.yaml").touch()
    asyncio.run(serve(folder, *json.loads(sys.argv[1])))
