import gzip

import csiread
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from csi_sense.capture import streams
from csi_sense.capture.frames import joined
from csi_sense.capture.tally import Tally
from csi_sense.pipeline.links import survey
from support import cards
from support.captures import read
from support.cards import random_csi

AX_PILOTS = [7, 21, 34, 48]
LOGS = {
    "Intel": (cards.intel, 30),
    "Intel with payloads": (lambda csi: cards.intel(csi, payloads=True), 30),
    "Intel, 40 MHz": (lambda csi: cards.intel(csi, wide=True), 30),
    "Atheros": (cards.atheros, 56),
    "Atheros, 40 MHz, on a router": (lambda csi: b"\xff" + cards.atheros(csi, ">"), 114),
    "FeitCSI": (cards.feitcsi, 56),
    "PicoScenes QCA9300": (lambda csi: cards.picoscenes(csi, "QCA9300"), 56),
    "PicoScenes IWL5300": (lambda csi: cards.picoscenes(csi, "IWL5300"), 30),
    "PicoScenes AX200, later files": (lambda csi: cards.picoscenes(csi, "AX200", version=2), 56),
    "PicoScenes USRP": (lambda csi: cards.picoscenes(csi, "USRP"), 52),
}


def as_array(batches, antennas, streams):
    """Packets × tones × antennas × streams, by the numbers that the frames carry."""
    (frames,) = joined(batches)
    packet = np.unique(frames.time, return_inverse=True)[1]
    csi = np.zeros((packet.max() + 1, frames.grid.width, antennas, streams), complex)
    csi[packet, :, frames.antenna, frames.spatial_stream] = frames.measured()
    return csi


@pytest.mark.parametrize("kind", LOGS)
@pytest.mark.parametrize("shape", [(1, 1), (3, 2), (2, 3)], ids=str)
def test_every_antenna_and_stream_is_a_frame_with_its_phase(kind, shape):
    write, tones = LOGS[kind]
    csi, tally = random_csi(tones, *shape), Tally()
    batches = read(gzip.compress(write(csi)), tally)
    measured = np.delete(csi, AX_PILOTS, axis=1) if "Feit" in kind or "AX200" in kind else csi
    assert np.array_equal(as_array(batches, *shape), measured)
    assert (tally.frames, tally.cut_off) == (csi[:, 0].size, False)
    assert np.allclose(np.unique(batches[0].time), [0, 0.01, 0.02])
    assert batches[0].bins == (128 if "40" in kind else 64)
    assert batches[0].rssi[0] == (-34 if "Intel" in kind else -45)
    assert "Intel" in kind or batches[0].sender[0] == int.from_bytes(cards.SENDER)


@given(st.sampled_from(list(LOGS)), st.integers(1, 100), st.integers(1, 3000))
@settings(max_examples=50)
def test_a_cut_off_log_gives_its_whole_frames_whatever_the_chunk_size(kind, missing, chunk):
    write, tones = LOGS[kind]
    tally = Tally()
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(streams, "CHUNK_BYTES", chunk)
        batches = read(write(random_csi(tones, 2, 1, packets=4))[:-missing], tally)
    assert np.allclose(next(joined(batches)).time, np.repeat([0, 0.01, 0.02], 2))
    assert tally.cut_off


@given(
    st.sampled_from(["Intel", "Intel with payloads", "Atheros"]),
    st.integers(30, 100),
    st.sampled_from([b"", bytes(999), b"\xff" * 999]),
    st.sampled_from([2**20, 700]),
)
@settings(max_examples=40)
def test_what_follows_damage_is_found_again(kind, missing, junk, chunk):
    write, tones = LOGS[kind]
    before, after, tally = random_csi(tones, 2, 1, seed=1), random_csi(tones, 2, 1, packets=60), Tally()
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(streams, "CHUNK_BYTES", chunk)
        (frames,) = joined(read(write(before)[:-missing] + junk + write(after), tally))
    assert np.array_equal(frames.measured()[-118::2], after[1:, :, 0, 0])
    assert 122 <= len(frames) <= 126
    assert (tally.skipped["malformed"] > 0, tally.cut_off) == (True, False)


def test_intel_antennas_keep_their_number_when_another_is_strongest(tmp_path):
    (path := tmp_path / "log.dat").write_bytes(cards.intel(csi := random_csi(30, 3, 2), order=(2, 0, 1)))
    peer = csiread.Intel(str(path), if_report=False)
    peer.read()
    ours = as_array(read(path.read_bytes()), 3, 2)
    assert np.array_equal(ours[:, :, [2, 0, 1]], csi)
    assert np.array_equal(ours, peer.csi)


def test_one_and_two_streams_are_different_links_and_a_broken_record_is_skipped():
    one, two, tally = cards.intel(random_csi(30, 1, 1)), cards.intel(random_csi(30, 1, 2)), Tally()
    broken = bytearray(one)
    broken[11] = 3
    (frames,) = read(one + broken + two, tally)
    assert sorted(np.unique(frames.stream, return_counts=True)[1]) == [3, 3, 5]
    assert tally.skipped == {"malformed": 1}
    assert sorted(survey([frames]).values()) == [3, 3, 5]


def test_atheros_frames_in_error_are_counted_but_not_used():
    tally = Tally()
    read(cards.atheros(random_csi(56, 2, 1), error=1) + cards.atheros(random_csi(56, 2, 1)), tally)
    assert (tally.frames, tally.whole_frames) == (6, 12)


@pytest.mark.parametrize(
    ("tones", "modulation", "bins", "edge"),
    [(242, 3, 256, 122), (242, 4, 64, 30.5), (484, 3, 256, 122), (484, 4, 128, 61), (1992, 4, 256, 125)],
)
def test_802_11ax_has_four_tones_to_a_bin_and_160_mhz_gives_its_lower_half(tones, modulation, bins, edge):
    (frames,) = read(cards.feitcsi(csi := random_csi(tones, 1, 1), modulation))
    assert (frames.bins, frames.grid.positions[0], frames.grid.positions[-1]) == (bins, -edge, edge)
    assert np.array_equal(frames.measured()[:, :5], csi[:, :5, 0, 0])


def intel_peer(path):
    peer = csiread.Intel(path, 3, 3, if_report=False)
    peer.read()
    return peer.csi


def atheros_peer(path):
    peer = csiread.Atheros(path, 3, 3, if_report=False)
    peer.read()
    return peer.csi


def picoscenes_peer(path):
    peer = csiread.Picoscenes(path, {"CSI": [56, 3, 3]}, if_report=False)
    peer.read()
    return peer.raw["CSI"]["CSI"]


@pytest.mark.parametrize(
    ("name", "peer"),
    [
        ("intel5300_still.dat", intel_peer),
        ("intel5300_moving.dat", intel_peer),
        ("atheros.dat", atheros_peer),
        ("picoscenes_qca9300.csi", picoscenes_peer),
    ],
)
def test_real_logs_give_csireads_values(field, name, peer):
    path = field / "formats" / name
    assert np.array_equal(as_array(read(path.read_bytes()), 3, 3), peer(str(path)))
