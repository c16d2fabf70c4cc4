"""The steps from the daemon to the broker, as the daemon itself sees them."""

from csi_sense.config.keys import Config
from csi_sense.doctor.findings import Remark, Step
from csi_sense.doctor.reception import Reception
from csi_sense.errors import CsiSenseError
from csi_sense.ipc.client import Client
from csi_sense.ipc.status import Status
from csi_sense.pipeline import load_model
from csi_sense.radio.host import Host
from csi_sense.radio.listening import from_daemon

LISTEN_S = 3.0
RECALIBRATE = "run `csi-sense calibrate empty`"


class Service(Reception):
    def __init__(self, host: Host, config: Config, listen_s: float = LISTEN_S) -> None:
        super().__init__(config.sensing.sender)
        self._host, self._config, self._listen_s = host, config, listen_s
        self._status: Status

    def steps(self) -> list[Step]:
        return [self.daemon, self.packets, *self.reception_steps(), self.model, self.profile, self.mqtt]

    def daemon(self) -> str | Remark:
        try:
            self._status = Client(self._config.sockets).status()
        except CsiSenseError:
            load_model(self._config.model)  # A model that does not load is why, if so.
            raise
        if problem := self._status.capture.problem:
            raise CsiSenseError(problem)
        if problems := self._status.health.problems:
            return Remark("; ".join(problems))
        return f"version {self._status.version}, reading {self._status.source}"

    def packets(self) -> str | Remark:
        dropped = self._status.health.frames_dropped
        batches = from_daemon(self._config)(self._listen_s)
        self._status = Client(self._config.sockets).status()
        if not batches:
            raise CsiSenseError(f"none in {self._listen_s:g} s: {self._why_silent()}")
        self.hear(batches, self._listen_s)
        found = f"{sum(map(len, batches)):,} in {self._listen_s:g} s"
        if lost := self._status.health.frames_dropped - dropped:
            return Remark(f"{found}, and {lost:,} dropped by an overloaded machine: lower traffic.rate_hz")
        return found

    def _why_silent(self) -> str:
        config, source = self._config, self._status.source
        if source != config.interface and not config.radio.channel:
            return f"check whatever feeds {source}"
        if config.listen:
            settings = (f"/proc/sys/net/ipv4/conf/{name}/rp_filter" for name in ("all", config.interface))
            if any(self._host.read(setting) in ("1", "2") for setting in settings):
                return "rp_filter hides the packets from UDP, though tcpdump sees them: remove `listen`"
            if config.listen.host != "0.0.0.0":
                return (
                    f"Nexmon's broadcasts never reach {config.listen.host}: remove `listen` from the config"
                )
        if not config.radio.channel:
            return "run `sudo csi-sense setup`, which finds the router's channel and arms the radio"
        slow_beacons = "" if config.radio.channel.is_5_ghz else "turn off 802.11b rates in the router; "
        return (
            f"{slow_beacons}`sudo csi-sense radio arm` clears filters left by other tools, `radio scan` "
            "finds the router's channel, and `radio reload` cures a stall"
        )

    def model(self) -> str | Remark:
        running, configured = self._status.model, load_model(self._config.model).name
        if running != configured:
            return Remark(f"the daemon runs {running}, but the config names {configured}: restart it")
        return f"{running}: {', '.join(self._status.labels)}"

    def profile(self) -> str | Remark:
        profile, state = self._status.profile, self._status.health.calibration.state
        if profile.problem:
            raise CsiSenseError(profile.problem)
        if not profile.seconds:
            return Remark(f"not calibrated: {RECALIBRATE}")
        if state == "other_link":
            return Remark(f"made for another sender, channel or width: {RECALIBRATE}")
        if state == "aged":
            return Remark(f"the room looks different from when it was calibrated: {RECALIBRATE}")
        return ", ".join(profile.seconds)

    def mqtt(self) -> str | Remark:
        mqtt = self._status.mqtt
        if not mqtt.broker:
            return Remark("no broker is set, so nothing is published: run `sudo csi-sense setup`")
        if not mqtt.connected:
            cause = mqtt.problem or f"{mqtt.broker} has not answered yet"
            raise CsiSenseError(f"{cause}; `sudo csi-sense setup` tests and saves another address or login")
        return f"connected to {mqtt.broker}"
