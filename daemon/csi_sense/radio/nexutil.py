"""Arming the CSI extractor. nexutil hangs or exits 0 when it fails, so every setting is read back."""

import fcntl
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

from csi_sense.capture.channels import Channel
from csi_sense.errors import CsiSenseError
from csi_sense.radio import board, country, driver, network, parameters
from csi_sense.radio.host import Host, NoAnswerError
from csi_sense.radio.tunings import widest_first

ANSWER_S = 4.0
"""The driver gives up on the firmware after 2.5 s, but nexutil then waits for ever."""
LOCK = "/run/csi-sense-radio.lock"
# A request that the firmware never answers comes back holding its own first letters, "ch".
_UNANSWERED = 0x6863


class ChannelRefusedError(CsiSenseError):
    """The firmware answers, but stays on another channel."""


@dataclass(frozen=True)
class RadioState:
    chanspec: int
    collecting: bool
    monitoring: bool

    @property
    def channel(self) -> str:
        return str(Channel.from_chanspec(self.chanspec) or f"{self.chanspec:#06x}")

    def require_armed(self) -> None:
        if not self.collecting:
            raise CsiSenseError(
                "the firmware did not start collecting CSI: run `sudo csi-sense radio reload`"
            )
        if not self.monitoring:
            raise CsiSenseError("the firmware did not enter monitor mode: run `sudo csi-sense radio reload`")


@dataclass(frozen=True)
class Radio:
    host: Host
    interface: str

    @contextmanager
    def held(self) -> Iterator[None]:
        """Keep other csi-sense processes from retuning meanwhile."""
        if self.host.dry_run:
            yield
            return
        self.host.require_admin("controlling the radio")
        lock = self.host.path(LOCK)
        lock.touch(0o600)
        with lock.open() as file:
            fcntl.flock(file, fcntl.LOCK_EX)
            yield

    def require_usable(self) -> None:
        """Refuse to touch a radio that runs stock firmware, or that someone depends on for networking."""
        board.check_board(self.host)
        driver.check_firmware(self.host)
        self.require_tool()
        network.require_other_link(self.host, self.interface)

    def require_tool(self) -> None:
        if not self.host.has("nexutil"):
            raise CsiSenseError(
                f"nexutil is not installed: it is part of the Nexmon build ({board.UPSTREAM})"
            )

    def arm(self, channel: Channel, senders: Sequence[int] = ()) -> Channel:
        self.wake()
        return self.tune(channel, senders)

    def wake(self) -> None:
        """Redo what every boot and driver reload undoes."""
        if not driver.has_interface(self.host, self.interface):
            board.check_board(self.host)
            driver.wait_for_interface(self.host, self.interface)
        self.require_usable()
        country.require_if_blocked(self.host, self.interface)
        self.host.run("rfkill", "unblock", "wifi")
        try:
            self.host.run("ip", "link", "set", self.interface, "up")
        except CsiSenseError as error:
            if "RF-kill" not in str(error):
                raise
            raise CsiSenseError("Wi-Fi stays blocked (RF-kill): `rfkill list` shows by what") from None
        self.host.run("iw", "dev", self.interface, "set", "power_save", "off")
        self._set("-s86", "-i", "-v0")

    def tune(self, channel: Channel, senders: Sequence[int] = ()) -> Channel:
        """Collect from these senders, or from all. Returns the widest tuning that the firmware accepts."""
        for tuning in widest_first(channel):
            self._set("-s500", "-b", f"-l{parameters.BLOCK_BYTES}", f"-v{parameters.encode(tuning, senders)}")
            self._enter_monitor_mode()
            if self.host.dry_run:
                return tuning
            state = self.state()
            if state.chanspec == tuning.chanspec:
                state.require_armed()
                return tuning
        raise ChannelRefusedError(
            f"the radio stays on {state.channel} instead of {channel}, at any width: set the router to "
            "channel 36, or run `sudo csi-sense-firmware release` if something else steers it"
        )

    def reload(self) -> None:
        self.require_usable()
        driver.reload(self.host, self.interface)

    def state(self) -> RadioState:
        found = re.search(r"chanspec: 0x([0-9a-f]{4})", self._get("-k"))
        if not found or int(found[1], 16) == _UNANSWERED:
            raise self._unanswered()
        return RadioState(
            chanspec=int(found[1], 16),
            collecting="0x000000: 01" in self._get("-g501", "-l4"),
            monitoring=re.search(r"monitor: [1-9]", self._get("-m")) is not None,
        )

    def answers(self) -> dict[str, str]:
        """What nexutil prints for each request that `state` reads, word for word."""
        requests = ("-k", "-m", "-g501 -l4")
        return {f"nexutil {each}": self._get(*each.split()).strip() or "no answer" for each in requests}

    def _unanswered(self) -> CsiSenseError:
        return CsiSenseError(
            f"the firmware does not answer ({self.interface} is down, or it crashed): "
            "run `sudo csi-sense radio reload`, and reboot if that fails"
        )

    def _enter_monitor_mode(self) -> None:
        if not board.uses_patched_driver(self.host):
            self._set("-m1")
            return
        if not driver.has_interface(self.host, "mon0"):
            try:
                self.host.run("iw", "dev", self.interface, "interface", "add", "mon0", "type", "monitor")
            except CsiSenseError as error:
                if "(-95)" not in str(error):
                    raise
                self._set("-m1")  # An old kernel that still has the stock driver.
                return
        self.host.run("ip", "link", "set", "mon0", "up")

    def _set(self, *arguments: str) -> None:
        try:
            self.host.run("nexutil", f"-I{self.interface}", *arguments, timeout_s=ANSWER_S)
        except NoAnswerError:
            raise self._unanswered() from None

    def _get(self, *arguments: str) -> str:
        """Nothing where the firmware reports an error, as it does for -g501 while the radio is down."""
        try:
            answer = self.host.inspect("nexutil", f"-I{self.interface}", *arguments, timeout_s=ANSWER_S)
        except NoAnswerError:
            return ""
        if "socket error (93" in answer:
            raise CsiSenseError(
                "this nexutil was built for Nexmon's own driver, but the stock driver is loaded: "
                f"rebuild it as {board.UPSTREAM}/discussions/395 describes"
            )
        return answer
