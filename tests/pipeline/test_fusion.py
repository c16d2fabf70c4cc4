"""A room with several links."""

import json
from collections import defaultdict

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from csi_sense.capture.files import read_csi
from csi_sense.capture.frames import Frames
from csi_sense.capture.writer import write_capture
from csi_sense.pipeline import Pipeline
from csi_sense.pipeline.fusion import Corroboration, Reading, fused_strength
from csi_sense.pipeline.together import Together, file_links
from csi_sense.simulation import simulate
from support.decisions import START, one_after_another, runs, seconds_when, whole
from support.processes import cli, refusal

readings = st.lists(st.builds(Reading, st.floats(0, 100), st.floats(0.3, 1)), min_size=1, max_size=8)


@pytest.fixture(scope="module")
def still():
    return whole(simulate([("empty", 12)], seed=1, bins=64))


@pytest.fixture(scope="module")
def walk():
    return whole(simulate([("empty", 4), ("walking", 8)], seed=0, bins=64))


@pytest.fixture
def together(model):
    def decisions(*recordings):
        pipeline = Pipeline(model, links=file_links(len(recordings)))
        return list(Together(recordings).through(pipeline))

    return decisions


def starts(hops):
    """The first hop of these links' strengths that may start motion."""
    corroboration = Corroboration()
    for number, strengths in enumerate(hops):
        hop = {place: Reading(strength, 1) for place, strength in enumerate(strengths)}
        if corroboration.backs(hop, 1) and fused_strength(hop.values()) > 1:
            return number
    return None


@given(readings)
def test_a_room_sees_at_least_what_its_best_link_does(readings):
    strongest = max(each.strength for each in readings)
    assert strongest <= fused_strength(readings) <= strongest * len(readings) ** 0.25 + 1e-9


def test_links_that_agree_count_by_how_well_they_see():
    assert fused_strength([Reading(0.9, 1), Reading(0.9, 1)]) > 1
    assert fused_strength([Reading(0.9, 1), Reading(0.9, 0.1)]) < 1


@pytest.mark.parametrize(
    ("hops", "start"),
    [
        ([(2,)], 0),
        ([(2, 1.5)], 0),
        ([(5, 0)], 0),
        ([(2, 0)] * 8, 5),
        ([(2, 0)] * 4 + [(0, 0)] * 4, None),
        ([(2, 0)] * 4 + [(0, 2)] * 4, None),
    ],
    ids=["only link", "two agree", "strong", "lasting", "glitch", "a glitch each"],
)
def test_a_start_needs_more_than_one_links_glitch(hops, start):
    assert starts(hops) == start


def test_a_walker_whom_only_one_link_sees_is_motion(together, still, walk):
    decisions = together([still], [walk])
    assert runs(decisions, "motion") == [None, False, True]
    assert seconds_when(decisions, "motion", True)[0] < 6
    assert set(np.diff([decision.time for decision in decisions])) == {0.25}


def test_a_brief_movement_on_one_link_is_no_event(together, sense, still):
    csi = still.csi()
    during = (still.time > START + 6) & (still.time < START + 6.3)
    csi[during] *= 1 + 0.05 * np.outer(np.sin(50 * (still.time[during] - START)), np.linspace(-1, 1, 64))
    glitched = Frames.from_csi(still.time, csi)
    assert True in runs(sense([glitched]), "motion")
    assert runs(together([still], [glitched]), "motion") == [None, False]


def test_a_blind_link_abstains(together, sense, still, walk):
    assert runs(together([still[::40]], [walk]), "motion") == runs(sense([walk]), "motion")
    assert runs(together([still[::40]], [walk[::40]]), "motion") == [None]


def test_a_room_goes_on_when_one_receiver_stops(together, still):
    decisions = together([still[:400]], one_after_another(still, still))
    assert runs(decisions, "motion") == [None, False]
    assert decisions[-1].time > START + 23


@pytest.mark.parametrize("offset_s", [86400, 30 - START], ids=["another day", "since boot"])
def test_replay_starts_files_with_other_clocks_together(tmp_path, still, walk, offset_s):
    write_capture(first := tmp_path / "a.pcap", [still])
    write_capture(second := tmp_path / "b.pcap", [walk.shifted(offset_s)])
    done = cli("replay", first, second, "--together", "--json")
    decisions = [json.loads(line) for line in done.stdout.splitlines()]
    assert "started together" in done.stderr
    assert len(decisions) < 50
    assert decisions[-1]["motion"]


def test_replay_refuses_to_count_a_file_twice(tmp_path):
    assert "twice" in refusal("replay", tmp_path / "a.pcap", tmp_path / "x/../a.pcap", "--together")


def test_three_real_receivers_together_are_right_on_every_clip(together, scored):
    clips = defaultdict(list)
    for path in sorted(scored.glob("motion/qiu/*/*.pcap")):
        take, _, part = path.stem.split("-")
        clips[path.parent.name, take, part].append(read_csi(path))
    moved = {clip: True in runs(together(*recordings), "motion") for clip, recordings in clips.items()}
    assert len(moved) == 8
    assert moved == {clip: clip[0] == "moving" for clip in clips}
