import gzip
import struct
import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from csi_sense.capture import streams
from csi_sense.capture.chips import Chip
from csi_sense.capture.files import read_capture, read_csi
from csi_sense.capture.frames import joined
from csi_sense.capture.tally import Tally
from csi_sense.capture.writer import datagrams, write_capture
from csi_sense.errors import CsiSenseError
from support.captures import START, block, ethernet, noise, packets_of, pcap, pcapng, read, received

FRAMES = noise()
PACKETS = packets_of(FRAMES)
ARP = bytes(12) + b"\x08\x06" + bytes(28)
FORMS = {
    "plain": pcap(PACKETS),
    "big-endian": pcap(PACKETS, ">"),
    "nanosecond": pcap(PACKETS, nanoseconds=True),
    "big-endian nanosecond": pcap(PACKETS, ">", nanoseconds=True),
    "gzip": gzip.compress(pcap(PACKETS)),
    "pcapng": pcapng(PACKETS),
    "big-endian pcapng": pcapng(PACKETS, ">"),
    "gzip pcapng": gzip.compress(pcapng(PACKETS)),
    "cooked": pcap([bytes(16) + packet[14:] for packet in PACKETS], link_type=113),
    "cooked 2": pcap([bytes(20) + packet[14:] for packet in PACKETS], link_type=276),
    "raw IP": pcap([packet[14:] for packet in PACKETS], link_type=101),
    "padded": pcap([packet + bytes(2 * n) for n, packet in enumerate(PACKETS)]),
}


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    path = tmp_path_factory.mktemp("captures") / "capture.pcap"

    def save(content):
        path.write_bytes(content)
        return path

    return save


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_frames(saved, form):
    tally = Tally()
    (frames,) = joined(read_capture(saved(FORMS[form]), tally))
    assert np.array_equal(datagrams(frames), datagrams(FRAMES))
    assert np.allclose(frames.time, FRAMES.time, rtol=0, atol=1e-6)
    assert tally == Tally(frames=5)


def test_other_packets_are_counted_by_reason(saved):
    tally = Tally()
    packets = [ARP, PACKETS[0], ethernet(b"hello"), PACKETS[1][:100], b"", PACKETS[2]]
    assert sum(map(len, read_capture(saved(pcap(packets)), tally))) == 2
    assert tally.skipped == {"other traffic": 2, "malformed": 1, "truncated": 1}


def test_mixed_widths_keep_their_order(saved):
    packets = [packet for bins in (64, 256, 128, 64) for packet in packets_of(noise(2, bins))]
    assert [frames.bins for frames in read_capture(saved(pcap(packets)))] == [64, 256, 128, 64]


@given(st.integers(24, len(FORMS["plain"])), st.integers(1, 700))
def test_a_cut_off_file_gives_its_whole_frames_whatever_the_chunk_size(saved, size, chunk):
    tally = Tally()
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(streams, "CHUNK_BYTES", chunk)
        found = sum(map(len, read_capture(saved(FORMS["plain"][:size]), tally)))
    whole, rest = divmod(size - 24, 16 + len(PACKETS[0]))
    assert (found, tally.cut_off) == (whole, bool(rest))


@pytest.mark.parametrize("form", ["pcapng", "gzip", "gzip pcapng"])
def test_other_forms_cut_off_give_their_whole_frames(saved, form):
    tally = Tally()
    assert sum(map(len, read_capture(saved(FORMS[form][:-100]), tally))) == 4
    assert tally.cut_off


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "empty"),
        (b"12:00:01.000 IP 10.10.10.10.5500 > 255.255.255.255.5500: UDP, length 1042\n", "tcpdump -w"),
        (b"\x89PNG" + bytes(99), "not a capture"),
        (bytes(99), "not a capture"),
        (b"1,2,3\n4,5,6\n", "csi-sense import"),
        (b"\x93NUMPY\1\0", "csi-sense import"),
        (pcapng(PACKETS, link_types=[127]), "mon0"),
        (pcapng(PACKETS) + bytes(40), "damaged after 5 frames"),
        (pcap([]), "no whole packet"),
        (pcap([])[:10], "file header"),
        (pcap(PACKETS, snap=96), "snap length"),
        (pcap([ARP]), "only other traffic"),
        (pcap(PACKETS, link_type=127), "mon0"),
        (pcap(PACKETS) + struct.pack("<4I", 0, 0, 2**31, 2**31), "damaged after 5 frames"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_file_is_named_with_the_cause(saved, content, cause):
    with pytest.raises(CsiSenseError, match=f"capture.pcap: .*{cause}"):
        list(read_csi(saved(content)))


def test_each_section_of_a_joined_pcapng_has_its_own_interfaces_and_byte_order():
    cooked = [bytes(16) + packet[14:] for packet in PACKETS]
    sections = [
        pcapng(PACKETS),
        pcapng(cooked, ">", link_types=[113], digits=9),
        pcapng(PACKETS, digits=3, offset_s=START - 5),
    ]
    (frames,) = joined(read(b"".join(sections)))
    assert np.array_equal(frames.csi(), np.tile(FRAMES.csi(), (3, 1)))
    assert np.allclose(frames.time, np.tile(FRAMES.time, 3), rtol=0, atol=1e-6)


def test_a_monitor_interface_beside_wlan0_is_skipped():
    tally = Tally()
    read(pcapng([each for packet in PACKETS for each in (bytes(60), packet)], link_types=[127, 1]), tally)
    assert (tally.frames, tally.skipped) == (5, {"raw Wi-Fi": 5})


def test_endless_interfaces_are_refused_in_little_memory():
    content = gzip.compress(pcapng([]) + block(1, bytes(8)) * 2_000_000, 1)
    tracemalloc.start()
    try:
        with pytest.raises(CsiSenseError, match="more than 1024 interfaces"):
            read(content)
        assert tracemalloc.get_traced_memory()[1] < 10 * 2**20
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize(
    "fork",
    [
        lambda header, samples: header + bytes(52) + samples,
        lambda header, samples: header[:10] + samples,
    ],
    ids=["70-byte header", "2018"],
)
def test_the_forks_headers_are_read(fork):
    (frames,) = received([fork(bytes(row[:18]), bytes(row[18:])) for row in datagrams(FRAMES)])
    assert np.array_equal(frames.csi(), FRAMES.csi())
    assert np.array_equal(frames.sender, FRAMES.sender)


def test_ubilocates_counter_is_no_chip_and_its_trailer_no_csi():
    header = bytes(datagrams(FRAMES)[0, :12]) + struct.pack("<3H", 0b1001, 0xD024, Chip.BCM43455c0)
    (frames,) = received([header + struct.pack("<64I", *[0x337E9BF0] * 64) + b"\xff" * 128])
    assert (frames.csi() == (-1247 - 623j) * 2**-16).all()
    assert (frames.antenna[0], frames.spatial_stream[0]) == (2, 1)


def test_the_long_header_is_read(saved):
    head = bytearray(44)
    head[:4], head[10:16], head[22] = b"\x11" * 4, bytes.fromhex("0a0b0c0d0e0f"), 0x88
    struct.pack_into("<h", head, 26, -61)
    struct.pack_into("<3H", head, 38, 0, 0xD024, 0x0065)
    (frames,) = read_capture(saved(pcap([ethernet(head + bytes(datagrams(FRAMES)[0, 18:]))])))
    assert (frames.sender[0], frames.rssi[0], frames.frame_control[0]) == (0x0A0B0C0D0E0F, -61, 0x88)
    assert np.array_equal(frames.csi(), FRAMES[:1].csi())


def test_the_old_header_has_the_imaginary_part_first():
    payloads = datagrams(FRAMES).copy()
    payloads[:, 2:4] = 0x11
    old, new = received(payloads)[0], FRAMES.csi()
    assert np.array_equal(old.csi(), new.imag + 1j * new.real)
    assert not old.rssi.any()


@pytest.mark.parametrize(
    ("chip", "word", "value"),
    [
        (0x0003, 0x004C1079, (-48 + 131j) * 2**-7),
        (0xDEAD, 0x004C1079, (-48 + 131j) * 2**-7),
        (0x006A, 0x337E9BF0, (-1247 - 623j) * 2**-16),
    ],
)
def test_packed_floats(chip, word, value):
    payload = bytes(datagrams(FRAMES)[0, :16]) + struct.pack("<H64I", chip, *[word] * 64)
    assert (received([payload])[0].csi() == value).all()


def test_what_we_write_is_what_a_pi_sends(tmp_path):
    from scapy.layers.inet import IP, UDP
    from scapy.utils import rdpcap

    write_capture(tmp_path / "ours.pcap", [FRAMES])
    packet = rdpcap(str(tmp_path / "ours.pcap"))[3]
    assert (packet[IP].src, packet[UDP].dport) == ("10.10.10.10", 5500)
    assert bytes(packet[UDP].payload) == bytes(datagrams(FRAMES)[3])
    written = packet[IP].chksum
    del packet[IP].chksum
    assert IP(bytes(packet[IP])).chksum == written
