"""Getting packets back when they stop: arm again, look on other channels, then reload the driver."""

from collections.abc import Callable
from dataclasses import dataclass

from csi_sense.capture.channels import Channel
from csi_sense.errors import CsiSenseError
from csi_sense.radio.nexutil import Radio
from csi_sense.radio.scan import EVERY_CHANNEL, scan
from csi_sense.radio.senders import Listen

GLANCE_S = 0.5
GLANCES_BEFORE_SILENCE = 10
CHECK_EVERY_S = 10.0
LONGEST_BACK_OFF_S = 900.0


@dataclass
class Watch:
    radio: Radio
    listen: Listen
    channel: Channel
    sender: int | None
    log: Callable[[str], None]
    pause_s: float = CHECK_EVERY_S

    def check(self) -> float:
        """Recover if need be. Returns the seconds until the next check, doubled by each failure in a row."""
        with self.radio.held():
            healthy = self._hears_sender() or self._recover()
        self.pause_s = CHECK_EVERY_S if healthy else min(2 * self.pause_s, LONGEST_BACK_OFF_S)
        if not healthy:
            self.log(f"still silent; trying again in {self.pause_s:.0f} s")
        return self.pause_s

    def _recover(self) -> bool:
        try:
            self.log(f"silence on {self.channel}: arming again")
            self.radio.arm(self.channel)
            if self._hears_sender():
                return True
            if self.sender is not None and self._search():
                return self._hears_sender()
        except CsiSenseError as error:
            self.log(str(error))
        try:
            self.log("reloading the driver")
            self.radio.reload()
            self.radio.arm(self.channel)
        except CsiSenseError as error:
            self.log(str(error))
            return False
        return self._hears_sender()

    def _search(self) -> bool:
        """Follow the sender to its new channel. Returns whether the firmware hears anyone at all."""
        heard = scan(self.radio, self.listen, EVERY_CHANNEL)
        channel = next((sender.channel for sender in heard if sender.link.sender == self.sender), None)
        if channel:
            self.log(f"found the sender on {channel}")
        else:
            self.log("other senders are heard, but not ours" if heard else "nobody is heard on any channel")
        self.channel = channel or self.channel
        self.radio.tune(self.channel)
        return bool(heard)

    def _hears_sender(self) -> bool:
        glances = (frames for _ in range(GLANCES_BEFORE_SILENCE) for frames in self.listen(GLANCE_S))
        return any(self.sender is None or self.sender in frames.sender for frames in glances)
