"""Home Assistant's own code judges what the daemon published. It is a download of about 600 MB."""

import json
import os
import subprocess
import time
from pathlib import Path

import pytest

from support.daemons import TOPICS
from support.history import history
from support.processes import BIN, wait_for

pytestmark = pytest.mark.slow
SCRIPTS = Path(__file__).with_name("in_home_assistant")
BLUEPRINTS = Path(__file__).parents[2] / "blueprints"
MOTION, OCCUPANCY = "binary_sensor.test_motion", "binary_sensor.test_occupancy"
NEVER = [{"condition": "template", "value_template": "{{ false }}"}]


def light(name, **more):
    inputs = {"motion": MOTION, "occupancy": OCCUPANCY, "light": {"entity_id": f"light.{name}"}, "wait_s": 1}
    return {"use_blueprint": {"path": "light_follows_the_room.yaml", "input": inputs | more}}


HOME = [("a", "not_home"), ("b", "home")]
AWAY = {"motion": [MOTION], "people": ["person.a", "person.b"], "lasts_s": 1}
AUTOMATIONS = [
    light("test"),
    light("daytime", only_if=NEVER),
    {"use_blueprint": {"path": "movement_while_away.yaml", "input": AWAY}},
]


@pytest.fixture(scope="module")
def python(tmp_path_factory):
    """CSI_SENSE_HA_PYTHON names a Python 3.14; without it, uv finds or fetches one."""
    venv, base = tmp_path_factory.mktemp("home-assistant"), os.environ.get("CSI_SENSE_HA_PYTHON", "3.14")
    subprocess.run([BIN / "uv", "venv", "-q", "--python", base, venv], check=True)
    packages = ["homeassistant>=2027.1", "paho-mqtt==2.1.0", "aiohasupervisor"]
    subprocess.run([BIN / "uv", "pip", "install", "-q", "--python", venv, *packages], check=True)
    return venv / "bin/python"


def test_its_schemas_keep_every_key_and_its_templates_give_the_states(python, start_daemon, broker):
    def judge(message, topics):
        command = [python, SCRIPTS / "schemas.py"]
        return json.loads(subprocess.check_output(command, input=json.dumps([message, topics]), text=True))

    start_daemon(broker)
    heard = broker.watch()
    for leaf in (
        "availability",
        "reason",
        "activity",
        "motion",
        "presence",
        "signal",
        "controls",
        "diagnostics",
    ):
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


def test_a_running_core_follows_the_room_and_its_controls_work(python, start_daemon, broker, capfd):
    daemon = start_daemon(broker)
    setting = json.dumps([broker.port, str(BLUEPRINTS), AUTOMATIONS])
    command = [python, "-W", "ignore:::acme.crypto_util", SCRIPTS / "core.py", setting]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as core:

        def states(*calls):
            print(json.dumps(calls), file=core.stdin, flush=True)
            return json.loads(core.stdout.readline())

        def shows(entity, state):
            wait_for(lambda: states().get(entity) == state, lambda: f"{entity}: {state} in {states()}")

        def call(service, entity, **data):
            states([entity.partition(".")[0], service, {"entity_id": entity, **data}])

        shows("binary_sensor.test_occupancy", "unavailable")
        states(*(["test", "set", {"entity_id": f"person.{name}", "state": place}] for name, place in HOME))
        daemon.act("empty", speed=10)
        shows("binary_sensor.test_motion", "off")
        assert "light.test" not in states()
        daemon.act("walking", speed=10)
        shows("light.test", "on")
        shows("binary_sensor.test_motion", "on")
        shows("binary_sensor.test_occupancy", "on")
        shows("sensor.test_activity", "walking")
        shows("sensor.test_reason", "movement")
        assert states()["sensor.test_last_movement"].startswith("2027-01-15T")
        call("press", "button.test_that_was_nobody")
        wait_for(lambda: history(daemon, "--kind", "nobody"), "the mark")
        time.sleep(2)
        assert not states().keys() & {"test.told", "light.daytime"}

        states(["test", "set", {"entity_id": "person.b", "state": "work"}])
        daemon.act("empty", speed=20)
        shows("light.test", "off")
        daemon.act("walking", speed=10)
        shows("test.told", "Something moves while you are away: test Motion.")

        call("set_value", "number.test_sensitivity", value=0.6)
        daemon.wait(lambda status: status["sensing"]["sensitivity"] == 0.6)
        call("select_option", "select.test_calibration_action", option="Calibrate: walking")
        call("press", "button.test_calibration_confirm")
        wait_for(lambda: "Saved and in use." in states()["sensor.test_calibration_progress"], states)

        daemon.act("waving", speed=10)
        daemon.client.calibrate(["conducting"], seconds=10, delay_s=0, attended=False)
        shows("sensor.test_activity", "conducting")

        daemon.act(None)
        for entity in ("sensor.test_activity", "binary_sensor.test_motion", "binary_sensor.test_occupancy"):
            shows(entity, "unavailable")
        shows("binary_sensor.test_signal", "off")
        time.sleep(2)
        assert states()["light.test"] == "on", "a sensor that cannot see must not turn the light off"
    assert not capfd.readouterr().err, "Home Assistant complained"
