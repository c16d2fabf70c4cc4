"""The questions of `csi-sense setup`, in their order, up to a running service."""

import time
from dataclasses import dataclass

from csi_sense.config.receivers import is_loopback
from csi_sense.errors import CsiSenseError
from csi_sense.ipc.client import Client
from csi_sense.radio.listening import countdown
from csi_sense.radio.nexutil import Radio
from csi_sense.radio.wanted import nexmon_links, nexmon_receiver
from csi_sense.setup.broker import BrokerFlags, choose_broker, keep_login
from csi_sense.setup.draft import Draft
from csi_sense.setup.new_room import NewRoom, RoomFlags, is_blank
from csi_sense.setup.questions import NONE, Questions
from csi_sense.setup.rooms import OWN_RADIO, spell_out, unused_name
from csi_sense.setup.router import RouterDialogue, RouterFlags
from csi_sense.terminal import say

START_S = 60.0


@dataclass(frozen=True)
class Wizard:
    draft: Draft
    questions: Questions
    name: str | None
    broker: BrokerFlags
    router: RouterFlags
    rooms: RoomFlags
    open_dashboard: bool | None

    def run(self) -> None:
        draft, questions = self.draft, self.questions
        radio = self._own_radio()  # Before any typing.
        questions.until_right(self.name, self._choose_name)
        password = questions.until_right(
            self.broker.broker, lambda: choose_broker(draft, questions, self.broker)
        )
        # The service's own traffic would hide whether the chosen kind makes any difference.
        with draft.service_stopped():
            self._choose_links(radio)
            while questions.confirm("Add another room, or a board to a room?", None, False):
                self._add_room(questions.answer("The room's name", None, None))
            self._choose_dashboard()
            keep_login(draft, password)
            draft.save()
        client = Client(draft.config.sockets)
        for _ in countdown(START_S):
            if client.running():
                break
            time.sleep(0.1)

    def _own_radio(self) -> Radio | None:
        """None for a sensor that has only boards, or another machine's frames."""
        config, demanded = self.draft.config, self.router.channel is not None
        radio = Radio(self.draft.host, config.interface)
        try:
            radio.require_usable()
        except CsiSenseError as error:
            if demanded or (nexmon_links(config) and not is_blank(config)):
                raise
            if is_blank(config):
                self._agree_on_boards(error)
            return None
        if nexmon_receiver(config) is not None or (demanded and not config.receivers):
            return radio
        question = "Use this Pi's Nexmon radio too?"
        if not (config.receivers and self.questions.confirm(question, demanded or None, False)):
            return None
        spell_out(self.draft)
        name = unused_name(OWN_RADIO, config.receivers)
        self.draft.change({"receivers": {**config.receivers, name: {"interface": config.interface}}})
        return radio

    def _agree_on_boards(self, why_no_radio: CsiSenseError) -> None:
        if not self.questions.asks:
            raise CsiSenseError(f"{why_no_radio}; for ESP32 boards, run `csi-sense room add NAME` first")
        say(f"This machine's own radio cannot sense: {why_no_radio}")
        if not self.questions.confirm("Set up with ESP32 boards alone?", None, False):
            raise CsiSenseError("nothing was changed")

    def _choose_name(self) -> None:
        config = self.draft.config
        if not config.rooms:
            self.draft.ask(self.questions, "name", "Name of this room", self.name, config.name)
        elif self.name is not None:
            config.room(self.name)  # Rooms have their own names, so it can only be one of those.

    def _choose_links(self, radio: Radio | None) -> None:
        config = self.draft.config
        dialogue = RouterDialogue(self.draft, self.questions, self.router, radio)
        if radio or config.listen:
            dialogue.run()
            return
        while not (config.receivers or self._add_room(config.name)):
            if not self.questions.confirm("Try again?", None, self.questions.asks):
                raise CsiSenseError("there is no receiver yet, so nothing was saved")
        # Most boards' firmware makes its own traffic.
        if self.router.traffic_target is not None:
            dialogue.ask_traffic(NONE)
            dialogue.test_traffic()

    def _choose_dashboard(self) -> None:
        if self.open_dashboard is None and not self.draft.has_dashboard:
            return
        address = self.draft.config.dashboard.listen
        is_open = not is_loopback(address.host)
        question = "Open the dashboard to phones on your network? They need its link, and it is not encrypted"
        if self.questions.confirm(question, self.open_dashboard, is_open) != is_open:
            self.draft.change({"dashboard.listen": f"{'127.0.0.1' if is_open else '0.0.0.0'}:{address.port}"})

    def _add_room(self, name: str) -> bool:
        try:
            NewRoom(self.draft, self.questions, self.rooms, name).add()
        except CsiSenseError as error:
            say(f"  {error}")
            return False
        return True
