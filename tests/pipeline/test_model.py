import json
import shutil
import subprocess
import sys

import numpy as np
import pytest

from csi_sense.errors import CsiSenseError
from csi_sense.pipeline import load_model


@pytest.fixture
def copy(tmp_path, pytestconfig):
    for path in (pytestconfig.rootpath / "models").glob("zprcn.*"):
        shutil.copy(path, tmp_path / f"mine{path.suffix}")
    return tmp_path / "mine.tflite"


def test_a_window_embeds_the_same_whatever_came_before(model, copy):
    windows = np.random.default_rng(0).normal(size=(3, 50, 240)).astype(np.float32)
    assert np.array_equal(model.embed(windows)[::-1], load_model(copy).embed(windows[::-1]))
    assert len(np.unique(model.embed(windows), axis=0)) == 3


@pytest.mark.parametrize(
    ("key", "value"), [("kind", "dfs"), ("span_s", 4), ("normalisation", "z"), ("version", 0)]
)
def test_another_input_contract_is_refused_by_name(copy, key, value):
    facts = json.loads(copy.with_suffix(".json").read_text())
    facts["input"][key] = value
    copy.with_suffix(".json").write_text(json.dumps(facts))
    with pytest.raises(CsiSenseError, match=f"needs input {key} {value!r}"):
        load_model(copy)


@pytest.mark.parametrize("suffix", [".tflite", ".json", ".npz"])
@pytest.mark.parametrize("kept", [0, 200])
def test_a_cut_off_file_is_named_damaged(copy, suffix, kept):
    part = copy.with_suffix(suffix)
    part.write_bytes(part.read_bytes()[:kept])
    with pytest.raises(CsiSenseError, match="damaged"):
        load_model(copy)


def test_an_unknown_name_lists_the_shipped_ones():
    with pytest.raises(CsiSenseError, match="no model 'resnet'; name mba or zprcn"):
        load_model("resnet")


def test_sensing_loads_nothing_of_training():
    script = (
        "import sys, csi_sense.service.daemon, csi_sense.pipeline as p; p.load_model(); print(*sys.modules)"
    )
    loaded = set(subprocess.check_output([sys.executable, "-c", script], text=True).split())
    assert "csi_sense.pipeline.model" in loaded
    assert not loaded & {"tensorflow", "keras", "scipy", "csi_sense_train"}
