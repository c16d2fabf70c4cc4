"""Picks one sender's packets out of a recording, as each receive antenna heard them."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from csi_sense.capture.frames import Frames, joined
from csi_sense.errors import CsiSenseError
from csi_sense.pipeline.bands import shape_of
from csi_sense.pipeline.links import Link, followed, survey


def antennas_in(batches: Iterable[Frames], path: Path) -> tuple[Link, list[Frames]]:
    """The link that the pipeline would follow, and its packets, unthinned, at each working antenna."""
    batches = list(batches)
    link = next(iter(survey(followed(batches))), None)
    heard = _by_antenna(batches, link) if link else []
    most = max(map(len, heard), default=0)
    if link is None or most < 2:
        raise CsiSenseError(f"{path} has no usable signal; `csi-sense inspect` shows what it holds")
    return link, [frames for frames in heard if 2 * len(frames) > most]


def _by_antenna(batches: list[Frames], link: Link) -> list[Frames]:
    (frames,) = joined(frames for frames in batches if frames.bins == link.bins)
    same_but_for_the_antenna = frames.stream - frames.antenna == link.stream - link.stream % 8
    frames = frames[
        same_but_for_the_antenna & (frames.sender == link.sender) & (frames.chanspec == link.chanspec)
    ]
    amplitude = frames.amplitude()
    frames = frames[(shape_of(amplitude) == link.shape) & (np.ptp(amplitude[:, link.live], axis=1) > 0)]
    return [frames[frames.antenna == antenna] for antenna in np.unique(frames.antenna)]


def packet_by_packet(antennas: list[Frames]) -> list[Frames]:
    """Only the packets that every antenna heard. Some radios stamp each antenna's report on its own."""
    first, *others = antennas
    rows = [np.arange(len(first)), *(_nearest(frames.time, first.time) for frames in others)]
    offsets = [frames.time[own] - first.time for frames, own in zip(antennas, rows, strict=True)]
    shared = np.abs(offsets).max(axis=0) <= np.abs(np.diff(first.time)).mean() / 4
    return [frames[own[shared]] for frames, own in zip(antennas, rows, strict=True)]


def _nearest(times: NDArray[np.float64], wanted: NDArray[np.float64]) -> NDArray[np.intp]:
    order = np.argsort(times, kind="stable")
    halfway = (times[order][:-1] + times[order][1:]) / 2
    return np.asarray(order[halfway.searchsorted(wanted)])
