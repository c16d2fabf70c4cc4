from dataclasses import replace
from itertools import product
from pathlib import Path

import numpy as np
import pytest

from csi_sense.capture.recordings import write_notes
from csi_sense.capture.writer import write_capture
from csi_sense.errors import CsiSenseError
from csi_sense.simulation import simulate
from csi_sense_train.comparison import run
from csi_sense_train.comparison.folds import Fold, leaving_out
from csi_sense_train.comparison.outcomes import Outcome
from csi_sense_train.data.folders import measurements_in
from csi_sense_train.data.measurements import Measurement
from csi_sense_train.method import Method
from csi_sense_train.trainer import Budget

METHOD = "cnn,frames:16x16,prototypes"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("data")
    for label, (room, name), take in product(["empty", "walking"], enumerate(["Hall", "loft"]), range(3)):
        path = folder / label / f"{name}-{take}.pcap"
        path.parent.mkdir(exist_ok=True)
        write_capture(path, list(simulate([(label, 4 + take)], room, rate_hz=25, bins=64)))
        write_notes(path, {"Room": name})
    return folder


def clips_of(people):
    return [Measurement(Path(f"{label}{p}"), label, {"person": p}, []) for p in people for label in "aab"]


@pytest.mark.parametrize(("count", "folds"), [(1, 4), (2, 6)])
def test_nobody_is_on_both_sides_of_a_fold(count, folds):
    plan = list(leaving_out(clips_of("wxyz"), "person", count))
    assert len({fold.name for fold in plan}) == folds
    for fold in plan:
        train, test = ({clip.factors["person"] for clip in side} for side in (fold.train, fold.test))
        assert (len(test), train ^ test) == (count, set("wxyz"))


def test_pieces_of_one_recording_cannot_be_split():
    clips = clips_of("w")
    with pytest.raises(CsiSenseError, match="both trained and tested"):
        Fold("by window", "", clips[1:], clips[:1])


@pytest.mark.parametrize(
    ("people", "factor", "cause"), [("w", "person", "needs 2"), ("wx", "room", "has no room")]
)
def test_an_impossible_protocol_is_named(people, factor, cause):
    with pytest.raises(CsiSenseError, match=cause):
        list(leaving_out(clips_of(people), factor))


def test_one_clip_a_label_is_refused():
    with pytest.raises(CsiSenseError, match="too few"):
        Fold("new person", "x", clips_of("w")[1:], clips_of("x"))


def test_the_figures_of_a_known_confusion():
    figures = Outcome(list("aaabbb"), list("aaaabb"), [], 1).figures()
    assert figures == pytest.approx([5 / 6, 7 / 8, 5 / 6, (6 / 7 + 4 / 5) / 2, 2 / 3, 1])


def test_a_clip_is_answered_the_same_whatever_else_is_tested(folder, tmp_path):
    fold = next(leaving_out(measurements_in(folder), "room"))
    folds = [fold, Fold("alone", "", fold.train, fold.test[-1:])]
    results = run.compare({"m": Method.parse(METHOD)}, folds, Budget(3, 2, 1e-3), tmp_path)
    for row in ("m SP", "m GP", "mean amplitude", "hand-made features"):
        (together,), (alone,) = results["new room"][row], results["alone"][row]
        assert alone.answers == together.answers[-1:]
        assert np.allclose(alone.points, together.points[-1:], atol=1e-4)


def test_rows_that_need_longer_clips_are_left_out(folder, tmp_path, capsys):
    short = [replace(c, receivers=[c.receivers[0].between(0, 1.2)]) for c in measurements_in(folder)]
    methods = {"images": Method.parse("cnn,dfs:8x8,recogniser"), "ours": Method.parse("ours")}
    results = run.compare(methods, [next(leaving_out(short, "room"))], Budget(1, 2, 1e-3), tmp_path)
    assert list(results["new room"]) == ["mean amplitude", "images"]
    assert "Leaving out ours:" in capsys.readouterr().err


def test_the_report_has_the_static_yardstick_and_a_second_run_trains_nothing(
    train, folder, tmp_path, monkeypatch
):
    command = [
        "compare",
        folder,
        "--leave-out",
        "Room",
        "--method",
        METHOD,
        "--out",
        tmp_path,
        "--steps",
        2,
        "--width",
        2,
    ]
    table = train(*command)
    assert "12 clips in 2 folds" in table
    assert "| mean amplitude |" in table
    assert "| hand-made features | 1.00 ± 0.00 |" in table
    assert (tmp_path / "report.md").read_text().count(".png)") == len(list(tmp_path.glob("*.png"))) == 5
    monkeypatch.setattr(run, "train", None)
    assert train(*command) == table
