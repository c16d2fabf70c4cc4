"""What became of the records of one source."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass, field

OTHER_TRAFFIC = "other traffic"
MALFORMED = "malformed"
TRUNCATED = "truncated"


@dataclass(slots=True)
class Tally:
    frames: int = 0
    skipped: Counter[str] = field(default_factory=Counter)
    cut_off: bool = False
    """The capture ends inside a packet."""

    def skip(self, reason: str, count: int = 1) -> None:
        if count:
            self.skipped[reason] += int(count)

    def why_no_frames(self) -> str:
        if self.skipped[TRUNCATED]:
            return "its CSI packets are cut short by the snap length; capture again with tcpdump -s 0"
        if self.skipped[MALFORMED]:
            return "its packets to port 5500 are not Nexmon CSI at 20, 40 or 80 MHz"
        if self.skipped:
            return "it holds only other traffic; capture with tcpdump -i wlan0 dst port 5500"
        return "it holds no whole packet"
