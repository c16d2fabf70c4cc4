"""The MQTT broker and its login."""

from dataclasses import dataclass
from pathlib import Path

from csi_sense.config.keys import SYSTEM_CONFIG
from csi_sense.errors import explained
from csi_sense.mqtt.connection import check_broker
from csi_sense.setup.draft import Draft
from csi_sense.setup.questions import Questions
from csi_sense.terminal import say

USER = "csi-sense"
PASSWORD_FILE = SYSTEM_CONFIG.with_name("mqtt-password")
CA_FILE = SYSTEM_CONFIG.with_name("ca.pem")


@dataclass(frozen=True)
class BrokerFlags:
    broker: str | None = None
    username: str | None = None
    password_file: Path | None = None
    ca_file: str | None = None


def choose_broker(draft: Draft, questions: Questions, flags: BrokerFlags) -> str | None:
    """Returns the password, if there is a new one."""
    if not draft.ask(questions, "mqtt.broker", "MQTT broker, such as homeassistant.local", flags.broker):
        return None
    mqtt, password = draft.config.mqtt, None
    if (mqtt.broker and mqtt.broker.tls) or mqtt.ca_file or flags.ca_file:
        question = "Its certificate authority's file, if it is not a public one"
        draft.ask(questions, "mqtt.ca_file", question, flags.ca_file)
    if not draft.ask(questions, "mqtt.username", "Its user name", flags.username):
        draft.change({"mqtt.password_file": None})
    elif flags.password_file:
        with explained(f"{flags.password_file}"):
            password = flags.password_file.read_text("utf-8-sig", "replace").rstrip("\r\n")
    else:
        keep = " (Enter keeps the saved one)" if mqtt.password_file else ""
        password = questions.answer(f"Its password{keep}", None, "", secret=True) or None
    check_broker(draft.config.mqtt, password)
    say("  The broker accepts the connection.")
    return password


def keep_login(draft: Draft, password: str | None) -> None:
    """Put its files where the service can read them, and name them in the draft."""

    def keep(key: str, file: Path, content: bytes, mode: int, owner: int | None = None) -> None:
        draft.host.write(file, content, mode, owner)
        draft.change({key: str(draft.host.path(file).resolve())})

    with explained("cannot save the broker's login"):
        if password is not None:
            owner = int(draft.host.inspect("id", "-u", USER))
            keep("mqtt.password_file", PASSWORD_FILE, password.encode(), 0o600, owner)
        # The service cannot see home folders.
        if (authority := draft.config.mqtt.ca_file) and not authority.is_relative_to("/etc"):
            keep("mqtt.ca_file", CA_FILE, authority.read_bytes(), 0o644)
