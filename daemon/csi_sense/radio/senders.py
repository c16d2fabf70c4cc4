"""Who is on the air: senders ranked by the frames that sensing could use."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from csi_sense.capture.channels import Channel
from csi_sense.capture.frames import Frames
from csi_sense.names import format_address
from csi_sense.pipeline.links import Link, survey

Listen = Callable[[float], list[Frames]]
"""Gives the frames of the next so many seconds."""
# A router's wired and wireless addresses come from one block, give or take the "local" bit.
_SAME_DEVICE_MASK = 0xFD_FF_FF_FF_FF_00


@dataclass(frozen=True)
class Sender:
    link: Link
    """Its busiest one."""
    rate_hz: float
    rssi_dbm: int

    @property
    def address(self) -> str:
        return format_address(self.link.sender)

    @property
    def channel(self) -> Channel | None:
        return Channel.from_chanspec(self.link.chanspec)

    def resembles(self, address: int | None) -> bool:
        return address is not None and not (self.link.sender ^ address) & _SAME_DEVICE_MASK


def senders(batches: Sequence[Frames], seconds: float) -> dict[int, Sender]:
    """By address, busiest first."""
    found: dict[int, Sender] = {}
    for link, count in survey(batches).items():
        if link.sender not in found:
            rssi = np.concatenate([frames.rssi[frames.sender == link.sender] for frames in batches])
            found[link.sender] = Sender(link, count / seconds, int(np.median(rssi)))
    return found


def sender_table(heard: Sequence[Sender], gateway: int | None) -> str:
    lines = [f"{'':4}{'sender':19}{'channel':9}{'frames/s':>8}{'dBm':>6}  band"]
    for number, sender in enumerate(heard, 1):
        figures = f"{sender.channel!s:9}{sender.rate_hz:8.0f}{sender.rssi_dbm or '':6}"
        hint = "  (looks like your router)" if sender.resembles(gateway) else ""
        lines.append(f"{number:2}  {sender.address:19}{figures}  {sender.link.band}{hint}")
    return "\n".join(lines)
