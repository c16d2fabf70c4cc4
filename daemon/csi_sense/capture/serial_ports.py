"""An ESP32 on a serial port, or behind a bridge at socket://HOST:PORT."""

from __future__ import annotations

import errno
import os
import select
import socket
import termios
import time
from contextlib import suppress

import serial

from csi_sense.capture.clocks import ClockOffset
from csi_sense.capture.formats.logs import LogDecoder
from csi_sense.capture.frames import Frames
from csi_sense.capture.sources import BATCH_S, Serial
from csi_sense.capture.tally import Tally

TERMINAL_BUFFER_BYTES = 4096
"""Once it is full, Linux stops asking the USB adapter, which then loses what comes."""
BITS_A_BYTE = 10
READ_BYTES = 2**16
MOST_UNREAD_BYTES = 2**18
KEEPALIVE = {socket.TCP_KEEPIDLE: 5, socket.TCP_KEEPINTVL: 2, socket.TCP_KEEPCNT: 3}


class SerialPort:
    """Opening may take seconds. It and reading may raise OSError."""

    def __init__(self, source: Serial, tally: Tally) -> None:
        self._port = _opened(source)
        if os.isatty(self.fileno()):
            _hold_control_lines(self.fileno())
            self.longest_pause_s = 0.75 * TERMINAL_BUFFER_BYTES * BITS_A_BYTE / source.baud
        else:
            _keep_alive(self.fileno())
            self.longest_pause_s = BATCH_S
        self._decoder, self._offset = LogDecoder(tally), ClockOffset()
        self._unread, self._read_at = bytearray(), time.time()

    def fileno(self) -> int:
        return self._port.fileno()

    def close(self) -> None:
        self._port.close()

    @property
    def is_full(self) -> bool:
        return len(self._unread) >= MOST_UNREAD_BYTES

    @property
    def has_news(self) -> bool:
        return b"\n" in self._unread or len(self._unread) > TERMINAL_BUFFER_BYTES

    def fill(self) -> None:
        """Call it when the port is readable. pyserial's own reading takes several times as long."""
        try:
            data = os.read(self.fileno(), READ_BYTES)
        except BlockingIOError:
            return  # Another program took it.
        except OSError:
            data = b""
        if not data:
            raise OSError(errno.EIO, "it has gone; is the board unplugged?")
        self._unread += data
        self._read_at = time.time()
        # A full terminal may have held more back.
        if (
            len(data) >= TERMINAL_BUFFER_BYTES - 1
            and not self.is_full
            and select.select([self], [], [], 0)[0]
        ):
            self.fill()

    def take(self) -> list[Frames]:
        """The frames of the lines so far, on this machine's clock."""
        if not self._unread:
            return []
        batches = [frames for frames in self._decoder.feed(bytes(self._unread)) if len(frames)]
        self._unread.clear()
        if not batches:
            return []
        offset_s = self._offset.update(float(batches[-1].time[-1]), self._read_at)
        return [frames.shifted(offset_s) for frames in batches]


def _opened(source: Serial) -> serial.Serial:
    # Linux raises DTR and RTS together, which a board ignores. Any change to just one of them resets it.
    try:
        return serial.serial_for_url(source.port, source.baud, timeout=0, exclusive=True)
    except (serial.SerialException, termios.error, ValueError) as error:
        raise _told_plainly(error) from error


def _hold_control_lines(terminal: int) -> None:
    """Or they would fall when the port is closed."""
    with suppress(termios.error):  # Reading will tell that the board has gone.
        settings = termios.tcgetattr(terminal)
        settings[2] &= ~termios.HUPCL
        termios.tcsetattr(terminal, termios.TCSANOW, settings)


def _keep_alive(connection: int) -> None:
    """A bridge that lost power never closes its connection."""
    with socket.socket(fileno=os.dup(connection)) as line:
        line.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)
        for option, value in KEEPALIVE.items():
            line.setsockopt(socket.IPPROTO_TCP, option, value)


def _told_plainly(error: Exception) -> OSError:
    cause = error.__context__
    if not isinstance(cause, OSError):
        return OSError(errno.ENOTTY, f"it cannot be set up as a serial port ({error})")
    advice = {
        errno.ENOENT: "there is no such port; is the board plugged in?",
        errno.EACCES: "permission denied; its user must be in the group dialout",
        errno.EAGAIN: "another program is reading it",
    }
    code = cause.errno or errno.ETIMEDOUT
    return OSError(code, advice.get(code) or cause.strerror or os.strerror(code))
