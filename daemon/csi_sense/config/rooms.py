"""The `rooms` section: each room's links and settings."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from csi_sense.capture.sources import Interface, Source
from csi_sense.config.receivers import Entry, Table, find_name, named_entries, single
from csi_sense.errors import CsiSenseError, explained
from csi_sense.names import format_address, parse_address, parse_number
from csi_sense.pipeline.settings import SENSING_RANGES, LinkChoice, Sensing

MOST_ROOMS = 16
MOST_LINKS_A_ROOM = 8


@dataclass(frozen=True)
class RoomConfig:
    name: str
    links: tuple[LinkChoice, ...]
    sensing: Sensing
    folder: Path
    """For its profile, its adjusted settings and what it has learnt."""
    is_first: bool
    """It has the folder and the ids of a config without `rooms`."""

    @property
    def profile(self) -> Path:
        return self.folder / "profile.zip"

    @property
    def receivers(self) -> list[str]:
        return list(dict.fromkeys(link.receiver for link in self.links))


def link_text(link: LinkChoice) -> str:
    """As the config has it."""
    return link.receiver if link.sender is None else f"{link.receiver}/{format_address(link.sender)}"


def own_radio(sources: Mapping[str, Source]) -> str:
    """The receiver that `sensing.sender` pins: this machine's Nexmon radio, or else the first."""
    return next(
        (name for name, source in sources.items() if isinstance(source, Interface)), next(iter(sources))
    )


def bare_link(receiver: str, sources: Mapping[str, Source], sensing: Sensing) -> LinkChoice:
    return LinkChoice(receiver, sensing.sender if receiver == own_radio(sources) else None)


def parse_rooms(
    table: Table, sources: Mapping[str, Source], sensing: Sensing
) -> dict[str, tuple[list[LinkChoice], Sensing]]:
    rooms: dict[str, tuple[list[LinkChoice], Sensing]] = {}
    owners: dict[LinkChoice, str] = {}
    for name, entry in named_entries("rooms", table, MOST_ROOMS).items():
        settings = _sensing(f"rooms.{name}", entry, sensing)
        with explained(f"rooms.{name}.links"):
            links = [_link(text, sources, sensing) for text in _link_texts(entry)]
            for link in links:
                if link in owners:
                    raise CsiSenseError(f"{link_text(link)} is already a link of {owners[link]}")
                owners[link] = name
        rooms[name] = links, settings
    return {
        name: ([_leaving_others(link, list(owners)) for link in links], settings)
        for name, (links, settings) in rooms.items()
    }


def _link_texts(entry: Entry) -> list[str]:
    texts = entry.get("links", [])
    texts = [texts] if isinstance(texts, str) else texts
    if not 0 < len(texts) <= MOST_LINKS_A_ROOM:
        raise CsiSenseError(f"a room needs 1 to {MOST_LINKS_A_ROOM}, each as RECEIVER or RECEIVER/SENDER")
    return texts


def _link(text: str, sources: Mapping[str, Source], sensing: Sensing) -> LinkChoice:
    name, _, sender = text.partition("/")
    if not (receiver := find_name(name, sources)):
        known = ", ".join(sources) or "none"
        raise CsiSenseError(f"there is no receiver {name[:80]!r}; `receivers` has {known}")
    return LinkChoice(receiver, parse_address(sender)) if sender else bare_link(receiver, sources, sensing)


def _leaving_others(link: LinkChoice, every_link: list[LinkChoice]) -> LinkChoice:
    if link.sender is not None:
        return link
    named = (other.sender for other in every_link if other.receiver == link.receiver)
    return replace(link, taken=frozenset(sender for sender in named if sender is not None))


def _sensing(key: str, entry: Entry, sensing: Sensing) -> Sensing:
    values = {}
    for name in entry.keys() - {"links"}:
        with explained(f"{key}.{name[:80]}"):
            if name not in SENSING_RANGES:
                raise CsiSenseError(f"no such key; a room has links, {', '.join(SENSING_RANGES)}")
            values[name] = parse_number(single(entry, name), *SENSING_RANGES[name])
    return adjusted(sensing, values)


def adjusted(sensing: Sensing, values: Mapping[str, float]) -> Sensing:
    return Sensing(sensing.sender, **{key: values.get(key, getattr(sensing, key)) for key in SENSING_RANGES})
