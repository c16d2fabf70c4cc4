"""The test plays Home Assistant's part on a real broker."""

import json
import time
from datetime import datetime
from types import SimpleNamespace

from csi_sense.mqtt import controls
from csi_sense.mqtt.explanations import Explanations
from csi_sense.pipeline import Decision
from csi_sense.pipeline.reasons import Reason
from support.daemons import TOPICS, clip
from support.history import history, visit_once
from support.processes import cli, wait_for


def discovery(heard):
    topic = wait_for(
        lambda: next((t for t in list(heard.latest) if t.startswith("homeassistant/device/")), None)
    )
    return topic, json.loads(heard.latest[topic])


def control(heard, key, passes):
    return json.loads(heard.wait(f"{TOPICS}/controls", lambda text: passes(json.loads(text)[key])))


def test_every_entity_has_a_state_and_discovery_is_repeated_after_a_birth(start_daemon, broker):
    daemon, heard = start_daemon(broker), broker.watch()
    topic, message = discovery(heard)
    for key, entity in message["components"].items():
        if "state_topic" in entity and key != "last_movement":
            state = heard.wait(entity["state_topic"])
            assert "value_json" not in entity.get("value_template", "") or key in json.loads(state)
        needs = [each["topic"] for each in entity["availability"]]
        assert (f"{TOPICS}/signal" in needs) == (key in ("activity", "motion", "occupancy"))
    heard.publish("homeassistant/status", "online")
    wait_for(lambda: len(heard.payloads(topic)) == 2, "discovery to be repeated")

    daemon.act("walking", speed=20)
    wait_for(lambda: len(heard.payloads(f"{TOPICS}/health")) >= 3)
    links = [json.loads(text)["link"] for text in heard.payloads(f"{TOPICS}/diagnostics")]
    assert links[-1]
    assert links.count(links[-1]) == 1, "the packet rate changes all the time, and must not be sent each time"


def test_a_trigger_is_explained_and_a_button_marks_it(start_daemon, broker):
    daemon, heard = start_daemon(broker), broker.watch()
    heard.wait(f"{TOPICS}/reason", "no packets")
    heard.publish(f"{TOPICS}/set/nobody", "PRESS")
    assert "no motion" in heard.wait(f"{TOPICS}/marked/nobody")
    visit_once(daemon)
    for verdict in ("missed", "nobody"):
        heard.publish(f"{TOPICS}/set/{verdict}", "PRESS")
        heard.wait(f"{TOPICS}/marked/{verdict}", lambda text: "Marked" in text)
    (motion,) = history(daemon, "--kind", "motion")
    assert motion["mark"] == "nobody"
    assert "movement" in heard.payloads(f"{TOPICS}/reason")
    assert datetime.fromisoformat(heard.wait(f"{TOPICS}/last_movement")).timestamp() == int(motion["start"])
    cli("history", "--erase", "--yes", *daemon.options)
    heard.wait(f"{TOPICS}/last_movement", "None")
    assert broker.watch().wait(f"{TOPICS}/last_movement") == "None"


def test_a_restless_hour_is_a_row_a_minute():
    explanations, rows = Explanations(), 0
    for hop in range(4 * 3600):
        reason = (Reason.BREATHING, Reason.STIRRING)[hop % 2] if hop > 7200 else Reason.MOVEMENT
        rows += explanations.note(Decision(hop / 4, "", 1, {}, hop <= 7200, True, 0.5, reason))
    assert rows <= 62
    assert explanations.states["last_movement"] == "1970-01-01T00:30:00+00:00"


def test_a_rename_keeps_the_device_and_clears_the_old_topics(start_daemon, broker):
    daemon, heard = start_daemon(broker), broker.watch()
    topic, before = discovery(heard)
    heard.wait(f"{TOPICS}/availability", "online")
    daemon.stop()
    daemon.settings["name"] = "hall"
    daemon.start()
    after = json.loads(heard.wait(topic, lambda text: '"hall"' in text))
    assert after["device"]["identifiers"] == before["device"]["identifiers"]
    heard.wait(f"{TOPICS}/motion", "")

    daemon.stop()
    daemon.settings["mqtt.discovery"] = False
    daemon.start()
    heard.wait(topic, "")
    start_daemon(broker)
    wait_for(lambda: sum(each.startswith("homeassistant/device/") for each in list(heard.latest)) == 2)


def test_numbers_persist_until_the_config_changes_them(start_daemon, broker):
    heard = broker.watch()
    heard.publish(f"{TOPICS}/set/presence_hold_s", "1", retain=True)
    daemon = start_daemon(broker)
    heard.wait(f"{TOPICS}/availability", "online")
    for key, text in (("sensitivity", "0.7"), ("motion_off_delay_s", "9"), ("sensitivity", "loud")):
        heard.publish(f"{TOPICS}/set/{key}", text)
    shown = control(heard, "progress", lambda text: "Refused" in text)
    assert (shown["sensitivity"], shown["presence_hold_s"]) == (0.7, 45)

    daemon.stop()
    daemon.settings["sensing.motion_off_delay_s"] = 5
    sensing = daemon.start().status()["sensing"]
    assert (sensing["sensitivity"], sensing["motion_off_delay_s"]) == (0.7, 5)


def test_calibrating_takes_a_choice_and_a_confirmation(start_daemon, broker):
    daemon, heard = start_daemon(broker), broker.watch()
    heard.wait(f"{TOPICS}/availability", "online")
    *_, done = daemon.client.follow(daemon.client.correct("Tai Chi", [("", clip("waving", 12))]))
    assert (
        "tai chi"
        in json.loads(heard.wait(discovery(heard)[0], lambda text: "tai chi" in text))["components"][
            "activity"
        ]["options"]
    )

    heard.publish(f"{TOPICS}/set/confirm", "PRESS")
    control(heard, "progress", lambda text: "choose a calibration action first" in text)
    heard.publish(f"{TOPICS}/set/action", "Calibrate: empty")
    assert "add a take to empty" in control(heard, "action", "Calibrate: empty".__eq__)["progress"]
    assert daemon.status()["job"]["job"] == done.job

    daemon.act("empty")
    heard.publish(f"{TOPICS}/set/confirm", "PRESS")
    assert control(heard, "progress", lambda text: "Leave the room" in text)["action"] == "Nothing"
    heard.publish(f"{TOPICS}/set/cancel", "PRESS")
    control(heard, "progress", lambda text: text.startswith("Cancelled."))

    heard.publish(f"{TOPICS}/set/action", "Undo the last change")
    control(heard, "progress", lambda text: "undo the correction to tai chi" in text)
    heard.publish(f"{TOPICS}/set/confirm", "PRESS")
    heard.wait(discovery(heard)[0], lambda text: "tai chi" not in text)
    control(heard, "progress", lambda text: "Undid the correction to tai chi" in text)
    heard.publish(f"{TOPICS}/set/action", controls.REDO)
    heard.publish(f"{TOPICS}/set/confirm", "PRESS")
    daemon.wait(lambda status: "tai chi" in status["labels"])


def test_a_forgotten_choice_lapses(monkeypatch):
    asked, status = (
        [],
        SimpleNamespace(labels=[], profile=SimpleNamespace(undo="it", redo=None, held=None), job=None),
    )
    panel, now = controls.Controls(asked.append), time.monotonic()
    panel.obey("action", controls.UNDO, status)
    monkeypatch.setattr(time, "monotonic", lambda: now + 2 * controls.CHOSEN_FOR_S)
    panel.obey("confirm", "PRESS", status)
    assert asked == []
