"""What became of the records of one source."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass, field
from typing import SupportsInt

OTHER_TRAFFIC = "other traffic"
RAW_WIFI = "raw Wi-Fi"
MALFORMED = "malformed"
TRUNCATED = "truncated"
OTHER_ADDRESS = "from another address"
OTHER_TEXT = "other text"
DAMAGED_LINE = "damaged line"
IN_ERROR = "received in error"
UNKNOWN_LAYOUT = "unknown layout"

_EXPLANATIONS = {
    IN_ERROR: "the radio received them all in error; move it nearer the sender",
    UNKNOWN_LAYOUT: "its records have a layout of subcarriers that is not known",
    DAMAGED_LINE: "its lines are cut or garbled, or lack the columns of esp-csi or ESP32-CSI-Tool",
    TRUNCATED: "its CSI packets are cut short by the snap length; capture again with tcpdump -s 0",
    MALFORMED: "its packets are not CSI of a known layout, at 20, 40 or 80 MHz",
    OTHER_ADDRESS: "its datagrams come from another address than `from` names",
    RAW_WIFI: "it holds raw Wi-Fi frames, not CSI; capture on wlan0, not on mon0",
    OTHER_TRAFFIC: "it holds only other traffic; capture with tcpdump -i wlan0 dst port 5500",
    OTHER_TEXT: "no line is CSI; check the board's firmware and baud rate",
}
"""The most telling first."""


@dataclass(slots=True)
class Tally:
    frames: int = 0
    """Those that were passed on."""
    skipped: Counter[str] = field(default_factory=Counter)
    cut_off: bool = False
    """The capture ends inside a packet."""

    @property
    def whole_frames(self) -> int:
        """Including those that are of no use."""
        return self.frames + self.skipped[IN_ERROR] + self.skipped[UNKNOWN_LAYOUT]

    def skip(self, reason: str, count: SupportsInt = 1) -> None:
        if int(count):
            self.skipped[reason] += int(count)

    def why_no_frames(self) -> str:
        explanations = (text for reason, text in _EXPLANATIONS.items() if self.skipped[reason])
        return next(explanations, "it holds no whole packet")
