"""systemd's readiness and watchdog protocol. Outside systemd it does nothing."""

from __future__ import annotations

import os
import socket
import time
from contextlib import suppress


class Notifier:
    def __init__(self) -> None:
        # Taken out of the environment, so that no child speaks for the daemon.
        self._address = os.environ.pop("NOTIFY_SOCKET", "")
        ours = os.environ.get("WATCHDOG_PID", str(os.getpid())) == str(os.getpid())
        self._watchdog_s = int(os.environ.get("WATCHDOG_USEC", "0")) / 1e6 if ours else 0
        self._ping_due = 0.0

    def send(self, state: str) -> None:
        if self._address:
            address = "\0" + self._address[1:] if self._address.startswith("@") else self._address
            with suppress(OSError), socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as line:
                line.sendto(state.encode(errors="replace"), socket.MSG_DONTWAIT, address)

    def ping(self) -> None:
        """Call it from the loop whose hanging should bring a restart."""
        if self._watchdog_s and time.monotonic() >= self._ping_due:
            self._ping_due = time.monotonic() + self._watchdog_s / 4
            self.send("WATCHDOG=1")
