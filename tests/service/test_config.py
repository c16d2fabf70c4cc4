import logging
import re

import pytest

from csi_sense.config.file import EXAMPLE, config_text, parse_values
from csi_sense.config.keys import PARSERS, Config, load_config
from csi_sense.config.values import Endpoint
from csi_sense.errors import CsiSenseError
from csi_sense.names import parse_label, parse_name
from csi_sense.service.logs import RateLimit
from support.processes import cli

TEXT = "name: Küche\nsensing:\n  sender: 10:20:30:40:50:00\nmqtt:\n  broker: mqtts://hub\n  ca_file: ca.pem\n"


@pytest.fixture
def load(tmp_path):
    def load(content):
        (tmp_path / "config.yaml").write_bytes(content.encode() if isinstance(content, str) else content)
        return load_config(tmp_path / "config.yaml")

    return load


@pytest.mark.parametrize(
    "content",
    [
        TEXT,
        TEXT.replace("\n", "\r\n"),
        TEXT.encode("utf-8-sig"),
        TEXT.encode("utf-16"),
        "---\n\n" + TEXT.replace("\n", "  # note\n\n"),
        TEXT.replace("name", "Name").replace("mqtt:", "MQTT:"),
        TEXT.replace("ü", "u\u0308").replace("10:20:30:40:50:00", "10-20-30-40-50-00"),
    ],
    ids=["plain", "CRLF", "BOM", "UTF-16", "comments", "capitals", "other spellings"],
)
def test_a_file_as_people_save_it(load, tmp_path, content):
    config = load(content)
    assert (config.name, config.sensing.sender) == ("Küche", 0x102030405000)
    assert (config.mqtt.broker, config.mqtt.ca_file) == (Endpoint("hub", 8883, True), tmp_path / "ca.pem")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("nmae: hall", "line 1: unknown key 'nmae'; did you mean name"),
        ("broker: hub", "did you mean mqtt.broker"),
        ("sensing:\n  sensitivity: 7", "sensing.sensitivity: '7' is not a number from 0 to 1"),
        ("sensing:\n  sensitivity: .nan", "sensing.sensitivity"),
        ("sensing:\n  sender: router", "sensing.sender: 'router' is not a hardware address"),
        ("mqtt:\n\tbroker: hub", "line 2: not valid YAML"),
        ("mqtt:\n  broker: http://hub", "mqtt.broker"),
        ("mqtt:\n  broker: hub:99999", "mqtt.broker"),
        ("listen: 5500", "listen: '5500' is not an address such as 127.0.0.1:5500"),
        ("name:\xa0hall\nlisten: x", "no-break spaces"),
        ("name: a\u200bb", "invisible character '\\u200b'"),
        ("mqtt: hub", "under mqtt"),
        ("name: a\nname: b", "line 2: name is set twice"),
        ("name: up/stairs", "name: 'up/stairs' cannot be a name"),
        ("name: [a]", "name takes a single value"),
        ("name: Küche".encode("cp1252"), "UTF-8"),
    ],
)
def test_a_mistake_names_its_key(load, content, message):
    with pytest.raises(CsiSenseError, match=f"config.yaml: .*{re.escape(message)}"):
        load(content)


@pytest.mark.parametrize("line", ["broker: mqtt://me:hunter2@hub", "password: hunter2"])
def test_a_misplaced_password_is_not_repeated(load, line):
    with pytest.raises(CsiSenseError, match="password_file") as refusal:
        load(f"mqtt:\n  {line}")
    assert "hunter2" not in str(refusal.value)


def test_the_example_sets_nothing_and_shows_every_key(load):
    assert load(EXAMPLE.read_bytes()) == Config()
    uncommented = re.sub(r"^( *)# ([a-z_]+: )", r"\1\2", EXAMPLE.read_text(), flags=re.MULTILINE)
    assert set(parse_values(uncommented.encode())) == set(PARSERS)
    assert load(uncommented).sensing.presence_hold_s == Config().sensing.presence_hold_s


def test_written_values_stay_text(load):
    assert load(config_text({"name": "no", "mqtt.username": 'a: "b" # c'})).mqtt.username == 'a: "b" # c'


def test_a_bad_config_has_its_own_exit_status(tmp_path):
    (tmp_path / "config.yaml").write_text("nmae: hall")
    done = cli("run", "--config", tmp_path / "config.yaml", check=False)
    assert (done.returncode, len(done.stderr.splitlines())) == (78, 1)


@pytest.mark.parametrize(
    "text", ["", " ", "a/b", "a\\b", "#", "a+b", "..", ".hidden", "a\0", "x" * 65, "\udcff"]
)
def test_names_that_would_break_a_topic_or_a_path_are_refused(text):
    with pytest.raises(CsiSenseError):
        parse_name(text)


def test_labels_keep_spaces_and_accents_but_not_case():
    assert parse_label("  Cafe\u0301   Table ") == "café table"
    for reserved in ("None", "unknown", "UNAVAILABLE"):
        with pytest.raises(CsiSenseError, match="cannot be a label"):
            parse_label(reserved)


def test_a_repeating_log_line_is_cut_short_and_then_accounted_for():
    def record(second, line=1):
        return logging.makeLogRecord({"msg": "again", "created": second, "lineno": line})

    limit = RateLimit()
    assert sum(limit.filter(record(second)) for second in range(100)) == 5
    assert limit.filter(record(100, line=2))
    assert limit.filter(later := record(700))
    assert later.msg == "again (95 similar lines were left out)"
