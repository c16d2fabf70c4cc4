from hypothesis import given
from hypothesis import strategies as st

from csi_sense.history.diary import Diary
from csi_sense.history.entries import Minute
from csi_sense.ipc.history import Episode
from csi_sense.pipeline import Decision
from csi_sense.pipeline.health import Calibration, LinkHealth, LinkName, PipelineHealth
from csi_sense.pipeline.reasons import Reason

LINK = LinkName("3c:a6:2f:01:02:03", 0, 0, "20 MHz")
HEALTH = PipelineHealth(
    LINK, 97.2, None, {}, Calibration("none", None), [LinkHealth("pi", LINK, 97, None, 3)]
)
STATES = {
    "walk": ("walking", True, True, 0.75, Reason.MOVEMENT),
    "sit": ("standing", False, True, 0.2, Reason.BREATHING),
    "clear": ("empty", False, False, 0.1, Reason.QUIET),
    "warm": ("unknown", None, None, None, Reason.WARMING_UP),
    "slow": ("unknown", None, None, None, Reason.TOO_FEW_PACKETS),
}


def written(script, saves_every=10**9):
    """Of steps that are a state and its seconds, or a step of the clock."""
    diary, time, entries, count = Diary("hall", lambda: HEALTH), 6000.0, {}, 0
    for state, seconds in script:
        if state == "step":
            time += seconds
            continue
        activity, *rest = STATES[state]
        for _ in range(4 * seconds):
            diary.note(Decision(time, activity, 1, {}, *rest), 1)
            time, count = time + 0.25, count + 1
            if count % saves_every == 0:
                entries |= {entry.key: entry for entry in diary.unsaved()}
    entries |= {entry.key: entry for entry in diary.unsaved()}
    return [entries[key] for key in sorted(entries)]


def test_a_visit_and_an_outage():
    entries = written([("clear", 10), ("walk", 5), ("sit", 45), ("warm", 2), ("slow", 60), ("clear", 1)])
    episodes = [each for each in entries if isinstance(each, Episode)]
    assert [
        (each.kind, each.start - 6000, each.end - 6000, each.label or each.reason) for each in episodes
    ] == [
        ("activity", 0, 10, "empty"),
        ("activity", 10, 15, "walking"),
        ("motion", 10, 15, "movement"),
        ("presence", 10, 59.75, "movement"),
        ("activity", 15, 59.75, "standing"),
        ("signal", 59.75, 122, "too few packets"),
        ("activity", 122, 122.75, "empty"),
    ]
    assert (episodes[2].strength, episodes[2].links) == (3, {"pi/..02:03": 3})
    assert episodes[3].reasons_s == {"movement": 4.75, "breathing": 45}
    trace = [(each.movement, each.packet_rate) for each in entries if isinstance(each, Minute)]
    assert trace == [(3, 97), (None, 97), (0.111, 97)]


STEP = st.tuples(st.just("step"), st.sampled_from([-5000, 86400]))


@given(st.lists(st.tuples(st.sampled_from(list(STATES)), st.integers(1, 9)) | STEP, max_size=10))
def test_no_episode_spans_a_clock_step_and_saving_changes_nothing(script):
    entries = written(script)
    lived_s = sum(seconds for state, seconds in script if state != "step")
    assert all(0 <= each.end - each.start <= lived_s for each in entries if isinstance(each, Episode))
    assert written(script, saves_every=7) == entries
