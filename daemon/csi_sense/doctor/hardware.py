"""The steps before the first packet. They only look."""

from dataclasses import dataclass

from csi_sense.config.keys import Config
from csi_sense.doctor.findings import Remark, Step
from csi_sense.errors import CsiSenseError
from csi_sense.radio import board, driver
from csi_sense.radio.host import Host
from csi_sense.radio.nexutil import BLOCKED, Radio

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
        for switch in self.host.path(f"/sys/class/net/{name}/phy80211").glob("rfkill*/soft"):
            if switch.read_text().strip() == "1":
                raise CsiSenseError(f"{BLOCKED}, then run `sudo csi-sense radio arm`")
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
        if state.chanspec != wanted.chanspec:
            return Remark(
                f"on {state.channel}, not the config's {wanted}: either it followed the router, or something "
                "else steers it (`sudo csi-sense-firmware release`)"
            )
        return state.channel
