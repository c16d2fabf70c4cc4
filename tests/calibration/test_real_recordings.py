"""Teaching in other people's rooms."""

from dataclasses import replace

import numpy as np
import pytest

from csi_sense.calibration.offers import Offer
from csi_sense.capture.files import read_csi
from csi_sense.capture.frames import joined
from csi_sense.errors import CsiSenseError
from support.teaching import Pupil, commonest, on_channel_11


@pytest.fixture
def read(scored):
    def frames_of(name, start_s=0, end_s=np.inf):
        (frames,) = joined(read_csi(scored / f"homes/{name}.pcap"))
        age_s = frames.time - frames.time[0]
        return [frames[(age_s >= start_s) & (age_s < end_s)]]

    return frames_of


def end_to_end(*parts):
    whole = [parts[0][0]]
    for (frames,) in parts[1:]:
        whole.append(replace(frames, time=frames.time - frames.time[0] + whole[-1].time[-1] + 0.01))
    return whole


def clips(folder):
    return [list(read_csi(path)) for path in sorted(folder.glob("*.pcap"))]


def teach_clips(pupil, label, takes, action="teach", **options):
    return pupil.change(action, offers=[Offer(label, "file", "clip", "", take) for take in takes], **options)


def test_four_more_seconds_add_to_empty_and_a_new_channel_fits_after_one_take(pupil, read):
    pupil.teach({"empty": read("bedroom-1/empty/0"), "walking": read("bedroom-1/walking/0")}, "teach")
    pupil.teach({"empty": read("bedroom-1/empty/0", 0, 4)}, "teach")
    assert sum(pupil.seconds("empty")) == 85
    pupil.teach({"empty": on_channel_11(read("bedroom-2/empty/0", 0, 30))})
    assert pupil.sense(on_channel_11(read("bedroom-2/empty/0", 35, 45)))[1] == "fits"
    assert pupil.sense(read("bedroom-1/empty/0", 35, 45))[1] == "fits"


def test_a_walk_in_empty_costs_no_walks(pupil, read):
    empty, walk = "bedroom-3/empty/0", read("bedroom-3/walking/0", 10, 25)
    untaught, _ = pupil.sense(walk)
    spoilt = end_to_end(read(empty, 0, 15), read("bedroom-3/walking/0", 0, 3), read(empty, 15, 30))
    assert "with movement out of" in pupil.teach({"empty": spoilt}, "teach").message
    with pytest.raises(CsiSenseError, match="too much movement"):
        pupil.teach({"empty": read("bedroom-3/walking/0", 0, 10)}, "correct")
    taught, _ = pupil.sense(walk)
    assert [(d.motion, d.activity) for d in taught] == [(d.motion, d.activity) for d in untaught]


def test_two_halves_of_one_empty_recording_do_not_differ(pupil, read):
    halves = {"a": read("bedroom-5/empty/0", 0, 40), "b": read("bedroom-5/empty/0", 40)}
    report = pupil.teach(halves, "teach").report
    assert "they do not differ" in report.lines[-1]
    assert sum(report.recall.values()) < 1.5


@pytest.mark.slow
def test_one_taught_label_takes_no_untaught_walk_without_a_warning(scored, tmp_path):
    home = scored / "calibrated/home"
    walks = [*clips(home / "calibrate/walking"), *clips(home / "same-sitting/walking")]

    def named(pupil):
        return sum(commonest(pupil.sense(clip)[0]) == "walking" for clip in walks)

    untaught = named(Pupil(tmp_path / "none.zip"))
    for folder in sorted((home / "calibrate").iterdir()):
        report = teach_clips(pupil := Pupil(tmp_path / folder.name), folder.name, clips(folder)).report
        print(folder.name, f"walks named {untaught} to {(now := named(pupil))} of {len(walks)}")
        assert now >= untaught or "teach walking too" in report.lines[-1]


@pytest.mark.slow
@pytest.mark.parametrize("thing", ["standing-up", "washing-up"])
def test_a_person_who_stands_in_for_a_thing_hides_no_walk(scored, pupil, thing):
    home = scored / "calibrated/home"

    def with_motion(label):
        tests = clips(home / "same-sitting" / label)
        return sum(any(d.motion for d in pupil.sense(clip)[0]) for clip in tests)

    teach_clips(pupil, "walking", clips(home / "calibrate/walking"))
    walks, own = with_motion("walking"), with_motion(thing)
    teach_clips(pupil, thing, clips(home / "calibrate" / thing), not_person=True, insists=True)
    print(f"{thing} {own} to {with_motion(thing)}; walks {walks}")
    assert with_motion("walking") == walks


@pytest.mark.slow
@pytest.mark.parametrize("site", ["fition-1", "fition-3", "fition-4", "home", "lab"])
def test_teaching_empty_loses_no_walk_and_adds_no_false_motion(scored, tmp_path, site):
    folder = scored / "motion" / site
    quiet, moving, still = (clips(folder / name) for name in ("quiet/empty", "moving", "still"))

    def with_motion(pupil):
        return [sum(any(d.motion for d in pupil.sense(clip)[0]) for clip in kind) for kind in (moving, still)]

    walks, false = with_motion(Pupil(tmp_path / "none.zip"))
    for number, takes in enumerate([quiet, [*quiet, moving[0]], [*quiet, moving[-1]]]):
        teach_clips(pupil := Pupil(tmp_path / f"{number}.zip"), "empty", takes)
        walks_now, false_now = with_motion(pupil)
        print(site, number, f"walks {walks} to {walks_now} of {len(moving)}; false {false} to {false_now}")
        assert (walks_now >= walks, false_now <= false) == (True, True)


@pytest.mark.slow
@pytest.mark.parametrize("order", [sorted, lambda labels: sorted(labels, reverse=True)], ids=["a-z", "z-a"])
def test_one_label_after_another_costs_an_earlier_one_a_clip_at_most(scored, pupil, order):
    """Of its eight, unless the check says so. That is 0.125 of its recall, where the aim is 0.05."""
    home, right, unannounced = scored / "calibrated/home", {}, []
    tests = {folder.name: clips(folder) for folder in (home / "same-sitting").iterdir()}
    for label in order(tests):
        outcome = teach_clips(pupil, label, clips(home / "calibrate" / label), insists=True)
        now = {
            known: sum(commonest(pupil.sense(clip)[0]) == known for clip in tests[known])
            for known in [*right, label]
        }
        warned = outcome.message.partition("In the check")[2]
        unannounced += [was - now[known] for known, was in right.items() if known not in warned]
        right = now
    print(
        f"{sum(lost > 0 for lost in unannounced)} of {len(unannounced)} lost a clip; right at last: {right}"
    )
    assert max(unannounced) <= 1
    assert min(right.values()) >= 6
