"""An ESP32 on a pseudo-terminal or sending datagrams, with a simulated person in its room."""

import os
import socket
import threading
import time
import tty
from contextlib import suppress
from functools import cache

from csi_sense.simulation.esp32 import ruview_datagrams, serial_lines
from support.boards import heard

TICK_S, RATE_HZ = 0.02, 100


@cache
def datagrams(activity):
    return ruview_datagrams(heard(activity))


class Board:
    def __init__(self, port=None):
        """With a UDP `port` on loopback, it sends there."""
        self.activity = "empty"
        """None is silence, and bytes are sent as they are."""
        self._port, self._stop = port, threading.Event()
        self._line, far_end = os.openpty()
        tty.setraw(far_end)
        os.set_blocking(self._line, False)
        self.device = os.ttyname(far_end)
        os.close(far_end)
        for activity in ("empty", "walking"):
            heard(activity)
        self._thread = threading.Thread(target=self._run, daemon=True)
        self._thread.start()

    def plug_into(self, pi, socket_number):
        link = pi.path(f"/dev/serial/by-path/platform-usb-0:1.{socket_number}:1.0-port0")
        link.parent.mkdir(parents=True, exist_ok=True)
        link.symlink_to(self.device)
        return link

    def stop(self):
        self._stop.set()
        self._thread.join(30)
        os.close(self._line)

    def _run(self):
        start, sent = time.time(), 0
        with socket.socket(type=socket.SOCK_DGRAM) as udp:
            while not self._stop.wait(TICK_S):
                first, sent = sent, int((time.time() - start) * RATE_HZ)
                for number in range(first, sent) if (activity := self.activity) else ():
                    message = activity if isinstance(activity, bytes) else self._message(activity, number)
                    with suppress(OSError):  # Nobody reads.
                        if self._port:
                            udp.sendto(message, ("127.0.0.1", self._port))
                        else:
                            os.write(self._line, message)

    def _message(self, activity, number):
        frames = heard(activity)
        row = number % len(frames)
        if self._port:
            message = bytearray(datagrams(activity)[row])
            message[12:16] = number.to_bytes(4, "little")
            return message
        return serial_lines(frames[row : row + 1].shifted(number / RATE_HZ - frames.time[row]))
