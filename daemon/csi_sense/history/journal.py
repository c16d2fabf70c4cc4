"""The last half hour, a JSON line an entry. Appending outlives a kill, and needs no sync.

Committing them to SQLite as often would wear an SD card with several pages each time.
"""

from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

import msgspec

from csi_sense.history.entries import Entry
from csi_sense.ipc.history import Key

FILE_NAME = "journal-v1.jsonl"
LARGEST_BYTES = 2**22
"""A day of a busy home. It gets that far only while the database takes nothing."""

_encoder = msgspec.json.Encoder()
_decoder: msgspec.json.Decoder[Entry] = msgspec.json.Decoder(Entry)


class Journal:
    def __init__(self, history: Path) -> None:
        self.path = history / FILE_NAME

    def append(self, entries: Iterable[Entry]) -> bool:
        """False if it is full."""
        with self.path.open("ab") as file:
            if file.tell() > LARGEST_BYTES:
                return False
            # The first line break ends whatever a full disk or a power cut left unfinished.
            file.write(b"\n" + _encoder.encode_lines(entries))
        return True

    def read(self) -> dict[Key, Entry]:
        entries: dict[Key, Entry] = {}
        with suppress(FileNotFoundError), self.path.open("rb") as file:
            for line in filter(None, file.read(2 * LARGEST_BYTES).split(b"\n")):
                with suppress(ValueError, RecursionError):
                    entry = _decoder.decode(line)
                    entries[entry.key] = entry
        return entries

    def clear(self) -> None:
        self.path.unlink(missing_ok=True)
