"""A live source of frames, which is opened again whenever it goes away."""

from __future__ import annotations

import errno
import math
import time
from concurrent.futures import Future, ThreadPoolExecutor

from csi_sense.capture.serial_ports import SerialPort
from csi_sense.capture.sockets import PacketSocket, Slots
from csi_sense.capture.sources import Interface, Serial, Udp
from csi_sense.capture.tally import OTHER_ADDRESS, Tally

LiveSource = Interface | Udp | Serial
Port = PacketSocket | SerialPort

RETRY_S = 1.0
CAUSES = {errno.ENODEV: "there is no such interface", errno.ENETDOWN: "the interface is down"}


def open_port(source: LiveSource, tally: Tally) -> Port:
    return SerialPort(source, tally) if isinstance(source, Serial) else PacketSocket(source)


class Receiver:
    def __init__(self, source: LiveSource, tally: Tally, port: Port | None = None) -> None:
        self.source, self.tally, self.port = source, tally, port
        self.failure: OSError | None = None
        self.slots: list[int] = []
        """Where its packets wait to be decoded."""
        self.newest = -math.inf
        """The time of its last packet."""
        # A bridge may take seconds to connect to or to close, and the other receivers cannot wait.
        self._helper = ThreadPoolExecutor(1)
        self._opening: Future[Port] | None = None
        self._retry_at = 0.0

    @property
    def problem(self) -> str | None:
        if not self.failure:
            return None
        return CAUSES.get(self.failure.errno or 0, self.failure.strerror)

    def reopen(self) -> None:
        """Call it now and then while there is no port."""
        try:
            if self._opening and self._opening.done():
                opening, self._opening = self._opening, None
                self.port, self.failure = opening.result(), None
            elif not self._opening and time.monotonic() >= self._retry_at:
                if isinstance(self.source, Serial):
                    self._opening = self._helper.submit(open_port, self.source, self.tally)
                else:
                    self.port, self.failure = open_port(self.source, self.tally), None
        except OSError as error:
            self._fail(error)

    def fill(self, slots: dict[int | None, Slots]) -> bool:
        """Call it when the port is readable. Returns whether there may be a frame in it."""
        try:
            if isinstance(self.port, SerialPort):
                self.port.fill()
                return self.port.has_news
            if self.port and (filled := slots[self.port.link_type].fill(self.port)):
                only_from = self.port.only_from
                kept = slots[self.port.link_type].those_from(only_from, filled) if only_from else filled
                self.slots += kept
                if len(kept) < len(filled):
                    self.tally.skip(OTHER_ADDRESS, len(filled) - len(kept))
                    self.newest = time.time()  # Or each of a stranger's packets would wake the listener.
                return True
        except OSError as error:
            self._fail(error)
        return False

    def new_drops(self) -> int:
        return self.port.new_drops() if isinstance(self.port, PacketSocket) else 0

    def close(self) -> None:
        if self.port:
            self.port.close()
        self._helper.shutdown()

    def _fail(self, error: OSError) -> None:
        if self.port:
            self._helper.submit(self.port.close)
        self.port, self.failure, self._retry_at = None, error, time.monotonic() + RETRY_S
