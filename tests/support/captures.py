"""Capture files in every form, written with nothing of the reader's."""

import io
import struct

import numpy as np

from csi_sense.capture.files import read_stream
from csi_sense.capture.formats.nexmon import as_from_a_pi
from csi_sense.capture.frames import Frames
from csi_sense.capture.packets import Packets, find_frames
from csi_sense.capture.tally import Tally
from csi_sense.capture.writer import datagrams, wrapper, write_capture
from support.daemons import clip

START = 1_700_000_000


def noise(count=5, bins=64, seed=0, sender=0x020000000001, rate_hz=100):
    rng = np.random.default_rng(seed)
    csi = rng.integers(-2000, 2000, (count, bins)) + 1j * rng.integers(-2000, 2000, (count, bins))
    return as_from_a_pi(Frames.from_csi(START + np.arange(count) / rate_hz, csi, sender, 0x88))


def ethernet(payload):
    return wrapper(len(payload)) + bytes(payload)


def received(payloads, time=None, tally=None):
    """The batches of frames that these UDP payloads give."""
    size = np.array([len(payload) for payload in payloads], np.int64)
    time = START + np.arange(len(size)) / 100 if time is None else time
    buffer = np.frombuffer(b"".join(map(bytes, payloads)), np.uint8)
    return find_frames(Packets(buffer, np.cumsum(size) - size, size, time, None), tally or Tally())


def packets_of(frames):
    return [ethernet(payload) for payload in datagrams(frames)]


def pcap(packets, order="<", nanoseconds=False, link_type=1, snap=2**16):
    """A packet every 10 ms from START."""
    magic, step = (0xA1B23C4D, 10**7) if nanoseconds else (0xA1B2C3D4, 10**4)
    return struct.pack(order + "IHHIIII", magic, 2, 4, 0, 0, snap, link_type) + b"".join(
        struct.pack(order + "IIII", START + n // 100, n % 100 * step, len(packet[:snap]), len(packet))
        + packet[:snap]
        for n, packet in enumerate(packets)
    )


def block(kind, body, order="<"):
    body += bytes(-len(body) % 4)
    size = struct.pack(order + "I", len(body) + 12)
    return struct.pack(order + "I", kind) + size + body + size


def pcapng(packets, order="<", link_types=(1,), digits=6, offset_s=0):
    """One section. A packet every 10 ms from START, on each interface in turn."""
    options = struct.pack(order + "HHB3xHHq4x", 9, 1, digits, 14, 8, offset_s)
    blocks = [block(0x0A0D0D0A, struct.pack(order + "IHHq", 0x1A2B3C4D, 1, 0, -1), order)]
    blocks += [block(1, struct.pack(order + "HHI", each, 0, 2**16) + options, order) for each in link_types]
    for n, packet in enumerate(packets):
        stamp = divmod(((START - offset_s) * 100 + n) * 10 ** (digits - 2), 2**32)
        head = struct.pack(order + "5I", n % len(link_types), *stamp, len(packet), len(packet))
        blocks.append(block(6, head + packet, order))
    return b"".join(blocks)


def read(content, tally=None):
    """The batches of frames in a file's content."""
    return list(read_stream(io.BufferedReader(io.BytesIO(content)), tally or Tally()))


def recordings(folder, seconds=12, **activities):
    """A folder for `calibrate --from`, given as label=activity."""
    for label, activity in activities.items():
        (folder / label).mkdir(parents=True)
        write_capture(folder / label / "take.pcap", clip(activity, seconds))
    return folder
