"""Getting packets back when they stop: arm again, look on other channels, then reload the driver."""

from collections.abc import Callable
from dataclasses import dataclass

from csi_sense.capture.channels import Channel
from csi_sense.config.keys import Config
from csi_sense.errors import CsiSenseError
from csi_sense.radio.nexutil import Radio
from csi_sense.radio.pings import Pings, UnknownTargetError
from csi_sense.radio.scan import scan
from csi_sense.radio.senders import Listen
from csi_sense.radio.traffic import traffic_for
from csi_sense.radio.tunings import EVERY_TUNING
from csi_sense.radio.wanted import sender_filter, wanted_senders

GLANCE_S = 0.5
GLANCES_BEFORE_SILENCE = 10
CHECK_EVERY_S = 10.0
LONGEST_BACK_OFF_S = 900.0
PING_S = 1.0


@dataclass
class Watch:
    radio: Radio
    listen: Listen
    channel: Channel
    config: Config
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
            self._arm()
            if self._hears_sender():
                return True
            if wanted_senders(self.config) and self._search():
                return self._hears_sender()
            if not self.channel.is_5_ghz and self._target_is_off():
                self.log("the traffic target does not answer, and without it the router may well be silent")
                return False
        except CsiSenseError as error:
            self.log(str(error))
        try:
            self.log("reloading the driver")
            self.radio.reload()
            self._arm()
        except CsiSenseError as error:
            self.log(str(error))
            return False
        return self._hears_sender()

    def _arm(self) -> None:
        self.radio.arm(self.channel, sender_filter(self.config))

    def _search(self) -> bool:
        """Follow the senders to their new channel. Returns whether the firmware hears anyone at all."""
        heard, ours = scan(self.radio, self.listen, EVERY_TUNING), wanted_senders(self.config)
        channel = next((sender.channel for sender in heard if sender.link.sender in ours), None)
        if channel:
            self.log(f"found the sender on {channel}")
        else:
            self.log("other senders are heard, but not ours" if heard else "nobody is heard on any channel")
        self.channel = channel or self.channel
        self.radio.tune(self.channel, sender_filter(self.config))
        return bool(heard)

    def _target_is_off(self) -> bool:
        try:
            traffic = traffic_for(self.config, self.radio.host)
        except UnknownTargetError:
            return True
        return isinstance(traffic, Pings) and not traffic.are_answered(PING_S)

    def _hears_sender(self) -> bool:
        ours = set(wanted_senders(self.config))
        glances = (frames for _ in range(GLANCES_BEFORE_SILENCE) for frames in self.listen(GLANCE_S))
        return any(not ours or ours.intersection(frames.sender.tolist()) for frames in glances)
