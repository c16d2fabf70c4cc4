"""Hears any number of receivers with one wake-up a hop, since waking costs more than the work."""

from __future__ import annotations

import select
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing
from itertools import accumulate, chain, pairwise
from typing import NamedTuple

import numpy as np

from csi_sense.capture.frames import Frames, in_arrival_order
from csi_sense.capture.packets import RAW_IP, sort_packets
from csi_sense.capture.receivers import LiveSource, Port, Receiver, open_port
from csi_sense.capture.serial_ports import SerialPort
from csi_sense.capture.sockets import SLOTS, Slots
from csi_sense.capture.sources import BATCH_S, Interface, Udp
from csi_sense.capture.tally import Tally

GRACE_S = 0.015
"""Hops end on the clock's quarter seconds, and the first packet after one brings its decision.

That has mostly come by then. Only for slower receivers does the listener wake again.
"""
LINK_TYPES = {Udp: None, Interface: RAW_IP}


class Share(NamedTuple):
    """Rows of a batch that one receiver heard."""

    receiver: int
    first: int
    end: int


Shared = tuple[Frames, list[Share]]


class Listener:
    def __init__(self, receivers: Sequence[Receiver]) -> None:
        self.receivers = receivers
        self._sharing = {
            link_type: [number for number, each in enumerate(receivers) if isinstance(each.source, kind)]
            for kind, link_type in LINK_TYPES.items()
        }
        self._slots = {link_type: Slots(link_type) for link_type, users in self._sharing.items() if users}
        self._turns = list(receivers)
        self._piling_up = False

    def hear(self, timeout_s: float) -> list[Shared]:
        """What comes until a hop is complete, or for about so long where nothing does."""
        for receiver in self.receivers:
            if not receiver.port:
                receiver.reopen()
        self._gather(timeout_s)
        self._piling_up = self._is_full()
        if self._piling_up:
            self._turns.append(self._turns.pop(0))  # So that a flood on one socket starves no other.
        heard = [shared for link_type in self._slots for shared in self._take_packets(link_type)]
        return heard + list(self._take_lines())

    def _gather(self, timeout_s: float) -> None:
        now = time.time()
        hop_end = (now - GRACE_S) // BATCH_S * BATCH_S
        ports = {each.port: each for each in self._turns if each.port}
        awaited = {port: each for port, each in ports.items() if not hop_end <= each.newest <= now}
        left_s = hop_end + BATCH_S + GRACE_S - now
        pause_s = min((port.longest_pause_s for port in ports), default=BATCH_S)
        if self._piling_up:
            self._fill(ports, 0)
            pause_s /= 4
        elif len(awaited) == len(self.receivers):
            left_s = pause_s = timeout_s
        due = time.monotonic() + left_s
        while left_s > 0 and not self._is_full():
            if self._fill(awaited, min(left_s, pause_s)):
                return
            if not all(each.port for each in ports.values()):
                return
            self._fill(ports, 0)
            left_s = due - time.monotonic()

    def _fill(self, ports: Mapping[Port, Receiver], timeout_s: float) -> bool:
        """Whether any of them brought news in that time."""
        ready = select.select([port for port, each in ports.items() if each.port], [], [], timeout_s)[0]
        return sum(ports[port].fill(self._slots) for port in ready) > 0

    def _is_full(self) -> bool:
        return any(slots.used == SLOTS for slots in self._slots.values()) or any(
            isinstance(each.port, SerialPort) and each.port.is_full for each in self.receivers
        )

    def _take_packets(self, link_type: int | None) -> Iterator[Shared]:
        if not self._slots[link_type].used:
            return
        users = {number: self.receivers[number] for number in self._sharing[link_type]}
        edges = [0, *accumulate(len(each.slots) for each in users.values())]
        order = np.fromiter(chain.from_iterable(each.slots for each in users.values()), np.intp, edges[-1])
        packets = self._slots[link_type].take(order)
        for receiver, end in zip(users.values(), edges[1:], strict=True):
            if receiver.slots:
                receiver.newest, receiver.slots = packets.time.item(end - 1), []
        parts, skipped = sort_packets(packets)
        for reason, places in skipped.items():
            for receiver, count in zip(users.values(), np.diff(places.searchsorted(edges)), strict=True):
                receiver.tally.skip(reason, count)
        for places, frames in in_arrival_order(parts):
            spans = zip(users, pairwise(places.searchsorted(edges).tolist()), strict=True)
            shares = [Share(number, first, end) for number, (first, end) in spans if end > first]
            for number, first, end in shares:
                users[number].tally.frames += end - first
            yield frames, shares

    def _take_lines(self) -> Iterator[Shared]:
        for number, receiver in enumerate(self.receivers):
            if isinstance(receiver.port, SerialPort) and receiver.port.has_news:
                receiver.newest = time.time()
                for frames in receiver.port.take():
                    receiver.newest = frames.time.item(-1)
                    yield frames, [Share(number, 0, len(frames))]


def listen_for(seconds: float, source: LiveSource, tally: Tally) -> list[Frames]:
    """The frames of the next few seconds, for tools that work without the daemon. May raise OSError."""
    heard = []
    with closing(Receiver(source, tally, open_port(source, tally))) as receiver:
        listener, deadline = Listener([receiver]), time.monotonic() + seconds
        while (left_s := deadline - time.monotonic()) > 0:
            heard += [frames for frames, _ in listener.hear(left_s)]
            if receiver.failure:
                raise receiver.failure
    return heard
