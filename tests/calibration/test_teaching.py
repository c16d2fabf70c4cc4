"""Teaching adds, and every change is checked before it counts."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from csi_sense.calibration import teaching
from csi_sense.errors import CsiSenseError
from csi_sense.pipeline import DEFAULT_LABELS, Pipeline
from support.teaching import Pupil, commonest, model, on_channel_11, played, take


@pytest.mark.parametrize("action", ["record", "teach", "correct"])
def test_a_second_label_keeps_the_defaults_and_leaves_a_walk_alone(pupil, action):
    pupil.teach({"empty": take("empty")})
    pupil.teach({"squats": take("squatting")}, action)
    assert pupil.classes.labels == (*DEFAULT_LABELS, "squats")
    assert commonest(pupil.sense(take("squatting", 6, seed=1))[0]) == "squats"
    assert commonest(pupil.sense(take("walking", 8, seed=1))[0]) == "walking"


def test_a_label_that_looks_like_an_untaught_walk_is_pointed_out(pupil):
    partly = played(("squatting", 10), ("walking", 6))
    assert "teach walking too" in pupil.teach({"chores": partly}).report.lines[-1]
    assert "teach walking too" not in pupil.teach({"walking": take("walking")}, insists=True).report.lines[-1]


def test_a_label_that_is_seldom_right_says_so(pupil):
    assert "So far" not in pupil.teach({"walking": take("walking", 24)}).message
    outcome = pupil.teach({"pacing": take("walking", 8, seed=1)}, "correct", insists=True)
    assert "right, and mostly taken for walking" in outcome.message.partition("So far pacing is only")[2]


def test_after_two_corrections_from_nothing_a_vacant_room_is_empty(pupil):
    pupil.teach({"sleeping": take("sitting")}, "correct")
    pupil.teach({"cooking": take("handling")}, "correct")
    decisions, _ = pupil.sense(take("empty", 55))
    assert {d.activity for d in decisions} == {"unknown", "empty"}
    assert decisions[-1].activity == "empty"


def test_only_a_new_profile_from_recordings_has_exactly_its_labels(pupil):
    assert "just these" in pupil.teach({"a": take("empty"), "b": take("walking")}, "teach").message
    pupil.teach({"c": take("waving"), "d": take("squatting")}, "teach")
    assert pupil.classes.labels == ("a", "b", "c", "d")
    pupil.change("defaults", insists=True)
    assert pupil.classes.labels == (*DEFAULT_LABELS, "a", "b", "c", "d")


def test_a_label_gains_takes_unless_replacing_is_asked_for(pupil):
    pupil.teach({"empty": take("empty")})
    assert "now has 16 s in 2 takes" in pupil.teach({"empty": take("empty", 4, seed=1)}).message
    outcome = pupil.teach({"empty": take("empty", 6, seed=2)}, replaces=True)
    assert "Replaced the earlier takes of empty: 16 s in 2 takes" in outcome.message
    assert pupil.seconds("empty") == [6]


def test_a_full_label_keeps_the_newest_and_says_what_made_room(pupil, monkeypatch):
    monkeypatch.setattr(teaching, "MOST_SECONDS_A_LABEL", 14)
    pupil.teach({"walking": take("walking")})
    assert (
        "the first 4 s of the live take of 20" in pupil.teach({"walking": take("walking", 6, seed=1)}).message
    )
    assert pupil.seconds("walking") == [8, 6]
    assert "is full, so the live take of" in pupil.teach({"walking": take("walking", 8, seed=1)}).message
    assert pupil.seconds("walking") == [6, 8]
    pupil.teach({"walking": on_channel_11(take("walking"))})
    assert pupil.seconds("walking") == [6, 8, 12]


def test_a_change_without_effect_says_so_and_takes_no_step(pupil):
    assert not pupil.change("reset").changed
    assert not pupil.path.exists()
    pupil.teach({"walking": take("walking")}, "correct")
    before = pupil.path.read_bytes()
    for outcome in (
        pupil.teach({"walking": take("walking")}, "correct"),
        pupil.teach({"walking": take("walking")[:-1]}, "correct"),
        pupil.change("defaults"),
        pupil.change("person", "walking"),
    ):
        assert (outcome.changed, outcome.message.endswith("Nothing changed.")) == (False, True)
    assert (pupil.path.read_bytes(), len(pupil.store.earlier())) == (before, 1)


def test_undo_and_redo_name_the_change_and_outlast_six_resets(pupil):
    pupil.teach({"empty": take("empty")})
    assert [pupil.change("reset").changed for _ in range(6)] == [True, *[False] * 5]
    assert pupil.change("undo").message == "Undid the reset."
    assert pupil.change("undo").message == "Undid teaching empty."
    assert pupil.change("redo").message == "Redid teaching empty."
    assert pupil.seconds("empty") == [12]
    pupil.change("remove", "jumping")
    with pytest.raises(CsiSenseError, match="no undone change"):
        pupil.change("redo")


def test_labels_are_renamed_merged_and_removed_by_name(pupil):
    pupil.teach({"pacing": take("walking"), "walking": take("walking", seed=1), "hello": take("waving")})
    with pytest.raises(CsiSenseError, match="merge the two"):
        pupil.change("rename", "pacing", "hello")
    pupil.change("rename", "hello", "waving")
    assert "24 s in 2 takes" in pupil.change("merge", "pacing", "walking").message
    pupil.change("remove", "walking", take=pupil.contents.of("walking")[0].id)
    assert "12 s in 1 take. The default class of that name stays" in pupil.change("remove", "walking").message
    pupil.change("remove", "walking", "jumping")
    assert pupil.classes.labels == ("empty", "standing", "moving", "waving")
    assert {d.activity for d in pupil.sense(take("walking", 6, seed=1))[0]} <= {"moving", "waving"}
    with pytest.raises(CsiSenseError, match="empty cannot go"):
        pupil.change("remove", "empty")


@pytest.mark.parametrize("action", ["record", "teach", "correct"])
def test_movement_in_empty_is_cut_out_or_refused(pupil, action):
    with pytest.raises(CsiSenseError, match="too much movement"):
        pupil.teach({"empty": take("walking")}, action)
    outcome = pupil.teach({"empty": played(("empty", 12), ("walking", 3), ("empty", 12))}, action)
    assert "with movement out of" in outcome.message
    assert 12 < pupil.seconds("empty")[0] < 22
    assert all(d.motion for d in pupil.sense(take("walking", 8, seed=1))[0])


def test_movement_cannot_be_renamed_or_merged_into_empty(pupil):
    pupil.teach({"pacing": take("walking")})
    for action in "rename", "merge":
        with pytest.raises(CsiSenseError, match="too much movement"):
            pupil.change(action, "pacing", "empty")


def test_a_change_that_spoils_another_label_waits_until_the_user_insists(pupil):
    pupil.teach({"hello": take("waving"), "walking": take("walking")})
    before = pupil.path.read_bytes()
    outcome = pupil.teach({"goodbye": take("waving", 20)})
    assert (outcome.phase, pupil.path.read_bytes()) == ("held", before)
    assert "hello falls from" in outcome.message
    assert pupil.change("insist").message == "Went ahead with teaching goodbye."
    assert "goodbye" in pupil.classes.labels
    pupil.change("undo")
    assert pupil.teach({"goodbye": take("waving", 20)}).phase == "held"
    pupil.change("remove", "jumping")
    with pytest.raises(CsiSenseError, match="no change is being held"):
        pupil.change("insist")
    assert "hello falls from" in pupil.teach({"goodbye": take("waving", 20)}, insists=True).message


@pytest.mark.parametrize(("moves_again", "present"), [(False, False), (True, True)])
def test_a_correction_to_empty_ends_the_hold_unless_somebody_moved_since(pupil, moves_again, present):
    visit = played(("walking", 5), ("empty", 16), ("walking" if moves_again else "empty", 3), ("empty", 9))
    pipeline = Pipeline(model())
    assert [d for frames in visit[:-1] for d in pipeline.feed(frames)][-1].presence
    start = visit[0].time[0]
    pupil.teach({"empty": [f[(f.time > start + 10) & (f.time < start + 20)] for f in visit]}, "correct")
    pipeline.use(pupil.classes)
    last = pipeline.feed(visit[-1])[-1]
    assert (last.presence, last.activity == "empty") == (present, not present)


LABELS = st.sampled_from(["empty", "walking", "hello"])
STEPS = st.one_of(
    st.tuples(st.sampled_from(["record", "teach", "correct"]), LABELS, st.integers(0, 2)),
    st.tuples(st.just("remove"), LABELS),
    st.tuples(st.sampled_from(["undo", "redo", "restart", "change of link"])),
)


@settings(max_examples=25)
@given(st.lists(STEPS, min_size=5, max_size=12))
def test_nothing_is_lost_unless_it_is_named_and_redo_takes_back_undo(tmp_path_factory, steps):
    pupil, moved = Pupil(tmp_path_factory.mktemp("steps") / "profile.zip"), False
    states, at = [(pupil.contents, pupil.classes.labels)], 0
    for action, *about in steps:
        takes, classes = set(states[at][0].takes), set(states[at][1])
        try:
            if action == "restart":
                pupil = Pupil(pupil.path)
                pupil.change("refit")
            elif action == "change of link":
                moved = not moved
            elif action in ("undo", "redo"):
                pupil.change(action)
                at += 1 if action == "redo" else -1
            elif _changed(pupil, action, moved, *about):
                states[at + 1 :], at = [(pupil.contents, pupil.classes.labels)], at + 1
                named = about[0] if action == "remove" else None
                assert {each for each in takes if each.label != named} <= set(pupil.contents.takes)
                assert classes - {named} <= set(pupil.classes.labels)
        except CsiSenseError:
            assert action == "remove" or at == {"undo": 0, "redo": len(states) - 1}[action]
        assert (pupil.contents, pupil.classes.labels) == states[at]
    if at:
        before = pupil.path.read_bytes()
        pupil.change("undo")
        pupil.change("redo")
        assert pupil.path.read_bytes() == before


def _changed(pupil, action, moved, label, seed=0):
    if action == "remove":
        return pupil.change(action, label).changed
    frames = take("waving" if label == "hello" else label, 4, seed=seed, start=1.8e9 + 10 * seed)
    return pupil.teach({label: on_channel_11(frames) if moved else frames}, action).changed
