"""Which room has the state folder itself, and the Home Assistant ids that go with it.

A config without `rooms` has one room, which keeps both when others join it. Those get `rooms/<name>/`.
"""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import msgspec

from csi_sense.storage import replacing

FILE_NAME = "first-room.json"


class FirstRoom(msgspec.Struct, frozen=True):
    name: str
    listed: bool
    """It has been in `rooms`, where a name that goes is a room removed, and not one renamed."""
    version: int = 1


def own_folder(state_dir: Path, name: str) -> Path:
    return state_dir / "rooms" / name.casefold()


def _recorded(state_dir: Path) -> FirstRoom | None:
    try:
        return msgspec.json.decode((state_dir / FILE_NAME).read_bytes(), type=FirstRoom)
    except (OSError, msgspec.DecodeError):
        return None


def first_room(state_dir: Path, names: Sequence[str], listed: bool) -> str | None:
    """Of these rooms, which come likeliest first. None if it has been removed."""
    recorded = _recorded(state_dir)
    for name in names:
        if recorded and name.casefold() == recorded.name.casefold():
            return name
    if recorded and recorded.listed and listed:
        return None
    with suppress(OSError):
        names = [name for name in names if not own_folder(state_dir, name).exists()]
    return names[0] if names else None


def record_first_room(state_dir: Path, room: FirstRoom) -> None:
    if _recorded(state_dir) != room:
        with suppress(OSError), replacing(state_dir / FILE_NAME) as file:
            file.write(msgspec.json.encode(room))
