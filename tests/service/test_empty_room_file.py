import json
import shutil
from pathlib import Path

import pytest

from csi_sense.service.empty_room_file import EmptyRoomFile
from csi_sense.simulation import simulate

SAMPLE = Path(__file__).parents[1] / "samples/empty-room-v1.json"


def test_the_daemon_keeps_the_empty_room_over_a_restart_without_real_addresses(daemon):
    daemon.play(simulate([("empty", 50)], rate_hz=40, bins=64), speed=50)
    daemon.wait(lambda status: (status["decision"] or {}).get("presence") is False)
    daemon.stop()
    (shape,) = json.loads((daemon.state_dir / "empty-room.json").read_text())["shapes"]
    assert shape["link"][0] >> 32 == 0x02C5

    daemon.start().play(simulate([("sitting", 60)], rate_hz=40, bins=64), speed=50)
    daemon.wait(lambda status: (status["decision"] or {}).get("presence") is True)


def test_version_1_opens_whole(tmp_path):
    shutil.copy(SAMPLE, tmp_path / "empty-room.json")
    kept = json.loads(json.dumps(EmptyRoomFile(tmp_path).room.as_list()))
    assert kept == json.loads(SAMPLE.read_text())["shapes"] != []


@pytest.mark.parametrize(
    "damage",
    [{"link": [1, 0, 0, 2**40, 0]}, {"link": [1, 0, 0, 64, 99]}, {"fingerprint": [0]}, {"unrest": "nan"}],
    ids=str,
)
def test_a_damaged_file_is_learnt_afresh(tmp_path, damage):
    stored = json.loads(SAMPLE.read_text())
    stored["shapes"][0] |= damage
    (tmp_path / "empty-room.json").write_text(json.dumps(stored))
    assert EmptyRoomFile(tmp_path).room.as_list() == []


def test_a_newer_releases_file_is_left_untouched(tmp_path):
    (path := tmp_path / "empty-room.json").write_text('{"version": 99}')
    file = EmptyRoomFile(tmp_path)
    file.room.changes += 1
    file.save(early=True)
    assert path.read_text() == '{"version": 99}'
