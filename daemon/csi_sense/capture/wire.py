"""Frames as the parts of a ZeroMQ message: times, then payloads, for each batch."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

import numpy as np

from csi_sense.capture.frames import Frames


def to_parts(batches: Iterable[Frames]) -> list[memoryview]:
    return [
        np.ascontiguousarray(array).data for frames in batches for array in (frames.time, frames.payloads)
    ]


def from_parts(parts: Sequence[bytes]) -> list[Frames]:
    """The arrays are read-only views of the parts."""
    return [
        Frames(time := np.frombuffer(times), np.frombuffer(payloads, np.uint8).reshape(len(time), -1))
        for times, payloads in zip(parts[::2], parts[1::2], strict=True)
    ]
