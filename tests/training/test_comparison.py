import json
import shlex
from collections import Counter
from dataclasses import replace
from itertools import product
from pathlib import Path

import numpy as np
import pytest

from csi_sense.capture.recordings import write_notes
from csi_sense.capture.writer import write_capture
from csi_sense.errors import CsiSenseError
from csi_sense.pipeline import load_model
from csi_sense.simulation import simulate
from csi_sense_train.comparison import report, run, yardsticks
from csi_sense_train.comparison.folds import Fold, by_recording, chosen_folds, leaving_out
from csi_sense_train.data.measurements import Measurement, measurements_of
from csi_sense_train.data.sets import entries_in
from csi_sense_train.method import NAMED, Method
from csi_sense_train.trainer import Budget

METHOD = "cnn,frames:16x16,prototypes"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("data")
    for seed, (label, name, take) in enumerate(product(["empty", "walking"], ["Hall", "loft"], range(3))):
        path = folder / label / f"{name}-{take}.pcap"
        path.parent.mkdir(exist_ok=True)
        write_capture(path, list(simulate([(label, 4 + take)], seed, rate_hz=25, bins=64)))
        write_notes(path, {"Room": name})
    return folder


@pytest.fixture(scope="module")
def clips(folder):
    return list(measurements_of(entries_in(folder)))


def clips_of(people):
    return [Measurement(Path(f"{label}{p}"), label, {"person": p}, []) for p in people for label in "aab"]


@pytest.mark.parametrize(("count", "folds"), [(1, 4), (2, 6)])
def test_nobody_is_on_both_sides_of_a_fold(count, folds):
    plan = list(leaving_out(clips_of("wxyz"), "person", count))
    assert len({fold.name for fold in plan}) == folds
    for fold in plan:
        train, test = ({clip.factors["person"] for clip in side} for side in (fold.train, fold.test))
        assert (len(test), train ^ test) == (count, set("wxyz"))


def test_folds_by_recording_test_each_once_and_spread_the_labels(clips):
    halves = [replace(c, receivers=[c.receivers[0].between(at, at + 2)]) for c in clips for at in (0, 2)]
    folds = list(by_recording(halves, 3))
    assert {clip for fold in folds for clip in fold.test} == set(halves)
    assert [[clip.label for clip in fold.test] for fold in folds] == [["empty"] * 4 + ["walking"] * 4] * 3


def test_pieces_of_one_recording_cannot_be_split():
    clips = clips_of("w")
    with pytest.raises(CsiSenseError, match="both trained and tested"):
        Fold("by window", "", clips[1:], clips[:1])


def test_a_cut_copy_under_another_name_cannot_be_tested_on(clips):
    copy = replace(clips[4], recording=Path("copy"), receivers=[clips[4].receivers[0].between(1, 3)])
    with pytest.raises(CsiSenseError, match=r"copy and .*empty/loft-1\.pcap hold the same packets"):
        Fold("another data set", "", clips, [copy])


def test_a_factor_that_the_data_lacks_is_skipped_with_a_line(clips, capsys):
    def protocols(clips, *factors):
        return [fold.protocol for fold in chosen_folds(clips, factors, 1, None, None)]

    assert protocols(clips) == protocols(clips, "Room", "height") == ["new room"] * 2
    assert "Skipping new height: the data has no height, only day, room." in capsys.readouterr().err
    assert protocols([replace(clip, factors={}) for clip in clips]) == ["new recording"] * 5
    with pytest.raises(CsiSenseError, match="nothing to leave out"):
        protocols(clips, "day")
    assert "leaving out 1 day needs 2" in capsys.readouterr().err


def test_one_clip_a_label_is_refused():
    with pytest.raises(CsiSenseError, match="too few"):
        Fold("new person", "x", clips_of("w")[1:], clips_of("x"))


@pytest.mark.parametrize("text", [*NAMED, METHOD])
def test_a_method_is_recorded_as_it_is_read(text):
    assert Method.parse(str(Method.parse(text))) == Method.parse(text)


@pytest.mark.slow
def test_a_clip_is_answered_the_same_whatever_else_is_tested(clips, tmp_path):
    fold = next(leaving_out(clips, "room"))
    folds = [fold, Fold("alone", "", fold.train, fold.test[-1:])]
    runs = run.compare(run.Plan({"m": Method.parse(METHOD)}, folds, Budget(3, 2, 1e-3)), tmp_path)
    for row in ("m SP", "m GP", "mean amplitude", "hand-made features"):
        together, alone = (each.outcome for each in runs if each.row == row)
        assert alone.answers == together.answers[-1:]
        assert np.allclose(alone.points, together.points[-1:], atol=1e-4)


def test_a_kept_yardstick_is_not_used_for_other_labels(clips, tmp_path):
    swapped = [replace(clip, label={"empty": "walking", "walking": "empty"}[clip.label]) for clip in clips]
    for each in clips, swapped:
        fold = next(leaving_out(each, "room"))
        answers = yardsticks.Yardsticks(tmp_path).outcome("hand-made features", fold).answers
        assert answers == [clip.label for clip in fold.test]


@pytest.mark.slow
def test_rows_that_need_longer_clips_are_left_out(clips, tmp_path, capsys):
    short = [replace(c, receivers=[c.receivers[0].between(0, 1.2)]) for c in clips]
    methods = {"images": Method.parse("cnn,dfs:8x8,recogniser"), "ours": Method.parse("ours")}
    runs = run.compare(run.Plan(methods, [next(leaving_out(short, "room"))], Budget(1, 2, 1e-3)), tmp_path)
    assert [each.row for each in runs] == ["mean amplitude", "images"]
    assert "Leaving out ours:" in capsys.readouterr().err


@pytest.mark.slow
def test_kept_models_are_scored_and_deployable_and_the_recorded_command_trains_nothing_twice(
    train, folder, tiny, tmp_path, monkeypatch
):
    monkeypatch.setattr(report, "figures_of", lambda result: [])
    for room in "Hall", "loft":
        rows = [f"{path},{path.parent.name}\n" for path in folder.glob(f"*/{room}*.pcap")]
        (tmp_path / f"{room}.csv").write_text("".join(["file,label\n", *rows]))
    method, out = f"{tiny},slots,recogniser", tmp_path / "out"
    data = [tmp_path / "Hall.csv", "--test", tmp_path / "loft.csv"]
    table = train("compare", *data, "--method", method, "--out", out, "--steps", 30, "--seeds", 2, "--keep")
    assert "6 clips in one fold, from 6 recordings; means over folds and 2 seeds" in table
    summary = json.loads((out / "results.json").read_text())["summary"]
    accuracy = {row["method"].removeprefix(method): row["accuracy"] for row in summary}
    assert accuracy["hand-made features"] == 1
    assert min(accuracy[""], accuracy[" int8"]) > 0.7
    answered = json.loads((out / "results.json").read_text())["clips"]
    replayed = Counter((row["label"], row["answer"]) for row in answered if "replayed" in row["method"])
    assert replayed["walking", "walking"] >= 4
    # These clips end before the sensor has listened for long enough to call a room empty.
    assert replayed["empty", "unknown"] == 6
    first, second = sorted(out.glob("models/*/*.tflite"))
    assert first.read_bytes() != second.read_bytes()
    assert load_model(first).classes.labels == ("empty", "walking")
    with pytest.raises(CsiSenseError, match="is fitted to packets of"):
        train("evaluate", tmp_path / "Hall.csv", "--model", first)
    assert json.loads(train("evaluate", tmp_path / "loft.csv", "--model", first, "--json"))["count"] == 6

    record = json.loads((out / "record.json").read_text())
    assert (len(record["data"]), len(record["sha256"]), record["settings"]["seeds"]) == (12, 13, [0, 1])
    monkeypatch.setattr(run, "train", None)
    monkeypatch.setattr(yardsticks, "shrunk_lda", None)
    assert train(*shlex.split(record["command"])[1:]) == table
