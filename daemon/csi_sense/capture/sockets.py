"""Receive the packets of many sockets at a time, with the kernel's timestamps and its count of drops."""

from __future__ import annotations

import ctypes
import errno
import ipaddress
import os
import socket
import struct
from contextlib import ExitStack

import numpy as np
from numpy.typing import NDArray

from csi_sense.capture.packets import RAW_IP, Packets
from csi_sense.capture.sources import Interface, Udp

SLOTS = 1024
SLOT_BYTES = 2176
"""The longest CSI payload behind the longest IP header. Longer packets are not ours."""
RECEIVE_BUFFER_BYTES = 4 * 2**20
"""The kernel grants less where net.core.rmem_max is low; then the socket is emptied more often."""
KERNEL_BYTES_A_PACKET = 2304
SUDDEN_RATE_HZ = 14_000
"""A socket is emptied in time for this rate to set in."""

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
# Where struct sockaddr_in and struct sockaddr_in6 have the address.
_ADDRESS_AT = {socket.AF_INET: slice(4, 8), socket.AF_INET6: slice(8, 24)}
_NAME_BYTES = 28
_recvmmsg = ctypes.CDLL(None, use_errno=True).recvmmsg
_recvmmsg.argtypes = (ctypes.c_int, ctypes.c_void_p, ctypes.c_uint, ctypes.c_int, ctypes.c_void_p)


class PacketSocket:
    """UDP, or an interface's IP packets. Opening and reading may raise OSError."""

    def __init__(self, source: Interface | Udp) -> None:
        family: socket.AddressFamily
        address: object
        if isinstance(source, Udp):
            family, _, _, _, address = socket.getaddrinfo(source.host, source.port, type=socket.SOCK_DGRAM)[0]
        else:
            family, address = socket.AF_PACKET, (source.name, ETH_P_IP)
        with ExitStack() as on_failure:
            self.socket = on_failure.enter_context(socket.socket(family, socket.SOCK_DGRAM))
            self.socket.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, RECEIVE_BUFFER_BYTES)
            self.socket.setsockopt(socket.SOL_SOCKET, SO_TIMESTAMPNS, 1)
            self.socket.bind(address)
            on_failure.pop_all()
        self.link_type = None if isinstance(source, Udp) else RAW_IP
        self.only_from = _as_seen_by(family, source.only_from) if isinstance(source, Udp) else None
        capacity = self.socket.getsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF) / KERNEL_BYTES_A_PACKET
        self.longest_pause_s = capacity / SUDDEN_RATE_HZ
        self._drops = 0

    def fileno(self) -> int:
        return self.socket.fileno()

    def close(self) -> None:
        self.socket.close()

    def new_drops(self) -> int:
        """Packets that found the kernel's buffer full since the last call."""
        drops: int = MEMINFO_DROPS.unpack(
            self.socket.getsockopt(socket.SOL_SOCKET, SO_MEMINFO, MEMINFO_DROPS.size)
        )[0]
        new, self._drops = (drops - self._drops) % 2**32, drops
        return new


def _as_seen_by(family: socket.AddressFamily, host: str | None) -> tuple[slice, bytes] | None:
    """Where a datagram's sender is named, and what must stand there."""
    if host is None:
        return None
    address = ipaddress.ip_address(host)
    if address.version == 4 and family == socket.AF_INET6:
        address = ipaddress.IPv6Address(f"::ffff:{address}")
    return _ADDRESS_AT[family], address.packed


class Slots:
    """Room for the packets of several sockets of one link type, so that they can be decoded in one go."""

    def __init__(self, link_type: int | None) -> None:
        self.used = 0
        self._link_type = link_type
        self._buffer = np.zeros(SLOTS * SLOT_BYTES, np.uint8)
        self._starts = np.arange(SLOTS, dtype=np.int64) * SLOT_BYTES
        self._stamps = np.zeros(SLOTS, _STAMP)
        self._names = np.zeros((SLOTS, _NAME_BYTES), np.uint8)
        self._vectors = np.full((SLOTS, 2), SLOT_BYTES, np.uintp)
        self._vectors[:, 0] = self._buffer.ctypes.data + self._starts
        self._headers = np.zeros(SLOTS, _HEADER)
        self._first_header = self._headers.ctypes.data
        messages, slots = self._headers["message"], np.arange(SLOTS, dtype=np.int64)
        messages["name"] = self._names.ctypes.data + slots * _NAME_BYTES
        messages["vectors"] = self._vectors.ctypes.data + slots * self._vectors.strides[0]
        messages["vector_count"] = 1
        messages["control"] = self._stamps.ctypes.data + slots * _STAMP.itemsize
        messages["control_bytes"] = _STAMP.itemsize
        self._name_bytes, self._sizes = messages["name_bytes"], self._headers["bytes"]
        self._name_bytes[:] = _NAME_BYTES
        self._seconds, self._nanoseconds = self._stamps["s"], self._stamps["ns"]

    def fill(self, source: PacketSocket) -> range:
        """With what has come, as far as there is room. Returns the slots that it took."""
        first, headers = self.used, self._first_header + self.used * _HEADER.itemsize
        count: int = _recvmmsg(source.fileno(), headers, SLOTS - first, socket.MSG_DONTWAIT, None)
        if count < 0 and (code := ctypes.get_errno()) not in (errno.EAGAIN, errno.EINTR):
            raise OSError(code, os.strerror(code))
        self.used += max(count, 0)
        return range(first, self.used)

    def those_from(self, sender: tuple[slice, bytes], slots: range) -> list[int]:
        place, address = sender
        names = self._names[slots.start : slots.stop, place]
        if names.tobytes() == address * len(slots):
            return list(slots)
        return [slot for slot, name in zip(slots, names, strict=True) if name.tobytes() == address]

    def take(self, slots: NDArray[np.intp]) -> Packets:
        """These packets, which are valid until the next `fill`. All the slots are free again."""
        self._name_bytes[: self.used] = _NAME_BYTES  # The kernel wrote each name's own length there.
        self.used = 0
        time = self._seconds[slots] + self._nanoseconds[slots] * 1e-9
        return Packets(
            self._buffer, self._starts[slots], self._sizes[slots].astype(np.int64), time, self._link_type
        )
