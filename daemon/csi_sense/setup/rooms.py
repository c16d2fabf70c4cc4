"""Changes to the `receivers` and `rooms` sections. Entries that a change does not touch keep their form."""

import itertools
from collections.abc import Mapping, Sequence

from csi_sense.capture.sources import Interface
from csi_sense.config.keys import Config, choose_room
from csi_sense.config.receivers import Entry, Table, find_name
from csi_sense.config.rooms import own_radio
from csi_sense.errors import CsiSenseError
from csi_sense.names import parse_name
from csi_sense.setup.draft import Draft

OWN_RADIO = "pi"


def unused_name(stem: str, taken: Mapping[str, object]) -> str:
    names = itertools.chain([stem], (f"{stem}-{number}" for number in itertools.count(2)))
    return next(name for name in names if not find_name(name, taken))


def spell_out(draft: Draft) -> None:
    """Write the one receiver and the one room that a config implies, so that others can join them."""
    config = draft.config
    if not config.receivers:
        key, place = ("listen", str(config.listen)) if config.listen else ("interface", config.interface)
        draft.change({key: None, "receivers": {OWN_RADIO: {key: place}}})
    if not config.rooms:
        # As bare receivers, so that `sensing.sender` goes on pinning the router.
        draft.change({"rooms": {config.name: {"links": list(draft.config.sources)}}})


def link_texts(entry: Entry) -> list[str]:
    links = entry.get("links", [])
    return [links] if isinstance(links, str) else list(links)


def key_of(name: str, table: Table) -> str | None:
    """As the file has it, with its own spacing and letter case."""
    return next((key for key in table if find_name(name, [parse_name(key)])), None)


def with_links(rooms: Table, name: str, links: Sequence[str]) -> Table:
    key = key_of(name, rooms) or name
    entry = rooms.get(key, {})
    return {**rooms, key: {**entry, "links": [*link_texts(entry), *links]}}


def without_link(rooms: Table, name: str, place: int) -> Table:
    key = key_of(name, rooms) or name
    links = link_texts(rooms[key])
    if len(links) == 1:
        raise CsiSenseError(f"that is the only link of {name}: choose another, or remove that room first")
    del links[place]
    return {**rooms, key: {**rooms[key], "links": links}}


def remove_room(draft: Draft, name: str) -> list[str]:
    """Returns the receivers that went with it."""
    config = draft.config
    room = config.room(choose_room(name, [room.name for room in config.all_rooms]))
    others = [other for other in config.all_rooms if other is not room]
    if not others:
        raise CsiSenseError(f"{room.name} is the only room: add another first, or stop the service")
    used = {receiver for other in others for receiver in other.receivers}
    freed = [each for each in room.receivers if each not in used and not _is_set_up(config, each)]
    gone = {key_of(each, config.receivers) for each in freed}
    draft.change(
        {
            "rooms": {
                key: entry for key, entry in config.rooms.items() if key != key_of(room.name, config.rooms)
            },
            "receivers": {key: entry for key, entry in config.receivers.items() if key not in gone},
        }
    )
    return freed


def _is_set_up(config: Config, receiver: str) -> bool:
    """The router's address and channel belong to this receiver, and must not pass to another."""
    has_settings = config.sensing.sender is not None or config.radio.channel is not None
    is_radio = isinstance(config.sources[receiver], Interface)
    return receiver == own_radio(config.sources) and (is_radio or has_settings)
