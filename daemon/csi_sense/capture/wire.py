"""A note and some frames as one ZeroMQ message: a JSON head, then the arrays' own bytes."""

from __future__ import annotations

import json
from collections.abc import Sequence
from typing import Any

import numpy as np

from csi_sense.capture.frames import Frames

LENGTH_BYTES = 8


def pack(note: dict[str, Any], batches: Sequence[Frames]) -> bytes:
    head = json.dumps([note, [frames.payloads.shape for frames in batches]]).encode()
    # Padded, and with all the times first, so that the numbers lie aligned.
    head += b" " * (-len(head) % 8)
    arrays = [*(frames.time for frames in batches), *(frames.payloads for frames in batches)]
    return b"".join([len(head).to_bytes(LENGTH_BYTES), head, *(np.ascontiguousarray(a).data for a in arrays)])


def unpack(message: memoryview) -> tuple[dict[str, Any], list[Frames]]:
    """The frames are views of the message."""
    time_at = LENGTH_BYTES + int.from_bytes(message[:LENGTH_BYTES])
    note, shapes = json.loads(bytes(message[LENGTH_BYTES:time_at]))
    payload_at, batches = time_at + 8 * sum(count for count, _ in shapes), []
    for count, width in shapes:
        time = np.ndarray(count, np.float64, message, time_at)
        batches.append(Frames(time, np.ndarray((count, width), np.uint8, message, payload_at)))
        time_at, payload_at = time_at + 8 * count, payload_at + count * width
    return note, batches
