"""Intel 5300 `.dat` files, named as in Widar3 or in Proto-CSNet."""

import re
from collections.abc import Iterator
from pathlib import Path

import csiread
import numpy as np
from scipy import ndimage

from csi_sense.capture.frames import DEFAULT_CHANSPEC
from csi_sense.errors import CsiSenseError, explained
from csi_sense.names import parse_label
from csi_sense_train.data.clips import frames_of
from csi_sense_train.data.measurements import Measurement, Signal

WIDAR3 = re.compile(r"(?P<person>[^-]+)-(?P<label>\d+)-(?P<position>\d+)-(?P<orientation>\d+)-\d+(?=-r\d+$)")
WIDAR3_FOLDER = re.compile(r"(?P<day>\d{8})|(?P<room>room.?\d+)")
PROTO_CSNET = re.compile(r"(?P<label>.+)-(?P<person>p\d+)-\d+$")
RESPELT = {"squart": "squat"}
CLOCK_WRAP = 2**32


def dat_files(folder: Path) -> list[Path]:
    return sorted(p for p in folder.rglob("*") if p.suffix.lower() == ".dat" and not p.name.startswith("."))


def read_dat(path: Path) -> Signal:
    """The first transmit antenna, as each receive antenna heard it."""
    with explained(f"{path}"):
        reader = csiread.Intel(str(path), nrxnum=3, ntxnum=3, if_report=False)
        try:
            reader.read()
        except (ValueError, IndexError) as error:
            raise CsiSenseError(f"not an Intel 5300 log ({error})") from error
        if reader.count < 2:
            raise CsiSenseError("it holds no Intel 5300 CSI")
    csi = reader.get_scaled_csi()[..., 0].transpose(0, 2, 1).astype(np.complex64)
    csi = csi[:, np.abs(csi).any(axis=(0, 2))]
    time = np.unwrap(reader.timestamp_low.astype(np.float64), period=CLOCK_WRAP) / 1e6
    spread = ndimage.zoom(np.abs(csi), (1, 1, 52 / csi.shape[2]), order=1, mode="nearest")
    return Signal(
        time,
        csi,
        [frames_of(time, spread[:, antenna], DEFAULT_CHANSPEC[64]) for antenna in range(csi.shape[1])],
    )


def intel_measurements(folder: Path) -> Iterator[Measurement]:
    """Widar3's files for the receivers of one gesture are one measurement."""
    groups: dict[Path, tuple[dict[str, str], list[Path]]] = {}
    for path in dat_files(folder):
        above = [part.lower() for part in path.absolute().parent.parts]
        if named := WIDAR3.match(path.stem.lower()):
            factors = {
                str(found.lastgroup): found[0] for found in map(WIDAR3_FOLDER.fullmatch, above) if found
            }
        elif named := PROTO_CSNET.match(path.stem.lower()):
            factors = {"room": above[-2]}
        else:
            raise CsiSenseError(
                f"{path} should be named like user1-2-3-4-5-r6.dat or ROOM/walk/walk-p1-2.dat"
            )
        groups.setdefault(path.with_name(named[0]), (factors | named.groupdict(), []))[1].append(path)
    for recording, (factors, paths) in groups.items():
        label = parse_label(factors.pop("label"))
        yield Measurement(recording, RESPELT.get(label, label), factors, [read_dat(path) for path in paths])
