"""Folders of labelled captures: `DIR/<label>/*`, each with optional notes in a `.json` beside it."""

from __future__ import annotations

import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from csi_sense.capture.files import holds_csi, read_csi
from csi_sense.capture.frames import Frames
from csi_sense.errors import CsiSenseError, explained
from csi_sense.names import parse_label

NOTES_VERSION = 1
SUFFIXES = (".pcap", ".pcapng", ".cap", ".dat", ".csi")
"""Files of any other name count only if they hold CSI."""


@dataclass(frozen=True)
class Recording:
    label: str
    path: Path

    def frames(self) -> Iterator[Frames]:
        return read_csi(self.path)

    def notes(self) -> dict[str, str]:
        """Room, person and whatever else was noted when it was recorded."""
        path = notes_path(self.path)
        if not path.exists():
            return {}
        with explained(f"{path}"):
            try:
                stored = json.loads(path.read_bytes())
                if stored["version"] > NOTES_VERSION:
                    raise CsiSenseError("written by a newer release of csi-sense; upgrade to read it")
                return {key: str(value) for key, value in stored["notes"].items()}
            except (ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
                raise CsiSenseError('expected {"version": 1, "notes": {"room": "..."}}') from error


def notes_path(capture: Path) -> Path:
    return (capture.with_suffix("") if capture.suffix.lower() == ".gz" else capture).with_suffix(".json")


def write_notes(capture: Path, notes: Mapping[str, str]) -> None:
    with notes_path(capture).open("x", encoding="utf-8") as file:
        json.dump({"version": NOTES_VERSION, "notes": notes}, file, indent=2)


def find_recordings(folder: Path) -> list[Recording]:
    """Every capture in the folder's label folders, in order of name."""
    recordings = []
    with explained(f"{folder}"):
        for labelled in filter(Path.is_dir, _visible(folder)):
            captures = filter(_is_capture, _visible(labelled))
            recordings += [Recording(parse_label(labelled.name), path) for path in captures]
        if not recordings:
            raise CsiSenseError("no recordings; it should hold a folder a label, such as walking/take-1.pcap")
    return recordings


def _is_capture(path: Path) -> bool:
    return path.name.lower().removesuffix(".gz").endswith(SUFFIXES) or (path.is_file() and holds_csi(path))


def _visible(folder: Path) -> list[Path]:
    """Without the dot files that macOS and editors leave."""
    return sorted(path for path in folder.iterdir() if not path.name.startswith("."))
