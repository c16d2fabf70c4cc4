"""Play frames at the pace they were recorded."""

from __future__ import annotations

import socket
import time
from collections.abc import Callable, Iterable, Iterator
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from csi_sense.capture.frames import Frames
from csi_sense.capture.writer import datagrams

LONGEST_WAIT_S = 10.0
"""Longer gaps are shortened: they are usually a clock step."""


def paced(batches: Iterable[Frames], step_s: float = 0.1, speed: float = 1.0) -> Iterator[Frames]:
    """The frames in pieces of `step_s` of stream time, each when its last frame is due."""
    due, last = time.monotonic(), None
    for frames in filter(len, batches):
        edges = np.flatnonzero(np.diff(frames.time // step_s)) + 1
        for first, end in pairwise([0, *edges.tolist(), len(frames)]):
            now = float(frames.time[end - 1])
            due += min(max(now - (last or now), 0), LONGEST_WAIT_S) / speed
            last = now
            time.sleep(max(due - time.monotonic(), 0))
            yield frames[first:end]


def sent_as_udp(
    batches: Iterable[Frames], port: int, encode: Callable[[Frames], NDArray[np.uint8]] = datagrams
) -> Iterator[Frames]:
    """Send each frame to a port on this machine as the firmware would, and pass the batches on."""
    with socket.socket(type=socket.SOCK_DGRAM) as line:
        for frames in batches:
            for payload in encode(frames.on_every_bin()):
                line.sendto(payload.data, ("127.0.0.1", port))
            yield frames
