"""The last minutes of the followed link, from which a wrongly labelled span can be taught."""

from __future__ import annotations

from collections import deque

from csi_sense.calibration.profile import signal_seconds
from csi_sense.capture.frames import Frames
from csi_sense.errors import CsiSenseError
from csi_sense.pipeline.links import followed

KEPT_S = 600.0
KEPT_BYTES = 64 * 2**20
SHORTEST_SPAN_S = 3.0
# Frames wait unthinned until there are enough to tell which link is the steady one.
PENDING_S = 5.0
PENDING_BYTES = 8 * 2**20


def _bytes(batches: deque[Frames]) -> int:
    return sum(frames.nbytes for frames in batches)


class History:
    def __init__(self, sender: int | None = None) -> None:
        self._sender = sender
        self._kept: deque[Frames] = deque()
        self._pending: deque[Frames] = deque()

    @property
    def oldest(self) -> float | None:
        """The Unix time of the first frame still held."""
        held = self._kept or self._pending
        return float(held[0].time[0]) if held else None

    def add(self, frames: Frames) -> None:
        if not len(frames):
            return
        if (held := self._pending or self._kept) and frames.time[-1] < held[-1].time[-1] - PENDING_S:
            # The clock stepped back, so a time would name two moments.
            self._kept.clear()
            self._pending.clear()
        self._pending.append(frames)
        if frames.time[-1] - self._pending[0].time[0] < PENDING_S and _bytes(self._pending) < PENDING_BYTES:
            return
        self._kept.extend(followed(self._pending, self._sender))
        self._pending.clear()
        while self._kept and (
            self._kept[0].time[-1] < frames.time[-1] - KEPT_S or _bytes(self._kept) > KEPT_BYTES
        ):
            self._kept.popleft()

    def span(self, start: float, end: float) -> list[Frames]:
        """A take of what was heard between two Unix times."""
        parts = (
            frames[(frames.time >= start) & (frames.time <= end)] for frames in (*self._kept, *self._pending)
        )
        take = followed(filter(len, parts), self._sender)
        if signal_seconds(take) < SHORTEST_SPAN_S:
            raise CsiSenseError(
                f"pick at least {SHORTEST_SPAN_S:.0f} s of signal from the last {KEPT_S / 60:.0f} minutes"
            )
        return take
