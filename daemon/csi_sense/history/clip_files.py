"""A clip's frames, to and from its files: one capture a link."""

import gzip
from collections.abc import Iterable, Mapping
from pathlib import Path

from csi_sense.capture.files import read_csi
from csi_sense.capture.frames import Frames
from csi_sense.capture.writer import pcap_pieces
from csi_sense.history.clips import Clip, Clips
from csi_sense.storage import make_folder


def write_clip(clips: Clips, clip: Clip, links: Mapping[int, Iterable[Frames]]) -> None:
    """Fills in `clip.files`. Not synced: a clip is not worth the wear, and a cut one still replays."""
    for place, batches in links.items():
        path = clips.path(clip, place)
        for folder in reversed(path.parents[:3]):
            make_folder(folder)
        clip.files[place] = str(path)
        try:
            with gzip.open(path, "wb", compresslevel=1) as file:
                file.writelines(pcap_pieces(batches))
        except OSError:
            clip.remove()
            raise


def read_clip(clip: Clip) -> dict[int, list[Frames]]:
    return {place: list(read_csi(Path(file))) for place, file in clip.files.items()}
