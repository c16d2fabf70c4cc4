"""The steps that judge frames, whether they were just heard or come from a file."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from csi_sense.capture.frames import Frames
from csi_sense.doctor.findings import Remark, Step
from csi_sense.errors import CsiSenseError
from csi_sense.names import format_address
from csi_sense.pipeline.coverage import too_slow
from csi_sense.pipeline.observer import timing_fault
from csi_sense.radio.senders import Sender, senders


@dataclass(frozen=True)
class Fixes:
    """For a Nexmon radio, unless given."""

    flat: str = "run `sudo csi-sense radio reload`"
    lost_sender: str = (
        "find its channel with `sudo csi-sense radio scan`, or pin a new router with `sudo csi-sense setup`"
    )
    pin: str = "set sensing.sender to your router"
    slow: str = ""
    """Besides adding traffic."""


class Reception:
    """Subclasses call `hear` in an earlier step."""

    def __init__(self, pinned: int | None, fixes: Fixes) -> None:
        self._pinned, self._fixes = pinned, fixes
        self._heard: dict[int, Sender] = {}
        self._batches: Sequence[Frames] = []

    def hear(self, batches: Sequence[Frames], seconds: float) -> None:
        self._batches, self._heard = batches, senders(batches, seconds)

    def reception_steps(self) -> list[Step]:
        return [self.link, self.packet_rate, self.live_band]

    @property
    def _sender(self) -> Sender:
        return next(iter(self._heard.values())) if self._pinned is None else self._heard[self._pinned]

    def link(self) -> str | Remark:
        if not self._heard:
            raise CsiSenseError(f"frames arrive, but all are flat or zero: {self._fixes.flat}")
        if self._pinned is not None and self._pinned not in self._heard:
            others = ", ".join(sender.address for sender in list(self._heard.values())[:3])
            raise CsiSenseError(
                f"{others} can be heard, but not the pinned sender {format_address(self._pinned)}: "
                f"{self._fixes.lost_sender}"
            )
        sender = self._sender
        found = f"{sender.address} on {sender.channel or 'an unknown channel'}"
        found += f", {sender.rssi_dbm} dBm" if sender.rssi_dbm else ""
        if self._pinned is None and len(self._heard) > 1:
            return Remark(f"{found}: the busiest of {len(self._heard)} senders; {self._fixes.pin}")
        return found

    def packet_rate(self) -> str | Remark:
        found = f"{self._sender.rate_hz:.0f} usable frames a second"
        also = self._fixes.slow and f"; {self._fixes.slow}"
        if fault := timing_fault(self._batches, self._sender.link.sender):
            raise CsiSenseError(replace(fault, rate_hz=self._sender.rate_hz).explained() + also)
        if slow := too_slow(self._sender.rate_hz):
            return Remark(slow + also)
        return found

    def live_band(self) -> str | Remark:
        link, channel = self._sender.link, self._sender.channel
        if channel and link.width_mhz < channel.width_mhz:
            return Remark(
                f"{link.band} of the {channel.width_mhz} MHz tuned: narrow frames, such as beacons, work, "
                "and traffic usually brings wider ones"
            )
        return link.band
