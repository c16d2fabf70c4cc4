import json

import pytest

from csi_sense.capture.files import read_csi
from csi_sense.history.archive import Archive
from csi_sense.history.cases import Replayer, gather
from csi_sense.history.entries import Minute
from csi_sense.history.tuning import propose
from csi_sense.ipc.history import Episode, Kind, Mark
from csi_sense.pipeline import Pipeline, Sensing, load_model
from support.decisions import runs, whole
from support.history import history, keeper_at, live_through, store
from support.processes import cli, refusal, wait_for

NOW = 1.8e9


@pytest.mark.slow
def test_real_false_triggers_are_gone_from_recordings_that_tuning_did_not_see(start_daemon, scored):
    def triggers(label, *sites):
        """Plays the sites' recordings of that label. Gives the start of motion in each, and their stretch."""
        first, found = daemon.stream_time, []
        for path in (path for site in sites for path in sorted(scored.glob(f"homes/{site}/{label}/*.pcap"))):
            frames, start = whole(read_csi(path)), daemon.stream_time
            daemon.play(
                [frames[frames.time < frames.time[0] + (10 if label == "walking" else 90)]], speed=100
            )
            daemon.wait(lambda status: (status["decision"] or {"time": 0})["time"] > daemon.stream_time - 1)
            recent = daemon.client.recent()
            found.append(any(e.kind == "motion" and e.start > start for e in recent.ended + recent.ongoing))
            last = daemon.stream_time - 1
            daemon.stream_time += 100
        return found, f"{first:.0f}..{last:.0f}"

    daemon = start_daemon(settings={"sensing.sensitivity": 1})
    seen, unseen = ("bedroom-4", "bedroom-8", "cellar-*"), ("lab-1", "basement-4")
    assert all(triggers("walking", *seen)[0])
    _, stretch = triggers("empty", *seen)
    assert "No trigger or miss is marked" in cli("tune", *daemon.options).stdout
    cli("history", "--nobody", stretch, *daemon.options)
    false = sum(each["mark"] == "nobody" for each in history(daemon, "--kind", "motion"))
    assert false >= 2

    assert "Nothing was changed" in cli("tune", *daemon.options).stderr
    said = cli("tune", "--yes", *daemon.options).stdout
    assert f"{false} of {false} false triggers gone; 2 of 2 walks still seen" in said
    assert not any(triggers("empty", *unseen)[0])
    assert all(triggers("walking", *unseen)[0])
    assert json.loads(cli("tune", "--json", *daemon.options).stdout)["settings"] == {}

    # At this speed the tuning stops being recent before the next commit.
    wait_for(lambda: cli("tune", "--undo", *daemon.options, check=False).returncode == 0, "the undo")
    assert daemon.status()["sensing"]["sensitivity"] == 1
    assert "no tuning to undo" in refusal("tune", "--undo", *daemon.options)
    assert any(triggers("empty", *unseen)[0]), "they did have false triggers to lose"


@pytest.mark.slow
@pytest.mark.parametrize("half", [0, 1])
def test_tuning_on_half_of_the_homes_serves_the_other_half(tmp_path, scored, half):
    """Prints the figures of docs/history.md."""

    def recordings(label, half):
        sites = sorted((scored / "homes").iterdir())[half::2]
        return [whole(read_csi(path)) for site in sites for path in sorted(site.glob(f"{label}/*.pcap"))]

    def starts(frames, sensing):
        return runs(Pipeline(model, sensing=sensing).feed(frames), "motion").count(True)

    model, keen, keeper, start = load_model(), Sensing(sensitivity=1), keeper_at(tmp_path, NOW), NOW
    for label in ("empty", "walking"):
        for frames in recordings(label, half):
            start += 3600
            live_through(keeper, Pipeline(model, sensing=keen), [frames.shifted(start - frames.time[0])])
            if label == "empty":
                keeper.mark("hall", Mark("nobody", start, start + 1800))
    made = proposal(tmp_path, keen)
    empty, walks = recordings("empty", 1 - half), recordings("walking", 1 - half)
    before, after = (
        sum(starts(each, sensing) for each in empty) for sensing in (keen, Sensing(**made.settings))
    )
    seen = sum(starts(each, Sensing(**made.settings)) > 0 for each in walks)
    hours = sum(each.time[-1] - each.time[0] for each in empty) / 3600
    print(*made.lines, f"Unseen: {before} to {after} false in {hours:.2f} h; {seen} of {len(walks)} walks")
    assert (before > 0, after, seen) == (True, 0, len(walks))


@pytest.mark.slow
@pytest.mark.parametrize(("label", "sensitivity", "least"), [("walking", 0.5, 0.95), ("empty", 1, 0.5)])
def test_real_clips_replay_with_the_same_start(tmp_path, scored, label, sensitivity, least):
    """Prints the figures of docs/history.md."""
    model, sensing, keeper = load_model(), Sensing(sensitivity=sensitivity), keeper_at(tmp_path, NOW)
    for hour, path in enumerate(sorted(scored.glob(f"homes/*/{label}/*.pcap"))):
        frames = whole(read_csi(path))
        live_through(
            keeper, Pipeline(model, sensing=sensing), [frames.shifted(NOW + 3600 * hour - frames.time[0])]
        )
    replayer = Replayer(model, None, None)
    same = [
        next((each.time for each in replayer.decisions(clip, sensing) if each.motion), None) == clip.start
        for clip in Archive(tmp_path).clips.between()
        if clip.merit != "near-miss"
    ]
    print(f"{sum(same)} of {len(same)} clips replay with the same start")
    assert sum(same) > least * len(same)


def motion(minute, strength, seconds=10):
    return Episode(
        NOW + 60 * minute, "hall", Kind.MOTION, NOW + 60 * minute + seconds, "movement", "", strength
    )


def said(kind, first, last):
    return Episode(NOW + 60 * first, "hall", kind, NOW + 60 * last, "marked")


def trace(*movements):
    return [Minute(int(NOW) + 60 * minute, "hall", 60, each, 100) for minute, each in enumerate(movements)]


def proposal(state_dir, sensing=Sensing()):  # noqa: B008 (frozen)
    replayer = Replayer(load_model(), None, None)
    return propose("hall", gather(Archive(state_dir), "hall", 0, [], replayer, sensing), replayer, sensing)


FALSE = said(Kind.NOBODY, 0, 5)
MISSED = said(Kind.MISSED, 0.1, 0.9)
OUTAGE = Episode(NOW + 120, "hall", Kind.SIGNAL, NOW + 300, "no packets")
VISIT = Episode(NOW, "hall", Kind.PRESENCE, NOW + 120, "movement")


@pytest.mark.parametrize(
    ("entries", "settings", "words"),
    [
        ([FALSE, motion(1, 1.4), motion(9, 8)], {"sensitivity": 0.22}, "1 of 1 false triggers gone; 1 of 1"),
        ([FALSE, motion(1, 3), motion(9, 2), motion(19, 8)], {}, "0.1 ends them all, but would put 1 of 2"),
        (
            [FALSE, motion(1, 1.2), motion(2, 3), motion(9, 2)],
            {"sensitivity": 0.36},
            "separates 1 of 2 false",
        ),
        ([FALSE, motion(1, 9), motion(9, 20)], {}, "even the lowest sensitivity"),
        ([FALSE, motion(1, 1.4)], {}, "no walk to check"),
        ([MISSED, *trace(0.7, *[0.1] * 9)], {"sensitivity": 0.67}, "1 of 1 misses now seen; 0 of 9 clear"),
        ([MISSED, *trace(0.7, *[0.8] * 9)], {}, "No setting separates 1 of 1 misses"),
        ([VISIT, said(Kind.MISSED, 3, 4)], {"presence_hold_s": 165}, "each visit ends 2 min later"),
        ([VISIT, said(Kind.MISSED, 1, 90)], {}, "No hold up to 30 min"),
        ([VISIT, OUTAGE, said(Kind.MISSED, 3, 4)], {}, "there was no signal then"),
    ],
)
def test_what_is_proposed(tmp_path, entries, settings, words):
    store(tmp_path, entries)
    made = proposal(tmp_path)
    assert (made.settings, words in " ".join(made.lines)) == (settings, True), made.lines


def test_a_real_walk_that_was_missed_leaves_a_clip_to_tune_with(tmp_path, scored):
    walk, dull = whole(read_csi(scored / "homes/basement-3/walking/0.pcap")), Sensing(sensitivity=0.2)
    walk = walk[walk.time < walk.time[0] + 10].shifted(NOW - walk.time[0])
    decisions = live_through(keeper_at(tmp_path, NOW), Pipeline(load_model(), sensing=dull), [walk])
    assert not any(each.motion for each in decisions)
    assert [clip.merit for clip in Archive(tmp_path).clips.between()] == ["near-miss"]
    store(tmp_path, [said(Kind.MISSED, 0, 0.2)])
    keener = Sensing(**proposal(tmp_path, dull).settings)
    assert 0.2 < keener.sensitivity < 0.5
    assert any(each.motion for each in Pipeline(load_model(), sensing=keener).feed(walk))
