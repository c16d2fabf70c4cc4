"""The figures, intervals and tables, from answers that are known."""

import csv
from pathlib import Path

import numpy as np
import pytest
from scipy import stats
from sklearn import metrics

from csi_sense_train.comparison.files import write_csv
from csi_sense_train.comparison.folds import leaving_out
from csi_sense_train.comparison.outcomes import Outcome, Run
from csi_sense_train.comparison.results import results_of, tables_of
from csi_sense_train.comparison.typeset import latex_table
from csi_sense_train.data.measurements import Measurement
from csi_sense_train.evaluation.intervals import ENDS, Answered, counts_of, resampled

LABELS = "aaaaabbbbb"


@pytest.mark.parametrize("seed", range(5))
def test_the_figures_are_scikit_learns(seed):
    rng = np.random.default_rng(seed)
    truth, answers = rng.choice(list("abc"), 12).tolist(), rng.choice(list("abde"), 12).tolist()
    by_label = metrics.precision_recall_fscore_support(
        truth, answers, labels=sorted(set(truth)), average="macro", zero_division=0
    )
    wanted = [
        metrics.accuracy_score(truth, answers),
        *by_label[:3],
        metrics.cohen_kappa_score(truth, answers),
    ]
    assert counts_of(truth, answers).figures() == pytest.approx(wanted)


def accuracy_interval(recordings, *answers):
    return np.quantile(resampled([Answered(recordings, ["a"] * len(recordings), answers)])[:, 0], ENDS)


@pytest.mark.parametrize(("right", "wrong"), [(4, 0), (15, 5), (90, 110)])
def test_one_fold_and_seed_give_jeffreyss_interval(right, wrong):
    found = accuracy_interval(range(right + wrong), ["a"] * right + ["b"] * wrong)
    assert found == pytest.approx(stats.beta.ppf(ENDS, right + 0.5, wrong + 0.5), abs=0.03)


def test_more_clips_of_the_same_recordings_prove_no_more():
    answers = list("aaab" * 5)
    once, sixfold = (np.ptp(accuracy_interval([*range(20)] * n, answers * n)) for n in (1, 6))
    assert sixfold == pytest.approx(once, abs=0.03)


def test_seeds_that_disagree_widen_the_interval():
    good, fair, poor = (["a"] * right + ["b"] * (400 - right) for right in (360, 280, 200))
    steady, unsteady = (
        np.ptp(accuracy_interval(range(400), *seeds)) for seeds in ([fair] * 3, [good, fair, poor])
    )
    assert unsteady > 3 * steady


@pytest.fixture
def runs():
    """With each later person, both rows get one more clip wrong; `worse` always gets two more wrong."""
    clips = [
        Measurement(Path(f"{p}{n}"), label, {"person": p}, [])
        for p in "xyz"
        for n, label in enumerate(LABELS)
    ]
    return [
        Run(row, fold, seed, Outcome(["b"] * (number + more) + list(LABELS[number + more :]), [], 1))
        for number, fold in enumerate(leaving_out(clips, "person"))
        for row, more in {"better": 0, "[50%_worse]": 2}.items()
        for seed in range(2)
    ]


def test_each_table_has_the_known_figures(runs):
    tables = tables_of(results_of(runs))
    better, difference = tables["summary"][0], tables["differences"][0]
    wanted = {"accuracy": 0.9, "accuracy_fold_sd": 0.1, "accuracy_seed_sd": 0, "accuracy_folds_low": 0.6516}
    assert {name: better[name] for name in wanted} == wanted
    assert difference["difference"] == 0.2
    assert difference["difference_folds_low"] == difference["difference_low"], "the folds agree by luck"
    assert 0 < difference["difference_low"] < 0.2 < difference["difference_high"]
    assert [row["accuracy"] for row in tables["folds"][:6]] == [1, 1, 0.9, 0.9, 0.8, 0.8]
    assert [(row["label"], row["clips"], row["recall"]) for row in tables["classes"][:2]] == [
        ("a", 15, 0.8),
        ("b", 15, 1),
    ]
    assert sum(row["label"] != row["answer"] for row in tables["clips"]) == 2 * (3 + 9)


def test_a_row_that_lacks_a_run_is_left_out(runs, capsys):
    assert [result.row for result in results_of(runs[:-1])["new person"]] == ["better"]
    assert "only 5 of its runs" in capsys.readouterr().err


def test_users_text_stays_text(runs, tmp_path):
    table = latex_table(tables_of(results_of(runs))["summary"], "people")
    assert r"    {[}50\%\_worse] & 0.700 & " in table
    write_csv(tmp_path / "table.csv", [{"label": "=1+1", "fold": "-90", "kappa": -0.5}])
    assert list(csv.reader((tmp_path / "table.csv").read_text().splitlines()))[1] == ["'=1+1", "-90", "-0.5"]
