"""What is particular to each kind of receiver: why it would be silent, and how it is mended."""

import re
from dataclasses import dataclass
from pathlib import Path

from csi_sense.capture.sources import Serial, Udp
from csi_sense.config.keys import Config
from csi_sense.config.receivers import is_loopback
from csi_sense.doctor.findings import Remark
from csi_sense.doctor.reception import Fixes
from csi_sense.errors import CsiSenseError
from csi_sense.radio.host import Host
from csi_sense.radio.wanted import nexmon_receiver, sender_filter

_OPEN_TO_THE_SERVICE = re.compile(r"/dev/tty(USB|ACM|AMA)\d+")
BOARD_FIXES = Fixes(
    flat="unplug the board and plug it in again",
    lost_sender="if the board has joined another router, run `sudo csi-sense room add` for its room again",
    pin="name yours in the room's links, as RECEIVER/SENDER",
    slow="a board should make its own, so check its firmware's rate, its signal, and that baud is 921600",
)


@dataclass(frozen=True)
class SerialPort:
    host: Host
    source: Serial

    def port(self) -> str | Remark:
        """It is not opened, which would take its lines from the daemon."""
        found, path = f"{self.source} at {self.source.baud} baud", Path(self.source.port)
        if not path.is_absolute():
            return f"{self.source}, over the network"
        if not path.exists():
            present = sorted(
                {str(port.resolve()) for port in self.host.path("/dev/serial/by-path").glob("*")}
            )
            other = f"; those there are {', '.join(present)}" if present else ""
            raise CsiSenseError(
                f"there is no {path}: plug the board into the USB socket that it had, with a cable that "
                f"carries data{other}"
            )
        if not _OPEN_TO_THE_SERVICE.fullmatch(str(path.resolve())):
            return Remark(f"{found}: the installed service needs a DeviceAllow= line for this kind of port")
        return found


def fixes_for(config: Config, receiver: str) -> Fixes:
    is_nexmon = receiver == nexmon_receiver(config) or not config.receivers
    return Fixes() if is_nexmon else BOARD_FIXES


def why_silent(host: Host, config: Config, receiver: str) -> str:
    """Where nothing at all comes. What comes and is no CSI, the daemon explains itself."""
    source = config.sources[receiver]
    if receiver == nexmon_receiver(config):
        return _why_hidden(host, config, source) if isinstance(source, Udp) else _why_radio_is_silent(config)
    if isinstance(source, Serial):
        return (
            f"{source} is open but silent: press the board's reset button, and check that it has CSI "
            "firmware, has joined the Wi-Fi or hears its sender, and that no other program reads the port"
        )
    if isinstance(source, Udp) and not is_loopback(source.host):
        return (
            f"nothing reaches {source}: check that its sender is on, sends to this machine's address and "
            f"port {source.port}, and that no firewall is in the way"
        )
    return f"check whatever feeds {source}"


def _why_hidden(host: Host, config: Config, source: Udp) -> str:
    settings = (f"/proc/sys/net/ipv4/conf/{name}/rp_filter" for name in ("all", config.interface))
    if any(host.read(setting) in ("1", "2") for setting in settings):
        return "rp_filter hides the packets from UDP, though tcpdump sees them: remove `listen`"
    if source.host != "0.0.0.0":
        return f"Nexmon's broadcasts never reach {source.host}: remove `listen` from the config"
    return _why_radio_is_silent(config)


def _why_radio_is_silent(config: Config) -> str:
    if not config.radio.channel:
        return "run `sudo csi-sense setup`, which finds the router's channel and arms the radio"
    causes = []
    if not config.radio.channel.is_5_ghz:
        target = config.traffic.target
        traffic = f"check the traffic to {target}" if target else "add traffic with `sudo csi-sense setup`"
        causes.append(f"802.11b beacons give no CSI, so {traffic}, or turn off those rates in the router")
    if sender_filter(config):
        causes.append(
            "the radio passes only the rooms' senders, so a new router needs `sudo csi-sense setup`"
        )
    causes.append(
        "`sudo csi-sense radio scan` finds the router's channel, `radio arm` undoes other tools' filters, "
        "and `radio reload` cures a stall"
    )
    return "; ".join(causes)
