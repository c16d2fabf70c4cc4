"""Two public data sets whose file names say who did what where: Widar3 and Proto-CSNet."""

import re
from collections.abc import Iterator
from pathlib import Path

from csi_sense.errors import CsiSenseError
from csi_sense.names import parse_label
from csi_sense_train.data.entries import Entry

WIDAR3 = re.compile(r"(?P<person>[^-]+)-(?P<label>\d+)-(?P<position>\d+)-(?P<orientation>\d+)-\d+(?=-r\d+$)")
WIDAR3_FOLDER = re.compile(r"(?P<day>\d{8})|(?P<room>room.?\d+)")
PROTO_CSNET = re.compile(r"(?P<label>.+)-(?P<person>p\d+)-\d+$")
RESPELT = {"squart": "squat"}


def _dat_files(folder: Path) -> list[Path]:
    return sorted(p for p in folder.rglob("*") if p.suffix.lower() == ".dat" and not p.name.startswith("."))


def _read_name(path: Path) -> tuple[str, dict[str, str]] | None:
    """The name without its receiver, and the label with the factors."""
    above = [part.lower() for part in path.absolute().parent.parts]
    if named := WIDAR3.match(path.stem.lower()):
        folders = filter(None, map(WIDAR3_FOLDER.fullmatch, above))
        return named[0], {str(found.lastgroup): found[0] for found in folders} | named.groupdict()
    if (named := PROTO_CSNET.match(path.stem.lower())) and len(above) > 1:
        return named[0], {"room": above[-2]} | named.groupdict()
    return None


def holds_named_files(folder: Path) -> bool:
    return any(map(_read_name, _dat_files(folder)))


def named_entries(folder: Path) -> Iterator[Entry]:
    """Widar3's files for the receivers of one gesture are one entry."""
    groups: dict[Path, tuple[dict[str, str], list[Path]]] = {}
    for path in _dat_files(folder):
        if not (read := _read_name(path)):
            raise CsiSenseError(
                f"{path} should be named like user1-2-3-4-5-r6.dat or ROOM/walk/walk-p1-2.dat, "
                "as those around it are; or list the files in a manifest"
            )
        name, factors = read
        groups.setdefault(path.with_name(name), (factors, []))[1].append(path)
    for factors, paths in groups.values():
        label = parse_label(factors.pop("label"))
        yield Entry(tuple(paths), RESPELT.get(label, label), factors)
