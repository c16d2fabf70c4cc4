import io

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from csi_sense.capture.chips import Chip
from csi_sense.capture.files import read_csi, read_stream
from csi_sense.capture.frames import Frames, joined
from csi_sense.capture.grids import Grid
from csi_sense.capture.tally import Tally
from csi_sense.capture.wire import pack, unpack
from csi_sense.capture.writer import datagrams, pcap_pieces
from csi_sense.errors import CsiSenseError
from csi_sense.pipeline import Pipeline, load_model
from csi_sense.pipeline.links import survey
from support.captures import START, noise, received
from support.daemons import clip

GRIDS = [
    Grid(64),
    Grid(256),
    Grid(64, (-28.0, -1.0, 27.0)),
    Grid(64, (-28.0, 0.25, 27.0)),
    Grid(128, (-9, 9)),
]


@st.composite
def batches(draw):
    rng, grid = np.random.default_rng(draw(st.integers(0, 99))), draw(st.sampled_from(GRIDS))
    count = draw(st.integers(1, 3))
    samples = (rng.normal(size=(count, 2 * grid.width)) * 900).astype(draw(st.sampled_from(["i2", "f4"])))
    return Frames.of(
        grid,
        samples,
        time=START + np.arange(count) / 4,
        sender=rng.integers(2**48, size=count),
        chip=draw(st.sampled_from([Chip.BCM43455c0, Chip.ESP32, Chip.Other])),
        **{
            name: rng.integers(128, size=count)
            for name in ("chanspec", "sequence", "stream", "frame_control")
        },
        rssi=-rng.integers(99, size=count),
    )


def one_by_one(batches):
    rows = (frames[row : row + 1] for frames in batches for row in range(len(frames)))
    return [(row.grid, [column.tolist() for column in row.columns]) for row in rows]


@given(st.lists(batches(), max_size=5))
def test_any_frames_come_back_whole_from_a_capture_and_from_a_message(written):
    file = io.BufferedReader(io.BytesIO(b"".join(pcap_pieces(written))))
    assert one_by_one(read_stream(file, Tally())) == one_by_one(written)
    assert one_by_one(unpack(memoryview(pack({}, written)))[1]) == one_by_one(written)


def test_a_routers_packed_floats_are_saved_as_nexmon_sent_them():
    payloads = datagrams(noise())
    payloads[:, 16:18] = Chip.BCM4366c0, 0
    (frames,) = received(payloads)
    assert datagrams(frames).shape == payloads.shape
    assert np.array_equal(received(datagrams(frames))[0].csi(), frames.csi())


def test_saved_frames_that_hold_no_numbers_are_skipped():
    frames, tally = Frames.from_csi(np.arange(3.0), np.ones((3, 64))), Tally()
    frames.samples[:2, 5] = np.nan, 1e30
    assert [each.time.tolist() for each in received(datagrams(frames), frames.time, tally)] == [[2]]
    assert tally.skipped == {"malformed": 2}


def test_unmeasured_bins_are_interpolated_without_a_sag_where_the_phase_turns():
    frames = Frames.from_csi(np.zeros(1), np.array([[2, -4 + 0.1j]]), subcarriers=[-1, 1])
    assert np.allclose(frames.amplitude()[0, 30:35], [0, 2, 3, 4, 0], atol=0.01)
    assert np.allclose(np.abs(frames.csi()), frames.amplitude())
    assert np.array_equal(frames.csi()[:, [31, 33]], frames.measured())


@pytest.mark.parametrize("scale", [1e-9, 1e9])
def test_ones_own_array_is_sensed_at_any_scale(scale):
    (frames,) = joined([*clip("empty", 4), *(each.shifted(4) for each in clip("walking", 4))])
    own = Frames.from_csi(frames.time, frames.csi() * scale)
    theirs, ours = ([each.motion for each in Pipeline(load_model()).feed(fed)] for fed in (frames, own))
    assert ours == theirs
    assert {True, False} <= set(ours)


@pytest.mark.parametrize(
    ("csi", "subcarriers", "cause"),
    [
        (np.ones((3, 64)), None, "a row for each of the 2 times"),
        (np.ones((2, 30)), None, "give their subcarriers"),
        (np.ones((2, 3)), [1, 2], "3 columns for 2 subcarriers"),
        (np.ones((2, 2)), [2, 1], "ascending"),
        (np.ones((2, 2)), [0, 500], "between -128 and 128"),
        (np.full((2, 64), np.nan), None, "must be numbers"),
    ],
)
def test_an_array_that_is_no_csi_is_refused_with_the_cause(csi, subcarriers, cause):
    with pytest.raises(CsiSenseError, match=cause):
        Frames.from_csi(np.arange(2.0), csi, subcarriers=subcarriers)


def test_frames_too_faint_to_divide_by_are_no_link():
    assert not survey([Frames.from_csi(np.zeros(1), np.eye(1, 64, 9) * 1e-44)])


def test_the_stored_sample_of_other_radios_frames_opens(pytestconfig):
    board, card = read_csi(pytestconfig.rootpath / "tests/samples/other-radios-v1.pcap")
    assert (len(board), board.chip[0], board.rssi[0], board.sender[0]) == (3, Chip.ESP32, -50, 0x020000000001)
    assert (card.grid, card.spatial_stream.tolist()) == (Grid(64, (-28, 0.25, 28)), [0, 1])
    assert card.measured().tolist() == [
        [0.5 + 1.5j, 2.5 + 3.5j, 4.5 + 5.5j],
        [6.5 + 7.5j, 8.5 + 9.5j, 10.5 + 11.5j],
    ]
