"""Home Assistant's own code judges what the daemon published. It is a download of about 600 MB."""

import json
import os
import subprocess
from pathlib import Path

import pytest

from support.daemons import TOPICS
from support.processes import BIN

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def judge(tmp_path_factory):
    """CSI_SENSE_HA_PYTHON names a Python 3.14; without it, uv finds or fetches one."""
    venv, python = tmp_path_factory.mktemp("home-assistant"), os.environ.get("CSI_SENSE_HA_PYTHON", "3.14")
    subprocess.run([BIN / "uv", "venv", "-q", "--python", python, venv], check=True)
    packages = ["homeassistant>=2026.11", "paho-mqtt==2.1.0"]
    subprocess.run([BIN / "uv", "pip", "install", "-q", "--python", venv, *packages], check=True)

    def judge(message, topics):
        command = [venv / "bin/python", Path(__file__).with_name("in_home_assistant.py")]
        return json.loads(subprocess.check_output(command, input=json.dumps([message, topics]), text=True))

    return judge


def test_its_schemas_keep_every_key_and_its_templates_give_the_states(judge, start_daemon, broker):
    start_daemon(broker)
    heard = broker.watch()
    for leaf in ("availability", "activity", "motion", "presence", "signal", "controls", "diagnostics"):
        heard.wait(f"{TOPICS}/{leaf}")
    topics = dict(heard.latest)
    (message,) = (json.loads(text) for topic, text in topics.items() if topic.startswith("homeassistant/"))

    verdict = judge(message, topics)
    print(verdict)
    assert verdict["lost"] == []
    wanted = {
        "activity": "None",
        "calibration": "none",
        "link": "None",
        "sensitivity": "0.5",
        "action": "Nothing",
    }
    assert {key: verdict["states"][key] for key in wanted} == wanted

    message["components"]["motion"]["of_delay"] = 5
    assert judge(message, topics)["lost"] == ["motion.of_delay"], "the check must be able to fail"
