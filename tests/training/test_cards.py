import json
import shutil

import pytest

from csi_sense_train.cards import write_card


@pytest.mark.parametrize("name", ["zprcn", "mba"])
def test_a_shipped_card_has_its_models_facts_and_keeps_its_text(pytestconfig, tmp_path, name):
    for path in (pytestconfig.rootpath / "models").glob(f"{name}.*"):
        shutil.copy(path, tmp_path)
    card, described = tmp_path / f"{name}.md", json.loads((tmp_path / f"{name}.json").read_text())
    shipped = card.read_text()
    write_card(tmp_path / f"{name}.tflite", described | {"parameters": 7})
    assert "| 7 parameters" in card.read_text()
    write_card(tmp_path / f"{name}.tflite", described)
    assert card.read_text() == shipped
