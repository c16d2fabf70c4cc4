"""`backup` and `restore`."""

import json
import shutil
import zipfile
from pathlib import Path

import pytest

from csi_sense.backup.making import back_up
from csi_sense.backup.restoring import restore, undo_restore
from csi_sense.config.keys import load_config
from csi_sense.errors import CsiSenseError
from csi_sense.ipc.identity import Identity
from csi_sense.ipc.tap import Tap
from support.processes import cli, refusal
from support.teaching import Pupil, played, take

SAMPLE = Path(__file__).parent.parent / "samples/backup-v1.zip"


def files_in(folder):
    """All but the copies that a restore keeps."""
    files = (path for path in folder.rglob("*") if path.is_file() and "before-restore" not in path.parts)
    return {str(path.relative_to(folder)): path.read_bytes() for path in files}


def install(folder, label, config="name: hall\nmqtt: {password_file: password}\n"):
    """Its config file."""
    (folder / "state/rooms/attic").mkdir(parents=True)
    (folder / "config.yaml").write_text(f"{config}state_dir: state  # mine\n")
    (folder / "password").write_text(label)
    (folder / "state/state.json").write_text(json.dumps(label))
    Identity.establish(folder / "state")
    Pupil(folder / "state/rooms/attic/profile.zip").teach({label: take("waving", 4)})
    return folder / "config.yaml"


def backed_up(config, to, warn=pytest.fail):
    back_up(to, load_config(config), config, warn)
    return to


def test_after_a_wipe_it_is_the_same_sensor(start_daemon, broker, tmp_path):
    def decisions():
        daemon.stream_time = 1.9e9
        with Tap(daemon.client.sockets, frames=False) as tap:
            daemon.status()
            daemon.play(played(("empty", 4), ("squatting", 6), seed=1), speed=10)
            found = []
            while not found or found[-1].time < 1.9e9 + 9:
                found.append(tap.get(60).decision)
        return [each for each in found if each.time > 1.9e9 + 4]

    def ids():
        heard = broker.watch()
        heard.wait("csi-sense/test/availability", "online")
        heard.wait(f"homeassistant/device/{Identity.load(daemon.state_dir).device_id()}/config", bool)
        return {topic for topic, _ in heard.messages if topic.startswith("homeassistant/")}

    daemon = start_daemon(broker)
    list(daemon.client.follow(daemon.client.correct("squats", [("", take("squatting"))])))
    daemon.client.adjust(sensitivity=0.7)
    before = decisions(), ids()
    assert "squats" in {each.activity for each in before[0]}
    assert "1 profile, config, history" in cli("backup", tmp_path / "b.zip", *daemon.options).stdout
    assert (tmp_path / "b.zip").stat().st_mode & 0o777 == 0o600
    assert "stop it first" in refusal("restore", tmp_path / "b.zip", *daemon.options)

    daemon.stop()
    shutil.rmtree(daemon.state_dir)
    config = daemon.config.read_bytes()
    daemon.config.unlink()
    cli("restore", tmp_path / "b.zip", *daemon.options)
    assert daemon.config.read_bytes() == config
    daemon.start()
    assert (decisions(), ids()) == before
    assert daemon.status()["sensing"]["sensitivity"] == 0.7


def test_a_setting_that_the_daemon_has_yet_to_write_is_in_it(daemon, tmp_path):
    daemon.client.adjust(sensitivity=0.7)
    with zipfile.ZipFile(backed_up(daemon.config, tmp_path / "b.zip")) as backup:
        assert json.loads(backup.read("state/state.json"))["adjusted"] == {"sensitivity": 0.7}


def test_a_restore_replaces_everything_and_can_be_undone(tmp_path):
    old, new = install(tmp_path / "old", "first"), install(tmp_path / "new", "second", "name: den\n")
    (new.parent / "password").unlink()
    Pupil(new.parent / "state/profile.zip").teach({"third": take("waving", 4)})
    before = files_in(new.parent)
    restore(backed_up(old, tmp_path / "b.zip"), new, None, pytest.fail)

    def without_steps(files):
        return {name: content for name, content in files.items() if ".history/" not in name}

    assert without_steps(files_in(new.parent)) == without_steps(files_in(old.parent))
    assert not Pupil(new.parent / "state/rooms/attic/profile.zip").store.earlier()
    assert (new.parent / "password").stat().st_mode & 0o777 == 0o600
    undo_restore(new, None, pytest.fail)
    assert files_in(new.parent) == before
    undo_restore(new, None, pytest.fail)
    assert load_config(new).name == "hall"


def test_the_sensor_keeps_its_name_on_another_host_and_the_host_its_folders(tmp_path, monkeypatch):
    old, new = install(tmp_path / "old", "first", ""), tmp_path / "new.yaml"
    new.write_text(f"state_dir: {tmp_path}/elsewhere")
    with monkeypatch.context() as patch:
        patch.setattr("socket.gethostname", lambda: "old-pi")
        backed_up(old, tmp_path / "b.zip")
    restore(tmp_path / "b.zip", new, None, pytest.fail)
    assert (load_config(new).name, load_config(new).state_dir) == ("old-pi", tmp_path / "elsewhere")
    assert Identity.load(tmp_path / "elsewhere") == Identity.load(tmp_path / "old/state")


@pytest.mark.parametrize(
    ("member", "content", "cause"),
    [
        ("backup.json", b'{"version": 2}', "newer release"),
        ("state/../outside", b"", "does not belong"),
        ("state/rooms/../state.json", b"", "does not belong"),
        ("config/beside/unnamed", b"", "does not belong"),
        ("state/rooms/attic/profile.zip", b"half", "profile.zip is damaged"),
        ("state/identity", b"", "identity is empty"),
        ("config/config.yaml", b"nmae: x", "unknown key"),
        ("history.sqlite", b"no database" * 100, "history"),
        (None, None, "not a whole backup"),
    ],
)
def test_a_bad_backup_changes_nothing(tmp_path, member, content, cause):
    config, bad = install(tmp_path / "here", "first"), tmp_path / "bad.zip"
    good, before = backed_up(config, tmp_path / "good.zip"), files_in(config.parent)
    if member:
        with zipfile.ZipFile(good) as source, zipfile.ZipFile(bad, "w") as target:
            for name, data in {
                **{name: source.read(name) for name in source.namelist()},
                member: content,
            }.items():
                target.writestr(name, data)
    else:
        bad.write_bytes(good.read_bytes().replace(b"first", b"frist", 1))
    with pytest.raises(CsiSenseError, match=cause):
        restore(bad, config, None, pytest.fail)
    assert files_in(config.parent) == before


def test_a_backup_overwrites_only_a_backup_and_says_what_it_leaves_out(tmp_path):
    config, warnings = install(tmp_path / "here", "first", "mqtt: {ca_file: ../ca.pem}\n"), []
    (tmp_path / "here/state/profile.zip").write_text("half")
    for _ in range(2):
        backed_up(config, tmp_path / "b.zip", warnings.append)
    assert ["is damaged" in warnings[0], "ca.pem" in warnings[1]] == [True, True]
    with pytest.raises(CsiSenseError, match="choose another name"):
        backed_up(config, config)


def test_the_sample_of_each_version_restores(tmp_path):
    restore(SAMPLE, tmp_path / "config.yaml", tmp_path / "state", pytest.fail)
    assert load_config(tmp_path / "config.yaml").name == "hall"
    assert "first" in Pupil(tmp_path / "state/rooms/attic/profile.zip").classes.labels
