import socket
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import numpy as np
import pytest

from csi_sense.capture.frames import joined
from csi_sense.capture.listening import Listener, listen_for
from csi_sense.capture.playback import paced, sent_as_udp
from csi_sense.capture.receivers import Receiver
from csi_sense.capture.sockets import PacketSocket
from csi_sense.capture.sources import Udp
from csi_sense.capture.tally import Tally
from csi_sense.capture.writer import datagrams
from csi_sense.pipeline.hops import HOP_S
from csi_sense.simulation.esp32 import ruview_datagrams
from support.captures import noise
from support.processes import wait_for


@pytest.fixture
def open_receiver(request):
    def opened(host="127.0.0.1", only_from=None):
        source = Udp(host, 0, only_from)
        request.addfinalizer((receiver := Receiver(source, Tally(), PacketSocket(source))).close)
        return receiver

    return opened


def port_of(receiver):
    return receiver.port.socket.getsockname()[1]


def send(receiver, payloads, sender="127.0.0.1"):
    with socket.socket(type=socket.SOCK_DGRAM) as line:
        line.bind((sender, 0))
        for payload in payloads:
            line.sendto(bytes(payload), ("127.0.0.1", port_of(receiver)))


def by_receiver(heard, count):
    batches = [[] for _ in range(count)]
    for frames, shares in heard:
        for number, first, end in shares:
            batches[number].append(frames[first:end])
    return batches


def drained(*receivers):
    listener, heard = Listener(receivers), []
    while more := listener.hear(0.01):
        heard += more
    return by_receiver(heard, len(receivers))


def test_each_receiver_gets_its_own_packets_in_order_with_the_time_of_their_arrival(open_receiver):
    pi, silent, board = (open_receiver() for _ in range(3))
    sent, before = noise(60, 256), time.time()
    send(pi, [b"", b"hello", b"\x11" * 9000, *datagrams(sent)])
    send(
        board,
        [*ruview_datagrams(noise(3), node=7), b"\x02\x00\x11\xc5" + bytes(28), *datagrams(noise(1, 256))],
    )
    of_pi, of_silent, of_board = drained(pi, silent, board)
    (frames,) = joined(of_pi)
    assert np.array_equal(frames.csi(), sent.csi())
    assert before - 1e-3 <= frames.time.min() <= frames.time.max() <= time.time()
    assert [(len(each), each.bins, each.sender[0] & 255) for each in of_board] == [(3, 64, 7), (1, 256, 1)]
    assert (of_silent, silent.tally) == ([], Tally())
    assert (pi.tally.skipped, board.tally.skipped) == ({"malformed": 3}, {"other traffic": 1})


@pytest.mark.parametrize("host", ["127.0.0.1", "::ffff:127.0.0.1"])
def test_datagrams_from_another_address_are_only_counted(open_receiver, host):
    try:
        receiver = open_receiver(host, only_from="127.0.0.2")
    except OSError as error:
        pytest.skip(f"no IPv6: {error}")
    for number, sender in enumerate(["127.0.0.3", "127.0.0.2", "127.0.0.1", "127.0.0.2"]):
        send(receiver, datagrams(noise(2, sender=number)), sender)
    assert next(joined(*drained(receiver))).sender.tolist() == [1, 1, 3, 3]
    assert receiver.tally.skipped == {"from another address": 4}


def test_one_message_completes_a_hop_of_the_fast_receivers_and_a_slow_one_follows(open_receiver):
    receivers, rates_hz = [open_receiver() for _ in range(3)], [200, 200, 11]
    with ThreadPoolExecutor() as pool:
        for receiver, rate_hz in zip(receivers, rates_hz, strict=True):
            pool.submit(
                list, sent_as_udp(paced([noise(2 * rate_hz, rate_hz=rate_hz)], 0.004), port_of(receiver))
            )
        listener, messages, end = Listener(receivers), [], time.monotonic() + 1.8
        while time.monotonic() < end:
            messages.append((by_receiver(listener.hear(1), 3), time.time()))
    assert len(messages) <= 3 + 2 * 1.8 / HOP_S + 6, "a busy machine can add some"
    for number in range(3):
        times = [(heard[number][-1].time[-1], at) for heard, at in messages if heard[number]]
        firsts = {newest // HOP_S: at for newest, at in reversed(times)}
        assert np.median([at - hop * HOP_S for hop, at in firsts.items()]) < 0.15


def test_a_flood_is_counted_once_and_starves_no_other_receiver(open_receiver):
    flooded, other = open_receiver(), open_receiver()
    send(flooded, [*datagrams(noise(1000, 256))] * 8)
    send(other, datagrams(noise(5)))
    listener = Listener([flooded, other])
    listener.hear(1)
    listener.hear(1)
    assert other.tally.frames == 5
    drained(flooded)
    assert 0 < flooded.new_drops() == 8000 - flooded.tally.frames
    assert flooded.new_drops() == 0


def test_a_port_in_use_is_an_error_for_a_tool_but_a_receiver_waits_for_it(open_receiver):
    holder = open_receiver()
    source = Udp("127.0.0.1", port_of(holder))
    with pytest.raises(OSError, match="in use"):
        listen_for(1, source, Tally())
    with closing(Receiver(source, Tally())) as receiver:
        drained(receiver)
        assert receiver.problem == "Address already in use"
        holder.close()
        wait_for(lambda: drained(receiver) and receiver.port)
        assert receiver.problem is None
