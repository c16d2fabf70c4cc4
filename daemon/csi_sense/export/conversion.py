"""An array of CSI as a capture."""

from itertools import chain
from pathlib import Path
from typing import NamedTuple

from csi_sense.capture.arrays.description import Description
from csi_sense.capture.arrays.reading import read_array
from csi_sense.capture.frames import in_pieces
from csi_sense.capture.writer import FILE_HEADER, pcap_records
from csi_sense.errors import CsiSenseError
from csi_sense.storage import replacing


class Converted(NamedTuple):
    frames: int
    seconds: float


def convert(array: Path, told: Description, capture: Path) -> Converted:
    """The capture appears only once it is whole, and its folder only once the array makes sense."""
    scratch = next(folder for folder in capture.absolute().parents if folder.is_dir())
    pieces = in_pieces(read_array(array, told, scratch))
    first, count = next(pieces), 0
    try:
        capture.parent.mkdir(parents=True, exist_ok=True)
        with replacing(capture, mode=0o644) as file:
            file.write(FILE_HEADER)
            for frames in chain([first], pieces):
                file.write(pcap_records(frames))
                count += len(frames)
    except OSError as error:
        raise CsiSenseError(f"{capture}: {error.strerror}") from error
    return Converted(count, float(frames.time[-1] - first.time[0]))
