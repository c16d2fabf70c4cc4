from datetime import UTC, datetime
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from csi_sense.capture.formats.logs import LONGEST_LINE_BYTES, LogDecoder
from csi_sense.capture.formats.numbers import parse_lists
from csi_sense.capture.frames import joined
from csi_sense.capture.recordings import find_recordings
from csi_sense.capture.tally import Tally
from csi_sense.errors import CsiSenseError
from csi_sense.pipeline import Pipeline, load_model
from csi_sense.simulation import simulate
from csi_sense.simulation.esp32 import buffers, ruview_datagrams, serial_lines
from support import boards
from support.boards import BOOT_TEXT, HEADERS, line
from support.captures import ethernet, noise, pcap, read

FRAMES = noise(4)
BUFFERS = buffers(FRAMES)
CSI = np.fft.fftshift(BUFFERS[:, 1::2] + 1j * BUFFERS[:, ::2], axes=1)
LOG = boards.log(FRAMES)
ROWS = LOG.splitlines()
FORMS = {
    **{firmware: boards.log(FRAMES, firmware) for firmware in HEADERS},
    **{f"{firmware}, no header": boards.log(FRAMES, firmware).partition("\n")[2] for firmware in HEADERS},
    "Windows": ("\ufeff" + LOG.replace("\n", "\r\r\n")),
    "old Mac": LOG.replace("\n", "\r"),
    "no last line end": LOG.strip(),
    "UTF-16": LOG.encode("utf-16"),
    "UTF-16, big-endian": LOG.encode("utf-16-be"),
    "noise and boot text": bytes(range(256)) * 3 + (BOOT_TEXT + LOG).encode(),
    "colours": "".join(f"\x1b[0;32m{row}\x1b[0m\n" for row in ROWS),
    "a logger's columns": "".join(f"{n},[12:00:0{n}] {row},1.7e9,walk\n" for n, row in enumerate(ROWS)),
    "a Python list": LOG.replace(",", ", "),
    "semicolons": LOG.replace(",", ";"),
    "decimal commas": boards.log(FRAMES, "CSI Tool").replace(",", ";").replace(".", ","),
    "each line quoted": "".join('"' + row.replace('"', '""') + '"\n' for row in ROWS),
    "other columns": (header := "type,seq,timestamp,mac,local_timestamp,gain,rssi,data")
    + "\n"
    + "".join(
        line(row, 10_000 * n, header, timestamp="2023-11-12 10:20:30.5") for n, row in enumerate(BUFFERS)
    ),
    "RuView": boards.ruview_recording(FRAMES),
    "RuView with dates": boards.ruview_recording(
        FRAMES, lambda s: datetime.fromtimestamp(s, UTC).isoformat()
    ),
    "RuView's datagrams": pcap([ethernet(row) for row in ruview_datagrams(FRAMES)]),
    "ESPectre": boards.espectre(FRAMES),
}


def frames_of(content, tally=None):
    (frames,) = joined(read(content.encode() if isinstance(content, str) else content, tally))
    return frames


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_frames(form):
    tally = Tally()
    frames = frames_of(FORMS[form], tally)
    assert np.array_equal(frames.csi(), CSI)
    assert np.allclose(np.diff(frames.time), 0.01, atol=1e-6)
    assert (tally.whole_frames, tally.skipped["damaged line"], tally.cut_off) == (4, 0, False)


def test_a_line_gives_its_sender_signal_and_band():
    frames = frames_of(line(BUFFERS[0]) + line(BUFFERS[0], channel=36))
    assert (frames.sender[0], frames.rssi[0]) == (0x0A0B0C0D0E0F, -61)
    assert frames.chanspec.tolist() == [0x1006, 0xD024]


def test_espectres_own_clock_is_used_where_there_is_one():
    recording = boards.espectre(FRAMES, wifi_rx_ts_us=np.array([2**32 - 5, 0, 5, 15], np.uint32))
    assert np.allclose(frames_of(recording).time * 1e6, [0, 5, 10, 20])


@pytest.mark.parametrize(
    "damaged",
    [
        ROWS[1][:60] + BOOT_TEXT,
        ROWS[1][:200],
        ROWS[1][:200] + "E (5) task_wdt: Task watchdog got triggered\n" + ROWS[1][200:] + "\n",
        ROWS[1][:200] + ROWS[1][220:] + "\n",
        ROWS[1].replace(",-61,", ",-6x1,") + "\n",
        ROWS[1].replace(",-61,", ",") + "\n",
        line([*BUFFERS[0, 1:], "1-2"]),
        line([*BUFFERS[0, 1:], 12345]),
        line(BUFFERS[0], stamp=10**30),
        line(BUFFERS[0], id=" " * LONGEST_LINE_BYTES),
    ],
    ids=range(10),
)
def test_a_damaged_line_costs_only_itself(damaged):
    tally = Tally()
    frames = frames_of("\n".join(ROWS[:3]) + "\n" + damaged + "\n".join(ROWS[3:]), tally)
    assert np.array_equal(frames.csi(), CSI)
    assert (tally.whole_frames, tally.skipped["damaged line"]) == (4, 1)


@given(st.lists(st.integers(1, 900), min_size=1), st.integers(5, 100))
def test_text_may_come_in_any_pieces_and_end_anywhere(sizes, missing):
    tally, text = Tally(), (BOOT_TEXT + LOG).encode()[:-missing]
    decoder, edges = LogDecoder(tally), [0, *np.cumsum(sizes).tolist(), 10**6]
    batches = [frames for at, end in pairwise(edges) for frames in decoder.feed(text[at:end])]
    assert np.array_equal(next(joined(batches + decoder.finish())).csi(), CSI[:3])
    assert (tally.cut_off, tally.skipped) == (True, {"other text": 3, "damaged line": 1})


def test_a_line_without_end_is_not_kept():
    decoder = LogDecoder(tally := Tally())
    for _ in range(50):
        decoder.feed(b"x" * 10**5)
        assert len(decoder._unfinished) <= LONGEST_LINE_BYTES + 1
    assert sum(map(len, decoder.feed(b"\n" + LOG.encode()))) == 4
    assert tally.skipped["damaged line"] == 1


@pytest.mark.parametrize(
    ("firmware", "state", "in_error"),
    [("esp-csi", 1, False), ("esp-csi", 2, True), ("C5", 2, False), ("C5", 65, True), ("CSI Tool", 65, True)],
)
def test_frames_in_error_count_as_whole_but_are_not_used_and_a_format_is_no_error(firmware, state, in_error):
    read(line(BUFFERS[0], 0, HEADERS[firmware], rx_state=state, sig_mode=1).encode(), tally := Tally())
    assert (tally.whole_frames, tally.frames) == (1, int(not in_error))


def test_the_clock_may_wrap_either_way_and_a_restart_leaves_a_gap():
    wraps = [2**31 - 5000, -(2**31) + 5000, -(10**9), -5000, 5000]
    frames = frames_of("".join(line(BUFFERS[0], stamp) for stamp in [*wraps, 9_000_000, 300_000, 310_000]))
    assert np.allclose(np.diff(frames.time)[[0, 3, 5, 6]], [0.01, 0.01, 6, 0.01])


def field(count, innermost, outermost, zero_first):
    """A buffer in which subcarrier k has the value k + 7j."""
    numbers = np.arange(count) - count // 2
    values = np.stack([np.full(count, 7), numbers], axis=1)
    values[(np.abs(numbers) < innermost) | (np.abs(numbers) > outermost)] = 0
    return (np.fft.ifftshift(values, axes=0) if zero_first else values).ravel().tolist()


@pytest.mark.parametrize("zero_first", [False, True])
@pytest.mark.parametrize(
    ("count", "innermost", "outermost", "further", "bins"),
    [
        *((64, 1, 26, further, 64) for further in (0, 128, 248, 252, 256, 484)),
        (64, 1, 28, 0, 64),
        (128, 2, 58, 0, 128),
        (53, 1, 26, 0, 64),
        (57, 1, 28, 0, 64),
        (57, 1, 28, 114, 64),
        (117, 2, 58, 0, 128),
        (245, 2, 122, 0, 64),
        (256, 2, 122, 0, 64),
    ],
)
def test_each_chips_layout_is_put_in_frequency_order(count, innermost, outermost, further, bins, zero_first):
    frames = frames_of(line(field(count, innermost, outermost, zero_first) + [9] * further))
    numbers = frames.grid.positions * (4 if count > 200 else 1)
    lit = (np.abs(numbers) >= innermost) & (np.abs(numbers) <= outermost)
    assert (frames.bins, lit.sum()) == (bins, 2 * (outermost - innermost + 1))
    assert np.array_equal(frames.measured()[0], (numbers + 7j) * lit)


def test_the_csi_tool_may_print_less_than_its_len():
    assert np.array_equal(frames_of(line(BUFFERS[0], 0, HEADERS["CSI Tool"], len=384)).csi(), CSI[:1])


@pytest.mark.parametrize("first_word", [[75, -73, 116, 65], [0, 0, 0, 0]], ids=["junk", "zeroed"])
def test_a_spoilt_first_word_is_mended(first_word):
    (csi,) = frames_of(line([*first_word, *BUFFERS[0, 4:]])).csi()
    assert csi[32:35].tolist() == [0, CSI[0, 34], CSI[0, 34]]


def test_an_unknown_layout_is_counted_and_named():
    tally = Tally()
    assert not read(line(range(10)).encode(), tally)
    assert (tally.whole_frames, "layout" in tally.why_no_frames()) == (1, True)


def test_a_cut_off_recording_of_espectres_is_refused():
    with pytest.raises(CsiSenseError, match="damaged or cut off"):
        read(boards.espectre(FRAMES)[:-50])


@given(
    st.lists(st.lists(st.integers(-9999, 9999), max_size=9), max_size=5), st.sampled_from([",", " ", ", "])
)
def test_lists_of_numbers_are_read_as_python_reads_them(lists, gap):
    values, start, length, sound = parse_lists([gap.join(map(str, each)).encode() for each in lists])
    assert [values[at : at + count].tolist() for at, count in zip(start, length, strict=True)] == lists
    assert sound.all()


def test_a_restart_with_another_gain_and_shape_is_no_motion_but_a_walk_is():
    quiet, other_room = boards.heard("empty", 6), next(joined(simulate([("empty", 6)], seed=5, bins=64)))
    text = serial_lines(quiet)[:-99] + BOOT_TEXT.encode() + serial_lines(other_room)
    motion = [each.motion for each in Pipeline(load_model()).feed(frames_of(text))]
    assert (set(motion), motion[-1]) == ({None, False}, False)
    assert Pipeline(load_model()).feed(frames_of(serial_lines(boards.heard("walking", 6))))[-1].motion


def test_logs_in_a_folder_are_found_by_content(tmp_path):
    (tmp_path / "walking").mkdir()
    for name, text in {"take": LOG, "notes.txt": "CSI_DATA of Ada", "table.csv": "1,2\n"}.items():
        (tmp_path / "walking" / name).write_text(text)
    assert [recording.path.name for recording in find_recordings(tmp_path)] == ["take"]
