"""Takes from a folder of recordings."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import numpy as np

from csi_sense.calibration.offers import Offer, Spool, followed_in
from csi_sense.calibration.progress import MOST_SECONDS_A_LABEL, check_room_for
from csi_sense.capture.files import read_csi
from csi_sense.capture.frames import first_seconds
from csi_sense.capture.recordings import Recording, find_recordings
from csi_sense.errors import CsiSenseError
from csi_sense.pipeline.settings import UNNAMED
from csi_sense.pipeline.stand_ins import Alias, is_stand_in

Progress = Callable[[int], object] | None


def recordings_in(folder: Path, only: Sequence[str]) -> list[Recording]:
    recordings = [each for each in find_recordings(folder) if not only or each.label in only]
    if missing := set(only) - {each.label for each in recordings}:
        raise CsiSenseError(f"{folder} has no recordings of {min(missing)!r}")
    check_room_for({each.label for each in recordings})
    return recordings


def read_offers(
    recordings: Sequence[Recording],
    sender: int | None,
    alias: Alias | None,
    warn: Callable[[str], object],
    progress: Progress = None,
) -> Iterator[Offer]:
    """The followed link of each recording. Of more than a label holds, the last by name are taken."""
    for label in dict.fromkeys(recording.label for recording in recordings):
        left_s, offers = MOST_SECONDS_A_LABEL, []
        for path in reversed([recording.path for recording in recordings if recording.label == label]):
            frames = _followed(path, left_s, sender, alias, progress)
            if frames.seconds:
                source = path.name.encode(errors="replace").decode()
                offers.append(Offer(label, "file", source, UNNAMED, frames))
            else:
                warn(f"{path}: left out, as it has no usable signal{' from that sender' if sender else ''}")
            if (left_s := left_s - frames.seconds) < 1:
                warn(f"{label}: only {MOST_SECONDS_A_LABEL:.0f} s are used, from {path.name} on")
                break
        if not offers:
            raise CsiSenseError(f"{label}: none of its recordings has usable signal; see `csi-sense inspect`")
        yield from reversed(offers)


def _followed(
    path: Path, most_s: float, sender: int | None, alias: Alias | None, progress: Progress
) -> Spool:
    batches = first_seconds(read_csi(path, progress=progress), most_s)
    if sender is None:
        return followed_in(batches)
    # `record` saved the pinned sender under its alias, tcpdump under its own address.
    names = [sender, alias(sender)] if alias else [sender]
    pinned = followed_in(frames[np.isin(frames.sender, names)] for frames in batches)
    if pinned.seconds:
        return pinned
    # Another install's stand-ins cannot be traced to their senders, so the steadiest will have to do.
    again = first_seconds(read_csi(path), most_s)
    return followed_in(frames[np.vectorize(is_stand_in, [bool])(frames.sender.tolist())] for frames in again)
