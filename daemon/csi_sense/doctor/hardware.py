"""The steps before the first packet. They only look."""

from dataclasses import dataclass

from csi_sense.config.keys import Config
from csi_sense.doctor.findings import Remark, Step
from csi_sense.errors import CsiSenseError
from csi_sense.radio import board, country, driver
from csi_sense.radio.host import Host
from csi_sense.radio.nexutil import Radio
from csi_sense.radio.tunings import widest_first

IFF_UP = 0x1
NEEDS_ROOT = Remark("only root may ask the firmware: `sudo csi-sense doctor`", "skipped")


@dataclass(frozen=True)
class Hardware:
    host: Host
    config: Config

    def steps(self) -> list[Step]:
        return [self.board, self.firmware, self.interface, self.channel]

    def board(self) -> str:
        return f"{board.check_board(self.host)}, kernel {board.kernel(self.host)}"

    def firmware(self) -> str:
        version = driver.check_firmware(self.host)
        if crash := driver.crash(self.host):
            raise CsiSenseError(
                f"the firmware crashed (dmesg says {crash!r}): save "
                "/sys/kernel/debug/ieee80211/phy*/forensics for upstream, then `sudo csi-sense radio reload`"
            )
        return version

    def interface(self) -> str:
        name = self.config.interface
        if name.startswith("mon"):
            raise CsiSenseError(
                f"CSI arrives on wlan0, never on {name}: set `interface: wlan0` in the config"
            )
        if not driver.has_interface(self.host, name):
            raise CsiSenseError(f"there is no {name}: run `sudo csi-sense radio reload`, or reboot")
        country.require_if_blocked(self.host, name)
        if country.is_blocked(self.host, name):
            raise CsiSenseError("Wi-Fi is switched off (RF-kill): `sudo csi-sense radio arm` switches it on")
        if not int(self.host.read(f"/sys/class/net/{name}/flags"), 16) & IFF_UP:
            fix = "radio arm" if self.config.radio.channel else "setup"
            raise CsiSenseError(f"{name} is down: run `sudo csi-sense {fix}`")
        return name

    def channel(self) -> str | Remark:
        if not (wanted := self.config.radio.channel):
            return Remark(
                "the config has no radio.channel, so nothing arms the radio: `sudo csi-sense setup`"
            )
        if not self.host.is_admin:
            return NEEDS_ROOT
        radio = Radio(self.host, self.config.interface)
        with radio.held():
            radio.require_tool()
            state = radio.state()
        if not (state.collecting and state.monitoring):
            raise CsiSenseError(
                "the radio is not armed, as after a boot or driver reload: run `sudo csi-sense radio arm`, "
                "and see `journalctl -u csi-sense-radio` for why the service did not"
            )
        if state.chanspec in (narrower.chanspec for narrower in widest_first(wanted)[1:]):
            return Remark(
                f"on {state.channel}, since the firmware refuses {wanted}: wider frames are missed, "
                "and channel 36 works at every width"
            )
        if state.chanspec != wanted.chanspec:
            return Remark(
                f"on {state.channel}, not the config's {wanted}: either it followed the router, or something "
                "else steers it (`sudo csi-sense-firmware release`)"
            )
        return state.channel
