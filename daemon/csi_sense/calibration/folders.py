"""Takes from a folder of recordings."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence

from csi_sense.calibration.changes import Alias
from csi_sense.calibration.profile import Take, Takes, signal_seconds
from csi_sense.calibration.progress import MOST_SECONDS_A_LABEL, check_room_for
from csi_sense.capture.files import read_csi
from csi_sense.capture.frames import Frames, first_seconds
from csi_sense.capture.recordings import Recording
from csi_sense.errors import CsiSenseError
from csi_sense.pipeline.links import followed


def read_takes(
    recordings: Sequence[Recording],
    sender: int | None,
    alias: Alias | None,
    warn: Callable[[str], object],
    progress: Callable[[int], object] | None = None,
) -> Takes:
    """The followed link of each recording, up to the limit for a label."""
    takes: dict[str, list[Take]] = {recording.label: [] for recording in recordings}
    check_room_for(set(takes))
    for label, group in takes.items():
        left_s = MOST_SECONDS_A_LABEL
        for path in (recording.path for recording in recordings if recording.label == label):
            if take := _followed(first_seconds(read_csi(path, progress=progress), left_s), sender, alias):
                group.append(take)
                left_s -= signal_seconds(take)
            else:
                warn(f"{path}: left out, as it has no usable signal{' from that sender' if sender else ''}")
            if left_s < 1:
                warn(f"{label}: only the first {MOST_SECONDS_A_LABEL:.0f} s are used")
                break
        if not group:
            raise CsiSenseError(f"{label}: none of its recordings has usable signal; see `csi-sense inspect`")
    return takes


def _followed(batches: Iterable[Frames], sender: int | None, alias: Alias | None) -> Take:
    if sender is None or alias is None:
        return followed(batches, sender)
    # `record` saved the pinned sender under its alias, tcpdump under its own address.
    return followed((frames.renamed(alias) for frames in batches), alias(sender))
