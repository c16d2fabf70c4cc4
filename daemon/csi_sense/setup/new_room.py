"""Adding a room: hear every receiver, have the user walk, and keep the links that noticed."""

import re
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass

import typer

from csi_sense.capture.sources import Source
from csi_sense.config.first_room import FirstRoom, record_first_room
from csi_sense.config.keys import Config
from csi_sense.config.receivers import Entry, find_name, parse_receivers
from csi_sense.config.rooms import RoomConfig, own_radio
from csi_sense.config.values import parse_listen
from csi_sense.errors import CsiSenseError, explained
from csi_sense.ipc.client import Client
from csi_sense.names import parse_name
from csi_sense.radio import traffic
from csi_sense.radio.listening import directly, from_daemon, hear
from csi_sense.radio.nexutil import Radio
from csi_sense.radio.scan import borrowed
from csi_sense.radio.senders import Listen
from csi_sense.radio.wanted import nexmon_receiver
from csi_sense.setup import boards
from csi_sense.setup.draft import Draft
from csi_sense.setup.links import Heard, Trial, heard_senders, proposal, trials
from csi_sense.setup.questions import NONE, Questions
from csi_sense.setup.rooms import spell_out, unused_name, with_links, without_link
from csi_sense.setup.walk import MOVE, WALK_DELAY_S, WALK_S, send_walker
from csi_sense.terminal import say

STILL_S = 5.0


@dataclass(frozen=True)
class RoomFlags:
    serial: Sequence[str] = ()
    baud: int | None = None
    listen: str | None = None
    only_from: str | None = None
    seconds: float = WALK_S
    delay_s: float = WALK_DELAY_S

    @property
    def names_boards(self) -> bool:
        """Then only those are heard."""
        return bool(self.serial or self.listen)


def is_blank(config: Config) -> bool:
    """Nothing says that the receiver and the room which this config implies have ever been in use."""
    is_set = config.receivers or config.listen or config.radio.channel or config.sensing.sender is not None
    return not (is_set or config.rooms or config.room().profile.exists() or _hears_frames(config))


def _hears_frames(config: Config) -> bool:
    with suppress(CsiSenseError):
        return any(status.health.frames_received for status in Client(config.sockets).statuses())
    return False


class NewRoom:
    """The draft changes only if `add` succeeds."""

    def __init__(self, draft: Draft, questions: Questions, flags: RoomFlags, name: str) -> None:
        self._draft, self._questions, self._flags = draft, questions, flags
        self._name, self._before = parse_name(name), draft.config
        self._boards: dict[str, Entry] = {}
        """Those that the config does not have yet."""
        self._rooms: list[RoomConfig] = []
        self._known: dict[str, str] = {}
        """The config's receivers, each with its name in the running daemon."""

    def add(self) -> None:
        values = self._draft.values
        try:
            if not is_blank(self._before):
                spell_out(self._draft)
                self._rooms = self._draft.config.all_rooms
                self._known = dict(zip(self._draft.config.sources, self._before.sources, strict=True))
            self._find_boards()
            self._choose(self._try_links())
        except CsiSenseError:
            self._draft.values = values
            raise
        if self._rooms and not self._before.rooms:
            # The daemon would note it too, but it may not start before that room is removed again.
            record_first_room(self._before.state_dir, FirstRoom(self._before.name, listed=True))

    def _find_boards(self) -> None:
        flags, known = self._flags, list(self._before.sources.values())
        found: list[Entry | None] = [{"serial": port} for port in flags.serial]
        if flags.listen:
            with explained("--listen"):
                found.append(boards.network_board(parse_listen(flags.listen), flags.only_from))
        if not flags.names_boards:
            found += boards.usb_boards(self._draft.host, known)
            try:
                found.append(boards.network_board(boards.next_udp_port(known), flags.only_from))
            except CsiSenseError as error:
                say(str(error))
        for entry in filter(None, found):
            baud = {"baud": str(flags.baud)} if flags.baud is not None and "serial" in entry else {}
            name = unused_name("usb" if "serial" in entry else "udp", self._known | self._boards)
            self._boards[name] = {**entry, **baud}

    @contextmanager
    def _listeners(self) -> Iterator[dict[str, Listen]]:
        config, sources = self._before, self._sources
        listeners = {name: directly(sources[name]) for name in self._boards}
        with ExitStack() as stack:
            if self._known and not self._flags.names_boards:
                running = Client(config.sockets).running()
                for name, there in self._known.items():
                    listeners[name] = from_daemon(config, there) if running else directly(sources[name])
                try:
                    self._prepare_air(stack, with_traffic=not running)
                except CsiSenseError as error:  # Boards may be heard all the same.
                    say(f"  {error}")
            yield listeners

    def _prepare_air(self, stack: ExitStack, with_traffic: bool) -> None:
        config, host = self._before, self._draft.host
        if config.radio.channel and nexmon_receiver(config) is not None:
            radio = Radio(host, config.interface)
            stack.enter_context(borrowed(radio, config))
            radio.tune(config.radio.channel)  # Without the sender filter.
        if with_traffic and (steady := traffic.traffic_for(config, host)):
            stack.enter_context(traffic.flowing(steady))

    @property
    def _sources(self) -> dict[str, Source]:
        return parse_receivers({**self._draft.config.receivers, **self._boards})

    def _try_links(self) -> list[Trial]:
        flags = self._flags
        with self._listeners() as listeners:
            say(f"Listening for {STILL_S:g} s. Everybody should keep still.")
            still = hear(listeners, STILL_S)
            self._show_heard(still)
            listeners = {name: listen for name, listen in listeners.items() if still[name]}
            if not listeners:
                raise CsiSenseError(
                    "no receiver hears anything: plug in a board with CSI firmware (docs/esp32.md), "
                    "name it with --serial and --baud or --listen, or run `sudo csi-sense doctor`"
                )
            send_walker(self._name, flags.seconds, flags.delay_s)
            walk = hear(listeners, flags.seconds)
        say("\aYou can stop.")
        return trials(still, STILL_S, walk, flags.seconds, self._before.sensing.threshold)

    def _show_heard(self, still: Heard) -> None:
        for name, batches in still.items():
            heard = (f"{each.address} ({each.rate_hz:.0f}/s)" for each in heard_senders(batches, STILL_S))
            typer.echo(f"{name}, on {self._sources[name]}, hears {', '.join(heard) or 'nothing'}")

    def _owner(self, trial: Trial) -> tuple[str, int] | None:
        """The room that has this link, and the link's place there."""
        links = [
            (room.name, place, link)
            for room in self._rooms
            for place, link in enumerate(room.links)
            if link.receiver == trial.receiver
        ]
        pinned = [(room, place) for room, place, link in links if link.sender == trial.sender.link.sender]
        bare = [(room, place) for room, place, link in links if link.sender is None and trial.is_busiest]
        return next(iter(pinned + bare), None)

    def _choose(self, found: list[Trial]) -> None:
        for number, trial in enumerate(found, 1):
            owner = self._owner(trial)
            link = f"{trial.receiver}/{trial.sender.address}"
            typer.echo(f"{number:2}  {link:26}{trial.outcome}{f' (in {owner[0]})' if owner else ''}")
        proposed = proposal(found, lambda trial: self._owner(trial) is None)
        if not proposed:
            if not self._questions.asks or not found:
                raise CsiSenseError(f"no free link noticed the walk, so nothing was changed: {MOVE}")
            say(f"No free link noticed the walk: {MOVE}.")
        default = " ".join(str(found.index(trial) + 1) for trial in proposed) or NONE
        question = f"The links of {self._name}, by number. Take only senders of your own that stay put"

        def ask() -> bool:
            chosen = _picked(found, self._questions.answer(question, None, default))
            if chosen:
                self._write(chosen, found)
            return bool(chosen)

        if not self._questions.until_right(None, ask):
            raise CsiSenseError("no link was chosen, so nothing was changed")

    def _write(self, chosen: list[Trial], found: list[Trial]) -> None:
        config = self._draft.config
        owners = {owner for trial in chosen if (owner := self._owner(trial))}
        if any(find_name(self._name, [room]) for room, _ in owners):
            raise CsiSenseError(f"{self._name} has that link already")
        rooms = config.rooms
        for room, place in sorted(owners, reverse=True):
            rooms = without_link(rooms, room, place)
        used = {trial.receiver for trial in chosen}
        receivers = {
            **config.receivers,
            **{name: self._boards[name] for name in self._boards if name in used},
        }
        own = own_radio(parse_receivers(receivers)) if config.sensing.sender is not None else None
        links = [_link_text(trial, found, pinned=trial.receiver == own) for trial in chosen]
        self._draft.change({"receivers": receivers, "rooms": with_links(rooms, self._name, links)})


def _link_text(trial: Trial, found: Sequence[Trial], pinned: bool) -> str:
    """A board that hears one sender stays bare, and so outlives a change of router."""
    is_alone = sum(other.receiver == trial.receiver for other in found) == 1
    return trial.receiver if is_alone and not pinned else f"{trial.receiver}/{trial.sender.address}"


def _picked(found: Sequence[Trial], text: str) -> list[Trial]:
    by_number = {str(number): trial for number, trial in enumerate(found, 1)}
    numbers = [] if text.strip().lower() == NONE else list(dict.fromkeys(re.findall(r"[^\s,]+", text)))
    if strays := [number for number in numbers if number not in by_number]:
        raise CsiSenseError(f"{strays[0][:40]!r} is not one of the numbers listed")
    return [by_number[number] for number in numbers]
