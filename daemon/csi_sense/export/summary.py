"""What a capture holds, in figures."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from csi_sense.capture.chips import chip_name
from csi_sense.capture.frames import Frames, SignalClock
from csi_sense.capture.tally import Tally
from csi_sense.names import format_address
from csi_sense.pipeline.links import survey

LISTED = 10


def summarise(batches: Iterable[Frames], tally: Tally) -> dict[str, Any]:
    clock = SignalClock()
    first, last = np.inf, -np.inf
    seen: dict[str, Counter[int]] = {name: Counter() for name in ("sender", "chip", "chanspec")}
    widths: Counter[str] = Counter()

    def counting() -> Iterator[Frames]:
        nonlocal first, last
        for frames in batches:
            clock.advance(frames)
            first, last = min(first, frames.time.min()), max(last, frames.time.max())
            widths[f"{frames.bins * 20 // 64} MHz"] += len(frames)
            for name, counts in seen.items():
                values, times = np.unique(getattr(frames, name), return_counts=True)
                counts.update(dict(zip(values.tolist(), times.tolist(), strict=True)))
            yield frames

    links = list(survey(counting()).items())
    duration_s = float(last - first) if tally.frames else 0.0
    return {
        "frames": tally.whole_frames,
        "start": float(first) if tally.frames else None,
        "duration_s": round(duration_s, 3),
        "signal_s": round(clock.seconds, 3),
        "packet_rate": round((tally.frames - 1) / duration_s, 1) if duration_s else 0.0,
        "widths": widths,
        "chips": {chip_name(chip): n for chip, n in seen["chip"].most_common(LISTED)},
        "chanspecs": {f"{chanspec:#06x}": n for chanspec, n in seen["chanspec"].most_common(LISTED)},
        "sender_count": len(seen["sender"]),
        "senders": {format_address(sender): n for sender, n in seen["sender"].most_common(LISTED)},
        "links": [{**link.as_dict(), "frames": n} for link, n in links[:LISTED]],
        "skipped": tally.skipped,
        "cut_off": tally.cut_off,
    }
