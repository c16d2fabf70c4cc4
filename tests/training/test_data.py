"""Manifests and folders, and what is read from the files that they list."""

import random
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from csi_sense.capture.frames import Frames
from csi_sense.errors import CsiSenseError
from csi_sense_train.data.antennas import packet_by_packet
from csi_sense_train.data.entries import Entry
from csi_sense_train.data.marks import marks_of
from csi_sense_train.data.measurements import Measurement, domains_of, measurements_of
from csi_sense_train.data.sets import entries_in
from csi_sense_train.data.spellings import check_factor, check_labels
from support import cards

ROWS = [
    ["file", "label", "start", "end", "person"],
    ["logs/a.dat", "sit down", "", "0.5", "anna"],
    ["logs/a.dat", "walking", "0.5", "", "anna"],
    ["logs/b.dat", "walking", "", "", "ben"],
]
CLEAN = "".join(",".join(row) + "\n" for row in ROWS)
CSI = np.random.default_rng(0).integers(20, 100, (100, 30, 3, 2, 2)) @ [1, 1j]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("data")
    (folder / "logs").mkdir()
    for name in "ab":
        (folder / f"logs/{name}.dat").write_bytes(cards.intel(CSI))
    return folder


def listed(folder, text):
    (folder / "Manifest.CSV").write_bytes(text.encode())
    return entries_in(folder)


def test_a_manifest_gives_spans_and_factors(folder):
    a, b = ((folder / f"logs/{name}.dat",) for name in "ab")
    assert listed(folder, CLEAN) == [
        Entry(a, "sit down", {"person": "anna"}, 0, 0.5, folder),
        Entry(a, "walking", {"person": "anna"}, 0.5, None, folder),
        Entry(b, "walking", {"person": "ben"}, 0, None, folder),
    ]


@settings(max_examples=60, derandomize=True, deadline=None)
@given(
    delimiter=st.sampled_from(",;\t"),
    ending=st.sampled_from(["\n", "\r\n", "\r", "\n\n"]),
    top=st.sampled_from(["", "\ufeff", "sep=;\n", "Recordings, May\n\n"]),
    cell=st.sampled_from(["{}", '"{}"', " {} "]),
    case=st.sampled_from([str, str.upper, str.title]),
    slash=st.sampled_from("/\\"),
    seed=st.integers(0, 99),
)
def test_a_manifest_is_the_same_however_it_is_saved(folder, delimiter, ending, top, cell, case, slash, seed):
    def written(text):
        if "/" in text:
            return cell.format(text.replace("/", slash))
        return cell.format(case(text).replace(".", "," if delimiter == ";" else "."))

    rng = random.Random(seed)
    columns, rows = rng.sample(range(5), 5), [ROWS[0], [""] * 5, *rng.sample(ROWS[1:], 3)]
    text = top + ending.join(delimiter.join([*(written(row[at]) for at in columns), ""]) for row in rows)
    assert listed(folder, text) == listed(folder, CLEAN)


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("b.dat", "c.dat", r"no such file: .*c\.dat \(line 4\)"),
        ("label", "activity", "columns file,label"),
        ("person", "start", "two columns named start"),
        ("walking,,", "Sit_Down,,", r"'sit down' \(line 2\) and 'sit_down' \(line 4\)"),
        ("ben", "an na", "person 'anna'.*'an na'"),
        ("walking,,", ",,", "line 4: it has no label"),
        ("walking,0.5", "walking,0.4", "lines 2 and 3 cover the same time"),
        ("b.dat", "a.dat", "cover the same time"),
        ("walking,0.5", 'walking,"1,500"', "thousands or decimals"),
        ("walking,0.5", "walking,1:30", "line 3: '1:30' is not a number"),
        ("walking,0.5", "walking,7", "no frames in the span from 7 s; it lasts 1.0 s"),
    ],
)
def test_a_bad_manifest_names_the_cause(folder, old, new, cause):
    with pytest.raises(CsiSenseError, match=cause):
        list(measurements_of(listed(folder, CLEAN.replace(old, new))))


@pytest.mark.parametrize(
    "labels",
    ["walk,walking", "run,running", "wave hand,waving-hand", "lie down,liedown", "squat,squat,squart"],
)
def test_a_label_spelt_in_two_ways_is_refused(labels):
    with pytest.raises(CsiSenseError, match="look like one"):
        check_labels(list(enumerate(labels.split(","))))


@pytest.mark.parametrize(
    "labels",
    [
        "month,mouth",
        "gesture a,gesture a,gesture b",
        "pose10,pose10,pose11",
        "sitting,sit down",
        "push,push,pull",
    ],
)
def test_labels_that_are_only_alike_are_kept(labels):
    check_labels(list(enumerate(labels.split(","))))
    with pytest.raises(CsiSenseError):
        check_labels(
            list(enumerate([*labels.split(","), "{}_{}".format(labels[0], labels.split(",")[0][1:])]))
        )


def test_signs_and_points_tell_a_factors_values_apart():
    check_factor("angle", list(enumerate(["90", "-90", "1.5", "15"])))
    with pytest.raises(CsiSenseError, match=r"'p1'.*'p-1'"):
        check_factor("person", list(enumerate(["p1", "p-1"])))


def test_a_serial_number_makes_no_domains():
    clips = [
        Measurement(None, label, {"id": str(number), "room": room}, [])
        for number, (room, label) in enumerate(["xa", "xb", "ya", "yb"])
    ]
    assert np.unique(domains_of(clips), return_inverse=True)[1].tolist() == [0, 0, 1, 1]


def test_a_span_has_each_antennas_phase_of_one_stream(folder):
    first, second, whole = (clip.receivers[0].csi for clip in measurements_of(listed(folder, CLEAN)))
    assert np.array_equal(whole, CSI[..., 0].transpose(0, 2, 1))
    assert np.array_equal(np.concatenate([first, second]), whole)
    assert abs(len(first) - 50) <= 1


def test_a_packet_that_one_antenna_missed_is_dropped_from_all():
    first = Frames.from_csi(np.arange(6) / 10, np.arange(6.0)[:, None] * np.ones(64))
    second = replace(first, time=first.time + 1e-4)[np.array([0, 1, 3, 5])]
    assert [frames.amplitude()[:, 0].tolist() for frames in packet_by_packet([first, second])] == [
        [0, 1, 3, 5]
    ] * 2


def test_the_marks_that_models_store_never_change():
    frames = Frames.from_csi(np.zeros(1), np.arange(64)[None] * (1 - 2j))
    assert marks_of([frames]).tolist() == [13330723340340428800]


@pytest.mark.parametrize(
    ("names", "cause"),
    [
        (["a-p1-1.dat", "notes.dat"], "notes.dat should be named like"),
        (["a-p1-1.DAT"], "a-p1-1.DAT: "),
        (["walk1.dat"], "no recordings.*manifest.csv"),
    ],
)
def test_a_stray_file_is_named(tmp_path, names, cause):
    for name in names:
        (tmp_path / name).write_text("hello world" * 50)
    with pytest.raises(CsiSenseError, match=cause):
        list(measurements_of(entries_in(tmp_path)))
