import shutil
import sqlite3
import time
from contextlib import closing
from pathlib import Path

import pytest

from csi_sense.capture.files import read_csi
from csi_sense.config.keys import Config
from csi_sense.errors import CsiSenseError
from csi_sense.history.allowance import BYTES_A_DAY, Allowance
from csi_sense.history.archive import Archive
from csi_sense.history.cases import Replayer
from csi_sense.history.clipper import Clipper, Footage
from csi_sense.history.clips import Merit
from csi_sense.history.entries import DAY_S, Minute
from csi_sense.history.review import by_the_week, reviewed
from csi_sense.history.snapshots import check_snapshot, put_back, take_snapshot
from csi_sense.ipc.history import Episode, Kind, Mark
from csi_sense.pipeline import Pipeline, Sensing, load_model
from csi_sense.pipeline.together import Together, file_links
from csi_sense.service.chronicle import Chronicle, RoomChronicle
from csi_sense.simulation import simulate
from support.captures import noise
from support.history import keeper_at

NOW = 1.8e9
SAMPLE = Path(__file__).parents[1] / "samples/history-v1"


def motion(start, seconds=5):
    return Episode(start, "hall", Kind.MOTION, start + seconds, "movement")


def minutes(start, count):
    return [Minute(int(start) + 60 * number, "hall", 60, 0.1, 100) for number in range(count)]


def footage(start, merit=Merit.FIRST, frames=10):
    return Footage("hall", start, [merit], {0: [noise(frames, 256)]})


def starts(state_dir):
    return [each.start for each in Archive(state_dir).episodes(0, 1e12, kinds=[Kind.MOTION])]


def test_a_torn_journal_loses_only_its_last_line(tmp_path):
    keeper = keeper_at(tmp_path, NOW)
    keeper.write([motion(NOW + 1), motion(NOW + 10)], NOW + 20)
    journal = Archive(tmp_path).journal.path
    journal.write_bytes(journal.read_bytes()[:-9] + bytes(50))
    keeper.write([motion(NOW + 21)], NOW + 30)
    keeper_at(tmp_path, NOW + 100)
    assert starts(tmp_path) == [NOW + 1, NOW + 21]


def test_any_range_finds_long_episodes_and_gives_each_once(tmp_path):
    episodes = [motion(NOW, 20 * DAY_S), motion(NOW + 7 * DAY_S), motion(NOW + 30 * DAY_S, 3000)]
    keeper_at(tmp_path, NOW).write(episodes, NOW, commit=True)
    archive = Archive(tmp_path)
    for inside, episode in [(19 * DAY_S, episodes[0]), (30 * DAY_S + 2999, episodes[2])]:
        assert archive.episodes(NOW + inside, NOW + inside, kinds=[Kind.MOTION]) == [episode]
    listed = by_the_week(archive, 0, 1e12, None, [Kind.MOTION], [])
    assert [each.start for each in listed] == [each.start for each in episodes]


def test_old_days_go_but_not_for_a_clock_that_leaps_for_a_while(tmp_path):
    keeper = keeper_at(tmp_path, NOW, keep_days=2)
    keeper.keep(footage(NOW + 1))
    keeper.write([motion(NOW + 1), motion(NOW + DAY_S), *minutes(NOW, 100)], NOW + DAY_S)
    leapt = NOW + 4000 * DAY_S
    keeper.write(minutes(leapt, 30), leapt + 1800)
    assert starts(tmp_path) == [NOW + 1, NOW + DAY_S]
    keeper.write(minutes(NOW + 2.5 * DAY_S, 70), NOW + 2.6 * DAY_S)
    assert starts(tmp_path) == [NOW + DAY_S]
    assert list(Archive(tmp_path).clips.between()) == []


def test_the_files_keep_to_their_budget_and_marked_clips_go_last(tmp_path):
    (archive := Archive(tmp_path)).folder.mkdir()
    archive.path.write_bytes(b"ruin" * 3_000_000)
    keeper = keeper_at(tmp_path, NOW, budget_mb=22)
    keeper.mark("hall", Mark("nobody", NOW, NOW + 5))
    for day in range(12):
        keeper.keep(footage(NOW + day * DAY_S, frames=400))
    kept = [(clip.start - NOW) / DAY_S for clip in archive.clips.between()]
    assert (kept[0], kept[-1], 1 in kept) == (0, 11, False)
    assert sum(path.stat().st_size for path in tmp_path.rglob("*")) < 22e6


def test_a_busy_day_keeps_what_switches_a_light_and_a_sample_of_walks():
    allowance, kept = Allowance(), dict.fromkeys(Merit, 0)
    for minute in range(10 * 1440):
        merit = Merit.FIRST if minute % 60 == 0 else Merit.WALK if minute % 2 else Merit.NEAR_MISS
        if allowance.affords([merit], 60 * minute):
            allowance.spend([merit], 60 * minute, 200_000)
            kept[merit] += 1
    assert kept[Merit.FIRST] == 240
    assert kept[Merit.WALK] > 100
    assert 200_000 * sum(kept.values()) < 10.6 * BYTES_A_DAY


def test_a_room_of_two_links_has_a_file_each_and_they_replay_together(tmp_path):
    scenes = [list(simulate([("empty", 5), ("walking", 6)], seed, bins=64)) for seed in (1, 2)]
    pipeline, clipper = Pipeline(load_model(), links=file_links(2)), Clipper("hall")
    pipeline.on_followed, keeper = clipper.hear, keeper_at(tmp_path, NOW)
    decisions = Together(scenes).through(pipeline)
    keeper.keep(next(each for d in decisions if (each := clipper.note(d, 1)) and Merit.FIRST in each.merits))
    (clip,) = Archive(tmp_path).clips.between()
    replayed = Replayer(load_model(), None, None).decisions(clip, Sensing())
    assert (len(clip.files), next(each.time for each in replayed if each.motion)) == (2, clip.start)


def test_restarts_earn_no_more_clips(tmp_path):
    for run in range(8):
        keeper_at(tmp_path, NOW + 20 * run).keep(footage(NOW + 20 * run + 1, Merit.NEAR_MISS, 300))
    assert len(list(Archive(tmp_path).clips.between())) == 2


@pytest.mark.parametrize("step_s", [3 * DAY_S, -1800])
def test_what_was_sensed_before_the_clock_was_set_moves_with_it(tmp_path, monkeypatch, step_s):
    config, wrong = Config("hall", state_dir=tmp_path), time.time
    chronicle, pipeline = Chronicle(config, lambda address: address), Pipeline(load_model())
    room = RoomChronicle(chronicle, config.room(), pipeline)
    chronicle.begin()
    batches = list(simulate([("empty", 4), ("walking", 5)]))
    shift = wrong() - batches[0].time[0]
    decisions = []
    for frames in batches:
        decisions += (fresh := pipeline.feed(frames.shifted(shift)))
        for decision in fresh:
            room.note(decision)
    monkeypatch.setattr(time, "time", lambda: wrong() + step_s)
    room.tick()
    chronicle.close()
    (episode,) = reviewed(Archive(tmp_path), 0, 1e12, None, [Kind.MOTION])
    assert episode.start == next(each.time for each in decisions if each.motion) + step_s
    assert 0 < episode.start - next(read_csi(episode.clips[0])).time[0] < 4
    assert Archive(tmp_path).trace(0, 1e12, "hall")[0].start == pytest.approx(episode.start, abs=70)


def test_after_a_power_cut_the_gap_starts_where_the_last_run_ended(tmp_path):
    keeper_at(tmp_path, NOW).write(minutes(NOW, 50), NOW + 3000)
    keeper_at(tmp_path, NOW + 600).redate(7200, NOW + 7830)
    (gap,) = Archive(tmp_path).episodes(0, 1e12, kinds=[Kind.SIGNAL])
    assert (gap.start, gap.end) == (NOW + 3000, NOW + 7800)


def test_settings_that_changed_between_runs_are_noted_once(tmp_path):
    for run in range(3):
        keeper_at(tmp_path, NOW + run)
    assert len(Archive(tmp_path).episodes(0, 1e12, kinds=[Kind.SETTINGS])) == 1


def test_a_newer_releases_file_is_left_untouched(tmp_path):
    keeper_at(tmp_path, NOW)
    path = Archive(tmp_path).path
    with closing(sqlite3.connect(path)) as connection:
        connection.execute("PRAGMA user_version = 99")
    before = path.read_bytes()
    assert "newer release" in keeper_at(tmp_path, NOW + 60).problems[0]
    assert path.read_bytes() == before


def test_a_snapshot_has_the_journal_too_and_goes_back(tmp_path):
    snapshot = tmp_path / "snapshot"
    assert not take_snapshot(tmp_path / "old", snapshot)
    keeper_at(tmp_path / "old", NOW).write([motion(NOW + 1)], NOW + 9)
    assert take_snapshot(tmp_path / "old", snapshot)
    check_snapshot(snapshot)
    keeper_at(tmp_path / "new", NOW).write([motion(NOW + 2)], NOW + 9)
    put_back(snapshot, tmp_path / "new")
    assert starts(tmp_path / "new") == [NOW + 1]
    snapshot.write_bytes(snapshot.read_bytes()[:5000])
    with pytest.raises(CsiSenseError, match="damaged"):
        check_snapshot(snapshot)


def test_version_1_opens_whole(tmp_path):
    shutil.copytree(SAMPLE, tmp_path / "history")
    assert keeper_at(tmp_path, NOW + 100).problems == []
    first, second = reviewed(Archive(tmp_path), 0, 1e12, "hall", [Kind.MOTION])
    assert (first.strength, first.links, first.mark, second.mark) == (
        1.5,
        {"pi/..02:03": 1.2},
        "nobody",
        None,
    )
    assert sum(map(len, read_csi(first.clips[0]))) == 10
    assert len(Archive(tmp_path).trace(0, 1e12, "hall")) == 2
