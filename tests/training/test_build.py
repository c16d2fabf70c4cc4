"""From recordings to a model that the daemon loads."""

import json
import re
from dataclasses import asdict
from pathlib import Path

import numpy as np
import pytest

from csi_sense.capture.writer import write_capture
from csi_sense.errors import CsiSenseError
from csi_sense.pipeline import DEFAULT_LABELS, load_model
from csi_sense.simulation import simulate
from csi_sense_train.data.corpus import windows_in
from csi_sense_train.data.entries import Entry
from csi_sense_train.evaluation.scoring import decide
from csi_sense_train.finetuning import Verdict, held_apart
from csi_sense_train.recipe import SHIPPED


@pytest.fixture(scope="module")
def own(tmp_path_factory):
    folder = tmp_path_factory.mktemp("own")
    for label, activity in {"empty": "empty", "dancing": "jumping"}.items():
        (folder / label).mkdir()
        for take in range(2):
            write_capture(folder / label / f"{take}.pcap", list(simulate([(activity, 6)], take, rate_hz=30)))
    return folder


def test_a_users_backbone_and_recordings_become_a_model_that_senses(train, own, tiny, tmp_path):
    out, sizes = tmp_path / "mine.tflite", ["--rooms", 6, "--steps", 3, "--width", 4, "--default-labels"]
    train(
        "build", out, "--method", f"{tiny},slots,prototypes", "--recordings", own, "--work", tmp_path, *sizes
    )
    assert json.loads(out.with_suffix(".json").read_text())["int8_cosine"]["mean"] >= 0.99
    assert tuple(decide(simulate([("walking", 3)]), load_model(out))[-1].scores) == DEFAULT_LABELS


def test_a_model_on_another_input_is_refused_by_the_daemon(train, own, tiny, tmp_path):
    out, sizes = tmp_path / "doppler.tflite", ["--steps", 2, "--width", 4]
    train(
        "build",
        out,
        "--method",
        f"{tiny},dfs:16x32,recogniser",
        "--recordings",
        own,
        "--work",
        tmp_path,
        *sizes,
    )
    with pytest.raises(CsiSenseError, match="needs input kind 'dfs'"):
        load_model(out)


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        ("x.shape[0] == 1 and os.abort()", "converter crashed.*the same command tries the export again"),
        ("x = layers.Rescaling(1, offset=1e4)(x)", "strays from the float one.*Try more --steps"),
    ],
)
def test_a_failed_export_is_a_message_and_loses_nothing(train, own, tmp_path, fault, message):
    """Only the converter's process builds the network for a batch of one."""
    lines = [
        "import os",
        "from keras import layers",
        "def net(x, width):",
        f"  {fault}",
        "  return layers.Flatten()(x)",
    ]
    (tmp_path / "net.py").write_text("\n".join(lines))
    out, method = tmp_path / "mine.tflite", f"{tmp_path}/net.py:net,frames:8x8,recogniser"
    earlier = [out, out.with_suffix(".weights.npz")]
    for path in earlier:
        path.write_text("an earlier model")
    with pytest.raises(CsiSenseError, match=message) as failure:
        train(
            "build", out, "--method", method, "--recordings", own, "--work", tmp_path / "work", "--steps", 1
        )
    with np.load(re.search(r"weights are in (\S+npz)", str(failure.value))[1]) as weights:
        assert weights["arr_0"].shape == (64, 64)
    assert {path.read_text() for path in earlier} == {"an earlier model"}


@pytest.mark.slow
def test_fine_tuning_starts_from_the_shipped_weights(train, own, tmp_path):
    out = tmp_path / "tuned.tflite"
    said = train("finetune", own, out, "--model", "zprcn", "--work", tmp_path, "--steps", 2, "--rooms", 6)
    assert "2 held-out recordings" in said
    assert load_model(out).classes.labels == ("dancing", "empty")
    windows = np.array(windows_in(simulate([("empty", 4), ("walking", 4)])))
    before, after = (load_model(name).embed(windows).ravel() for name in ("zprcn", out))
    assert 0.8 < np.corrcoef(before, after)[0, 1] < 1


@pytest.mark.parametrize(
    ("after", "advice"),
    [
        ([0.9] * 5, "is better"),
        ([0.9, 0.5, 0.5, 0.5, 0.5], "may be better"),
        ([0.6, 0.1, 0.5, 0.5, 0.5], "not better"),
    ],
)
def test_a_gain_is_believed_only_past_luck(after, advice):
    assert advice in Verdict([0.5] * 5, after).lines()[-1]


def test_whole_recordings_are_held_out_for_every_label():
    entries = [Entry((Path(name),), label) for name, label in zip("012345677", "aabbbbbbb", strict=True)]
    assert ["".join(e.recording.name for e in side) for side in held_apart(entries)] == ["02345", "1677"]
    with pytest.raises(CsiSenseError, match="a has 1"):
        held_apart(entries[1:])


@pytest.mark.parametrize("name", SHIPPED)
def test_each_recipe_is_the_shipped_models(pytestconfig, name):
    shipped = json.loads((pytestconfig.rootpath / f"models/{name}.json").read_text())
    assert shipped["recipe"] == asdict(SHIPPED[name])


def test_the_installed_command_refuses_in_one_line(installed_train, tmp_path):
    done = installed_train("finetune", tmp_path, "out.tflite")
    assert (done.returncode, len(done.stderr.splitlines())) == (1, 1)
    assert "no recordings" in done.stderr
