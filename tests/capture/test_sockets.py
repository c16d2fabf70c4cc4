import socket
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from csi_sense.capture.frames import joined
from csi_sense.capture.packets import find_frames
from csi_sense.capture.playback import paced, sent_as_udp
from csi_sense.capture.sockets import Receiver, open_socket
from csi_sense.capture.tally import Tally
from csi_sense.pipeline.hops import HOP_S
from support.captures import noise


def drained(receiver, tally):
    batches = []
    while packets := receiver.receive(0):
        batches += find_frames(packets, tally)
    return batches


def test_packets_come_in_order_with_the_time_of_their_arrival():
    with open_socket("", ("127.0.0.1", 0)) as source, socket.socket(type=socket.SOCK_DGRAM) as stranger:
        receiver, tally, sent, before = Receiver(source), Tally(), noise(60, 256), time.time()
        for junk in (b"", b"hello", b"\x11" * 9000):
            stranger.sendto(junk, source.getsockname())
        list(sent_as_udp([sent], source.getsockname()[1]))
        (frames,) = joined(drained(receiver, tally))
    assert np.array_equal(frames.csi(), sent.csi())
    assert before - 1e-3 <= frames.time.min() <= frames.time.max() <= time.time()
    assert tally.skipped == {"malformed": 3}


def test_a_batch_ends_with_the_first_packet_that_completes_a_hop():
    with open_socket("", ("127.0.0.1", 0)) as source, ThreadPoolExecutor() as pool:
        receiver = Receiver(source)
        pool.submit(list, sent_as_udp(paced([noise(40, rate_hz=20)], 0.01), source.getsockname()[1]))
        hops = [receiver.receive(30).time // HOP_S for _ in range(5)]
    # A busy machine can spoil one or two.
    assert sum(len(batch) > 1 and batch[-1] > batch[-2] for batch in hops) >= 2


def test_what_the_kernel_drops_is_counted_once():
    with open_socket("", ("127.0.0.1", 0)) as source:
        receiver, tally = Receiver(source), Tally()
        list(sent_as_udp([noise(1000, 256)] * 8, source.getsockname()[1]))
        drained(receiver, tally)
        assert 0 < receiver.new_drops() == 8000 - tally.frames
        assert receiver.new_drops() == 0
