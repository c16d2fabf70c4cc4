"""The router that a Nexmon radio listens to, and the traffic that makes it send."""

import sys
from contextlib import ExitStack
from dataclasses import dataclass

import typer

from csi_sense.errors import CsiSenseError
from csi_sense.names import format_address, parse_address
from csi_sense.radio import country, network, traffic
from csi_sense.radio.listening import from_source
from csi_sense.radio.nexutil import Radio
from csi_sense.radio.pings import Pings
from csi_sense.radio.scan import DWELL_S, SLOW_BEACONS, borrowed, scan
from csi_sense.radio.senders import Sender, sender_table, senders
from csi_sense.radio.tunings import EVERY_TUNING, to_search
from csi_sense.radio.wanted import nexmon_links, sender_filter
from csi_sense.setup.draft import Draft
from csi_sense.setup.questions import NONE, Questions
from csi_sense.terminal import say

ONE_CHANNEL_S = 2.0
TRAFFIC_QUESTION = "Steady traffic: the IP address of a mains-powered Wi-Fi device to ping, broadcast or none"
UNHEARD = f"the router was not heard: {SLOW_BEACONS}; name a device on its Wi-Fi as the traffic target"


@dataclass(frozen=True)
class RouterFlags:
    country: str | None = None
    router: str | None = None
    channel: str | None = None
    traffic_target: str | None = None


@dataclass(frozen=True)
class RouterDialogue:
    draft: Draft
    questions: Questions
    flags: RouterFlags
    radio: Radio | None
    """None where another machine sends its frames here."""

    def run(self) -> None:
        self.questions.until_right(self.flags.country, self._choose_country)
        while not self._find_router():
            if self.flags.traffic_target is not None or not self.questions.asks:
                raise CsiSenseError(UNHEARD)
            say(f"  {UNHEARD}")
        self.test_traffic()

    def _choose_country(self) -> None:
        host, flag = self.draft.host, self.flags.country
        if not self.radio or (flag is None and country.current(host)):
            return
        if code := self.questions.answer("The Wi-Fi country, such as GB or US", flag, None):
            country.choose(host, code)
        elif country.is_blocked(host, self.radio.interface):
            raise CsiSenseError("no Wi-Fi country is set, so the radio is off: give --country, such as GB")

    def _find_router(self) -> bool:
        """The traffic comes first, since some routers cannot be heard without it."""
        known = self.draft.config.sensing.sender is not None
        self.ask_traffic(NONE if known or not self.questions.asks else traffic.BROADCAST)
        with ExitStack() as stack:
            # Broadcasts would not help: they go at the beacons' own rate.
            if isinstance(pings := traffic.traffic_for(self.draft.config, self.draft.host), Pings):
                stack.enter_context(traffic.flowing(pings))
            heard = self._scan(self.radio) if self.radio else self._listen()
        if not heard:
            return False
        gateway = network.gateway_hardware_address(self.draft.host)
        typer.echo(sender_table(heard, gateway))
        return self.questions.until_right(self.flags.router, lambda: self._choose_router(heard, gateway))

    def _scan(self, radio: Radio) -> list[Sender]:
        config, channel = self.draft.config, self.flags.channel
        tunings, dwell_s = (to_search(channel), ONE_CHANNEL_S) if channel else (EVERY_TUNING, DWELL_S)
        with borrowed(radio, config), typer.progressbar(tunings, label="Listening", file=sys.stderr) as shown:
            return scan(radio, from_source(config), shown, dwell_s)

    def _listen(self) -> list[Sender]:
        config = self.draft.config
        if heard := senders(from_source(config)(ONE_CHANNEL_S), ONE_CHANNEL_S):
            return list(heard.values())
        raise CsiSenseError(f"no CSI arrives on {config.listen}: start the machine that sends it")

    def _choose_router(self, heard: list[Sender], gateway: int | None) -> bool:
        pinned = self.draft.config.sensing.sender
        known = (sender for sender in heard if sender.link.sender == pinned)
        # A guess is offered to a person, but never taken for a script: it may be a neighbour's.
        likely = (sender for sender in heard if self.questions.asks and sender.resembles(gateway))
        default = next((sender.address for sender in (*known, *likely)), None)
        question = (
            "Which is your router? Its label or settings page shows the address. Number, address or none"
        )
        text = self.questions.answer(question, self.flags.router, default).strip()
        if text.lower() == NONE:
            return False
        chosen = _pick(heard, text)
        self.draft.change({"sensing.sender": chosen.address})
        if self.radio and chosen.channel:
            self.draft.change({"radio.channel": str(chosen.channel)})
            config = self.draft.config
            if all(link.sender != chosen.link.sender for link in nexmon_links(config)):
                say("  No room listens to it yet: add it to one with `csi-sense room add NAME`.")
        return True

    def ask_traffic(self, default: str) -> None:
        def ask() -> None:
            nonlocal default
            self.draft.ask(self.questions, "traffic.target", TRAFFIC_QUESTION, flag, default)
            try:
                traffic.traffic_for(self.draft.config, self.draft.host)
            except CsiSenseError:
                self.draft.change({"traffic.target": None})  # Or it would be offered again.
                default = NONE
                raise

        flag = self.flags.traffic_target
        self.questions.until_right(flag, ask)

    def test_traffic(self) -> None:
        """Until one kind is heard, or the user does without."""
        config, host = self.draft.config, self.draft.host
        if self.radio and config.radio.channel:
            with self.radio.held():
                self.radio.tune(
                    config.radio.channel, _with_router(sender_filter(config), config.sensing.sender)
                )
        while chosen := traffic.traffic_for(self.draft.config, host):
            try:
                say(f"  {traffic.check(chosen, from_source(config), config.sensing.sender)} {chosen.cost}")
                return
            except CsiSenseError as error:
                if self.flags.traffic_target is not None or not self.questions.asks:
                    raise
                say(f"  {error}")
            self.draft.change({"traffic.target": None})
            self.ask_traffic(traffic.BROADCAST if isinstance(chosen, Pings) else NONE)


def _with_router(senders: list[int], router: int | None) -> list[int]:
    return senders if router in senders else []


def _pick(heard: list[Sender], text: str) -> Sender:
    if not text:
        raise CsiSenseError("say which sender is your router, with --router ADDRESS")
    by_number = {str(number): sender for number, sender in enumerate(heard, 1)}
    if text in by_number:
        return by_number[text]
    address = parse_address(text)
    for sender in heard:
        if sender.link.sender == address:
            return sender
    raise CsiSenseError(f"{format_address(address)} is not among those heard; {SLOW_BEACONS}")
