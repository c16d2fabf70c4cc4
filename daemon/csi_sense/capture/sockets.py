"""Receive packets many at a time, with the kernel's timestamps and its count of drops."""

from __future__ import annotations

import ctypes
import errno
import os
import select
import socket
import struct
import time

import numpy as np
from numpy.typing import NDArray

from csi_sense.capture.frames import Frames
from csi_sense.capture.packets import RAW_IP, Packets, find_frames
from csi_sense.capture.sources import BATCH_S
from csi_sense.capture.tally import Tally

SLOTS = 512
SLOT_BYTES = 2176
"""The longest CSI payload behind the longest IP header. Longer packets are not ours."""
RECEIVE_BUFFER_BYTES = 4 * 2**20
"""The kernel grants less where net.core.rmem_max is low; then the socket is emptied more often."""
KERNEL_BYTES_A_PACKET = 2304
SUDDEN_RATE_HZ = 14_000
"""The socket is emptied in time for this rate to set in, and four times as often once packets pile up."""

# Linux constants that Python 3.11 lacks.
ETH_P_IP = 0x0800
SO_TIMESTAMPNS = 35
SO_MEMINFO = 55
MEMINFO_DROPS = struct.Struct("32xI")

# struct msghdr, struct mmsghdr, and a control message that holds a struct timespec.
_MESSAGE = np.dtype("P,I,P,P,P,P,i", align=True)
_MESSAGE.names = ("name", "name_bytes", "vectors", "vector_count", "control", "control_bytes", "flags")
_HEADER = np.dtype([("message", _MESSAGE), ("bytes", "I")], align=True)
_STAMP = np.dtype([("bytes", "P"), ("level", "i"), ("kind", "i"), ("s", "l"), ("ns", "l")], align=True)
_recvmmsg = ctypes.CDLL(None, use_errno=True).recvmmsg
_recvmmsg.argtypes = (ctypes.c_int, ctypes.c_void_p, ctypes.c_uint, ctypes.c_int, ctypes.c_void_p)


def open_socket(interface: str, listen: tuple[str, int] | None) -> socket.socket:
    """UDP if there is an address to listen on, else the interface's IP packets."""
    family: socket.AddressFamily
    address: object
    if listen:
        family, _, _, _, address = socket.getaddrinfo(listen[0], listen[1], type=socket.SOCK_DGRAM)[0]
    else:
        family, address = socket.AF_PACKET, (interface, ETH_P_IP)
    opened = socket.socket(family, socket.SOCK_DGRAM)
    try:
        opened.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, RECEIVE_BUFFER_BYTES)
        opened.setsockopt(socket.SOL_SOCKET, SO_TIMESTAMPNS, 1)
        opened.bind(address)
    except OSError:
        opened.close()
        raise
    return opened


def listen_for(seconds: float, interface: str, listen: tuple[str, int] | None, tally: Tally) -> list[Frames]:
    """The frames of the next few seconds, for tools that work without the daemon. May raise OSError."""
    heard, deadline = [], time.monotonic() + seconds
    with open_socket(interface, listen) as source:
        receiver = Receiver(source)
        while (left_s := deadline - time.monotonic()) > 0 and (packets := receiver.receive(left_s)):
            heard += find_frames(packets, tally)
    return heard


class Receiver:
    def __init__(self, source: socket.socket) -> None:
        self._socket = source
        self._link_type = RAW_IP if source.family == socket.AF_PACKET else None
        capacity = source.getsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF) / KERNEL_BYTES_A_PACKET
        self._pause_s = capacity / SUDDEN_RATE_HZ
        self._drops = self._count = 0
        self._buffer = np.zeros(SLOTS * SLOT_BYTES, np.uint8)
        self._starts = np.arange(SLOTS, dtype=np.int64) * SLOT_BYTES
        self._stamps = np.zeros(SLOTS, _STAMP)
        self._vectors = np.full((SLOTS, 2), SLOT_BYTES, np.uintp)
        self._vectors[:, 0] = self._buffer.ctypes.data + self._starts
        self._headers = np.zeros(SLOTS, _HEADER)
        self._first_header = self._headers.ctypes.data
        messages, slots = self._headers["message"], np.arange(SLOTS, dtype=np.int64)
        messages["vectors"] = self._vectors.ctypes.data + slots * self._vectors.strides[0]
        messages["vector_count"] = 1
        messages["control"] = self._stamps.ctypes.data + slots * _STAMP.itemsize
        messages["control_bytes"] = _STAMP.itemsize

    def receive(self, timeout_s: float) -> Packets | None:
        """The next batch, valid until the next call; None after a silence. OSError if the interface went."""
        if not self._count and not self._await_packet(timeout_s):
            return None
        # Hops end on the clock's quarter seconds, and the first packet after one brings its decision.
        hop_end = (time.time() // BATCH_S + 1) * BATCH_S
        deadline, piling_up = time.monotonic() + min(hop_end - time.time(), BATCH_S), self._count == SLOTS
        count = self._drain(0) if piling_up else 0
        while count < SLOTS and (left_s := deadline - time.monotonic()) > 0:
            time.sleep(min(left_s, self._pause_s / 4 if piling_up else self._pause_s))
            count += self._drain(count)
        if count < SLOTS and not (self._times(count) >= hop_end).any() and self._await_packet(BATCH_S):
            count += self._drain(count)
        self._count = count
        sizes = self._headers["bytes"][:count].astype(np.int64)
        return Packets(self._buffer, self._starts[:count], sizes, self._times(count), self._link_type)

    def new_drops(self) -> int:
        """Packets that found the kernel's buffer full since the last call."""
        drops: int = MEMINFO_DROPS.unpack(
            self._socket.getsockopt(socket.SOL_SOCKET, SO_MEMINFO, MEMINFO_DROPS.size)
        )[0]
        new, self._drops = (drops - self._drops) % 2**32, drops
        return new

    def _await_packet(self, timeout_s: float) -> bool:
        return bool(select.select([self._socket], [], [], timeout_s)[0])

    def _times(self, count: int) -> NDArray[np.float64]:
        return np.asarray(self._stamps["s"][:count] + self._stamps["ns"][:count] * 1e-9)

    def _drain(self, first_slot: int) -> int:
        headers = self._first_header + first_slot * _HEADER.itemsize
        count: int = _recvmmsg(self._socket.fileno(), headers, SLOTS - first_slot, socket.MSG_DONTWAIT, None)
        if count < 0 and (code := ctypes.get_errno()) not in (errno.EAGAIN, errno.EINTR):
            raise OSError(code, os.strerror(code))
        return max(count, 0)
