"""`csi-sense setup`"""

from __future__ import annotations

import sys
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, TypeVar

import typer

from csi_sense.calibration.progress import DEFAULT_DELAY_S, DEFAULT_SECONDS, Change
from csi_sense.capture.channels import Channel
from csi_sense.cli import doctor
from csi_sense.cli.calibrate import guide
from csi_sense.cli.radio import print_senders, scan_and_return
from csi_sense.config.file import Values, config_text, read_values
from csi_sense.config.keys import SYSTEM_CONFIG, Config
from csi_sense.errors import CsiSenseError, explained
from csi_sense.ipc.client import Client
from csi_sense.mqtt.connection import check_broker
from csi_sense.names import format_address, parse_address
from csi_sense.pipeline.classes import EMPTY
from csi_sense.radio import network, traffic
from csi_sense.radio.host import Host
from csi_sense.radio.listening import countdown, from_source
from csi_sense.radio.nexutil import Radio
from csi_sense.radio.senders import Sender, senders
from csi_sense.terminal import say

UNIT = "csi-sensed.service"
USER = "csi-sense"
PASSWORD_FILE = SYSTEM_CONFIG.with_name("mqtt-password")
CA_FILE = SYSTEM_CONFIG.with_name("ca.pem")
NONE = "none"
ONE_CHANNEL_S = 2.0
START_S = 60.0
Result = TypeVar("Result")


def _option(metavar: str, help: str) -> typer.models.OptionInfo:
    option: typer.models.OptionInfo = typer.Option(metavar=metavar, help=help, show_default=False)
    return option


def command(
    name: Annotated[str | None, _option("NAME", "The room, as Home Assistant will show it.")] = None,
    broker: Annotated[str | None, _option("URL", "mqtt://HOST:PORT, mqtts://HOST:PORT or none.")] = None,
    username: Annotated[str | None, _option("NAME", "The broker login, or none.")] = None,
    password_file: Annotated[Path | None, _option("FILE", "Holds its password; /dev/stdin works.")] = None,
    ca_file: Annotated[str | None, _option("FILE", "For mqtts, the authority to trust.")] = None,
    router: Annotated[str | None, _option("ADDRESS", "Your router's address in `radio scan`.")] = None,
    channel: Annotated[str | None, _option("CHANNEL", "Look for it only here, such as 36/80.")] = None,
    traffic_target: Annotated[str | None, _option("HOST", "A mains-powered Wi-Fi device, or none.")] = None,
    calibrate: Annotated[bool | None, typer.Option(help="Record the empty room.", show_default=False)] = None,
    seconds: Annotated[float, typer.Option(help="Length of that recording.")] = DEFAULT_SECONDS,
    delay: Annotated[float, typer.Option(help="Seconds to leave the room.")] = DEFAULT_DELAY_S,
    no_input: Annotated[bool, typer.Option("--no-input", help="Keep what no flag answers.")] = False,
) -> None:
    """Set up the installed service: broker, router, traffic and the empty room. Needs root.

    Each answer is tested before anything is saved. Run it again to change one; Enter keeps the others.
    """
    host = Host()
    if not host.path(SYSTEM_CONFIG).exists():
        raise CsiSenseError("the service is not installed: run `sudo make install` in the checkout first")
    host.require_admin("setup")
    Change.parse({"action": "record", "labels": [EMPTY], "seconds": seconds, "delay_s": delay})
    setup = Setup(host, read_values(host.path(SYSTEM_CONFIG)), asks=not no_input)
    with explained(f"{SYSTEM_CONFIG}"):
        config = setup.config
    radio = Radio(host, config.interface) if channel or doctor.uses_own_radio(config) else None
    if radio:  # Before any typing.
        radio.require_usable()

    setup.until_right(name, lambda: setup.ask("name", "Name of this room", name, config.name))
    setup.until_right(broker, lambda: setup.choose_broker(broker, ca_file, username, password_file))
    # The service's pings would hide whether the target makes any difference.
    was_running = bool(host.ask("systemctl", "is-active", UNIT))
    host.run("systemctl", "stop", UNIT, timeout_s=START_S)
    try:
        setup.choose_router(radio, router, channel)
        setup.until_right(traffic_target, lambda: setup.choose_traffic(traffic_target))
        with explained("cannot save the settings"):
            setup.save()
        was_running = True
    finally:
        if was_running:
            host.run("systemctl", "restart", UNIT, timeout_s=4 * START_S)
    try:
        setup.calibrate(calibrate, seconds, delay)
    except CsiSenseError as error:  # Just when doctor is needed most.
        say(f"Not calibrated: {error}")
        doctor.report(doctor.live_steps(host, setup.config))
        raise typer.Exit(1) from None
    doctor.report(doctor.live_steps(host, setup.config))


@dataclass
class Setup:
    host: Host
    values: Values
    """The config's keys, as they will be saved."""
    asks: bool
    password: str | None = field(default=None, repr=False)

    @property
    def config(self) -> Config:
        return Config().with_values(self.values)

    def until_right(self, flag: str | None, question: Callable[[], Result]) -> Result:
        """A person gets another try; a script gets the error."""
        while True:
            try:
                return question()
            except CsiSenseError as error:
                if flag is not None or not self.asks:
                    raise
                say(f"  {error}")

    def answer(self, question: str, flag: str | None, default: str | None, secret: bool = False) -> str:
        if flag is None and self.asks:
            hidden = secret and sys.stdin.isatty()
            flag = typer.prompt(question, default, hide_input=hidden, show_default=not secret, err=True)
        return (default or "") if flag is None else flag

    def ask(self, key: str, question: str, flag: str | None, default: str = NONE) -> bool:
        """Set a key, or for the answer `none` unset it. Returns whether it is set."""
        text = self.answer(question, flag, str(self.values.get(key, default))).strip()
        if text.lower() in (NONE, ""):
            self.values.pop(key, None)
            return False
        Config().with_values({key: text})
        self.values[key] = text
        return True

    def choose_broker(
        self, broker: str | None, ca_file: str | None, username: str | None, password_file: Path | None
    ) -> None:
        self.password = None
        if not self.ask("mqtt.broker", "MQTT broker, such as homeassistant.local", broker):
            return
        mqtt = self.config.mqtt
        if (mqtt.broker and mqtt.broker.tls) or mqtt.ca_file or ca_file:
            self.ask("mqtt.ca_file", "Its certificate authority's file, if it is not a public one", ca_file)
        if not self.ask("mqtt.username", "Its user name", username):
            self.values.pop("mqtt.password_file", None)
        elif password_file:
            with explained(f"{password_file}"):
                self.password = password_file.read_text("utf-8-sig", "replace").rstrip("\r\n")
        else:
            keep = " (Enter keeps the saved one)" * ("mqtt.password_file" in self.values)
            self.password = self.answer(f"Its password{keep}", None, "", secret=True) or None
        check_broker(self.config.mqtt, self.password)
        say("  The broker accepts the connection.")

    def choose_router(self, radio: Radio | None, router: str | None, channel: str | None) -> None:
        if not radio:
            heard = list(senders(from_source(self.config)(ONE_CHANNEL_S), ONE_CHANNEL_S).values())
            if not heard:
                raise CsiSenseError(
                    f"no CSI arrives on {self.config.listen}: start the machine that sends it"
                )
        elif channel:
            heard = scan_and_return(self.config, radio, [Channel.parse(channel)], ONE_CHANNEL_S)
        else:
            heard = scan_and_return(self.config, radio, [])
        gateway = network.gateway_hardware_address(self.host)
        print_senders(heard, gateway)
        known = (sender for sender in heard if sender.link.sender == self.config.sensing.sender)
        # A guess is offered to a person, but never taken for a script: it may be a neighbour's.
        likely = (sender for sender in heard if self.asks and sender.resembles(gateway))
        default = next((sender.address for sender in (*known, *likely)), None)
        question = "Which is your router? Its label or settings page shows the address. Number or address"
        chosen = self.until_right(router, lambda: _pick(heard, self.answer(question, router, default)))
        self.values["sensing.sender"] = chosen.address
        if radio and chosen.channel:
            self.values["radio.channel"] = str(chosen.channel)
            with radio.held():
                radio.tune(chosen.channel)

    def choose_traffic(self, target: str | None) -> None:
        question = "A mains-powered Wi-Fi device to ping for steady packets, such as a TV (IP address)"
        if self.ask("traffic.target", question, target):
            config = self.config
            address = traffic.resolve(str(config.traffic.target), network.gateway(self.host))
            rise = traffic.check(address, config.traffic.rate_hz, from_source(config), config.sensing.sender)
            say(f"  {rise}")

    def save(self) -> None:
        if self.password is not None:
            owner = int(self.host.inspect("id", "-u", USER))
            self._keep("mqtt.password_file", PASSWORD_FILE, self.password.encode(), 0o600, owner)
        # The service cannot see home folders.
        if (authority := self.config.mqtt.ca_file) and not authority.is_relative_to("/etc"):
            self._keep("mqtt.ca_file", CA_FILE, authority.read_bytes(), 0o644)
        old, new = self.host.path(SYSTEM_CONFIG).read_bytes(), config_text(self.values).encode()
        if old != new:
            self.host.write(f"{SYSTEM_CONFIG}.bak", old)
            self.host.write(SYSTEM_CONFIG, new)
        say(f"Saved {SYSTEM_CONFIG}.")

    def _keep(self, key: str, file: Path, content: bytes, mode: int, owner: int | None = None) -> None:
        self.host.write(file, content, mode, owner)
        self.values[key] = str(self.host.path(file).resolve())

    def calibrate(self, wanted: bool | None, seconds: float, delay_s: float) -> None:
        client = Client(self.config.sockets)
        for _ in countdown(START_S):
            if client.running():
                break
            time.sleep(0.1)
        if wanted is None:
            status = client.status()
            wanted = EMPTY not in status.profile.seconds
            question = f"Record the empty room? You get {delay_s:g} s to leave, and stay out {seconds:g} s"
            wanted = typer.confirm(question, wanted, err=True) if self.asks else wanted
        if wanted:
            guide(client, [EMPTY], seconds, delay_s)


def _pick(heard: list[Sender], text: str) -> Sender:
    if not text:
        raise CsiSenseError("say which sender is your router, with --router ADDRESS")
    by_number = {str(number): sender for number, sender in enumerate(heard, 1)}
    if text.strip() in by_number:
        return by_number[text.strip()]
    address = parse_address(text)
    for sender in heard:
        if sender.link.sender == address:
            return sender
    raise CsiSenseError(f"{format_address(address)} was not heard: pick one of the senders listed")
