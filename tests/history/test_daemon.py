"""History as the installed daemon writes it, and as the command shows it."""

import csv
import json
import sqlite3
import time
from contextlib import closing

import pytest

from csi_sense.capture.files import read_csi
from csi_sense.history.archive import Archive
from csi_sense.pipeline.stand_ins import is_stand_in
from support.daemons import clip
from support.history import history, visit_once
from support.processes import cli, refusal, wait_for


def test_a_real_walk_outlives_a_kill_and_its_clip_replays(start_daemon, scored):
    daemon = start_daemon(udp=True)
    empty, walk = (next(read_csi(scored / f"homes/bedroom-1/{name}/0.pcap")) for name in ("empty", "walking"))
    before = empty[empty.time < empty.time[0] + 5]
    walk = walk[walk.time < walk.time[0] + 6]
    daemon.play([before, walk.shifted(before.time[-1] + 0.01 - walk.time[0])])
    wait_for(lambda: Archive(daemon.state_dir).episodes(0, time.time(), kinds=["motion"]), "the journal")
    daemon.process.kill()
    daemon.process.wait()
    daemon.start()

    (motion,) = history(daemon, "--kind", "motion")
    assert (motion["room"], motion["reason"], motion["ongoing"]) == ("test", "movement", False)
    assert motion["strength"] > motion["threshold"] == 1
    replayed = map(json.loads, cli("replay", "--json", *motion["clips"]).stdout.splitlines())
    assert next(each["time"] for each in replayed if each["motion"]) == motion["start"]
    senders = {int(sender) for frames in read_csi(motion["clips"][0]) for sender in frames.sender}
    assert list(map(is_stand_in, senders)) == [True]
    wait_for(lambda: "daemon not running" in [each["reason"] for each in history(daemon)], "the gap")


def test_listing_marking_and_erasing(start_daemon):
    daemon = start_daemon(settings={"name": "=1 <b>"})
    visit_once(daemon)
    daemon.client.adjust(sensitivity=0.4)
    assert {each["kind"] for each in history(daemon)} == {"motion", "presence", "activity", "signal"}
    assert "sensitivity 0.5 to 0.4" in cli("history", "--changes", *daemon.options).stdout

    assert "holds 1 start of motion" in cli("history", "--nobody", "last", *daemon.options).stderr
    (row,) = csv.DictReader(cli("history", "--csv", "--kind", "motion", *daemon.options).stdout.splitlines())
    assert (row["room"], row["mark"]) == ("'=1 <b>", "nobody")
    cli("history", "--unmark", "last", *daemon.options)
    assert history(daemon, "--kind", "motion")[0]["mark"] is None
    assert "no mark" in refusal("history", "--unmark", "last", *daemon.options)

    assert "--yes" in refusal("history", "--erase", *daemon.options)
    assert "do not go together" in refusal("history", "--erase", "-y", "--since", "1h", *daemon.options)
    assert list(Archive(daemon.state_dir).clips.between())
    cli("history", "--erase", "--yes", *daemon.options)
    daemon.stop()
    assert history(daemon, "--kind", "motion") == list(Archive(daemon.state_dir).clips.between()) == []


def test_with_no_retention_nothing_stays_on_the_disk(start_daemon):
    daemon = start_daemon()
    visit_once(daemon)
    daemon.stop()
    daemon.settings["history.keep_days"] = "None"
    daemon.start()
    visit_once(daemon)
    assert "no history is kept" in refusal("history", "--nobody", "last", *daemon.options)
    daemon.stop()
    assert not (daemon.state_dir / "history").exists()


@pytest.mark.parametrize("fault", ["locked", "damaged", "full"])
def test_sensing_goes_on_whatever_the_file_does(new_daemon, fault):
    daemon = new_daemon()
    archive = Archive(daemon.state_dir)
    archive.folder.mkdir(parents=True)
    with closing(sqlite3.connect(archive.path, isolation_level=None)) as other:
        if fault == "locked":
            other.execute("BEGIN EXCLUSIVE")
        elif fault == "damaged":
            archive.path.write_bytes(b"ruin" * 2000)
        daemon.start(wrapper=["prlimit", "--fsize=3000"] * (fault == "full"))
        daemon.play(clip("walking", 5), speed=50)
        daemon.wait(lambda status: status["decision"] and status["decision"]["motion"], "motion")
        daemon.wait(lambda status: "history" in " ".join(status["health"]["problems"]), "the problem")
    daemon.stop()
    assert [each["reason"] for each in history(daemon, "--kind", "motion")] == ["movement"]
    set_aside = [path.read_bytes() for path in archive.folder.glob("damaged-*")]
    assert set_aside == [b"ruin" * 2000] * (fault == "damaged")
