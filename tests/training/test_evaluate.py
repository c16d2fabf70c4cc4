import json

import pytest

from csi_sense.capture.frames import joined
from csi_sense.capture.writer import write_capture
from csi_sense.errors import CsiSenseError
from csi_sense.pipeline import Decision
from csi_sense.pipeline.reasons import Reason
from csi_sense.simulation import simulate
from csi_sense_train.evaluation.timelines import Span, Timelines, read_annotations
from support.captures import recordings
from support.processes import cli

CLEAN = "file,start,end,label\nday.pcap,0,8.5,empty\nday.pcap,8.5,16,walking\n"


def test_a_folder_is_scored_and_drawn(train, tmp_path):
    folder = recordings(tmp_path / "clips", 6, walking="walking", standing="walking")
    said = train("evaluate", folder, "--json", "--plot", tmp_path / "confusion.png")
    result = json.loads(said)
    assert (result["count"], result["mean_recall"]) == (2, 0.5)
    assert result["confusion"]["standing"]["standing"] == 0
    assert [(clip["label"], clip["answer"]) for clip in result["clips"]] == [
        ("standing", "walking"),
        ("walking", "walking"),
    ]
    low, high = result["mean_recall_interval"]
    assert low < 0.3 < 0.7 < high
    assert (tmp_path / "confusion.png").read_bytes().startswith(b"\x89PNG")


def test_what_a_profile_was_fitted_to_is_refused_under_any_name_and_the_rest_is_scored(train, tmp_path):
    (day,) = joined(simulate([("walking", 14)], rate_hz=40, bins=64))
    for name in "taught/walking", "copy/walking":
        (tmp_path / name).mkdir(parents=True)
    write_capture(tmp_path / "taught/walking/first.pcap", [day[:320]])
    write_capture(tmp_path / "copy/walking/day.pcap", [day[100:].shifted(86400).renamed(lambda _: 2)])
    profile = ["--profile", tmp_path / "profile.zip"]
    cli("calibrate", "--from", tmp_path / "taught", *profile)
    spans = tmp_path / "spans.csv"
    as_manifest, as_annotations = [spans], [tmp_path, "--annotations", spans]
    spans.write_text("file,start,end,label\ncopy/walking/day.pcap,3,11,walking")
    for data in [tmp_path / "copy"], as_manifest, as_annotations:
        with pytest.raises(CsiSenseError, match=r"profile\.zip is fitted to packets of .*day\.pcap"):
            train("evaluate", *data, *profile)
    spans.write_text("file,start,end,label\ncopy/walking/day.pcap,6,11,walking")
    for data in as_manifest, as_annotations:
        assert json.loads(train("evaluate", *data, *profile, "--json"))["count"] == 1


def test_annotations_give_delay_and_false_events(train, tmp_path):
    write_capture(tmp_path / "day.pcap", list(simulate([("empty", 8.5), ("walking", 7.5)])))
    (tmp_path / "spans.csv").write_text(CLEAN)
    result = json.loads(train("evaluate", tmp_path, "--annotations", tmp_path / "spans.csv", "--json"))
    assert 0 < result["motion_delay"]["median_s"] < 1
    assert result["false_motion_events"]["count"] == 0


def test_late_and_false_answers_are_counted():
    def decision(time):
        moving = 20 <= time < 25 or time >= 1802
        return Decision(time, "walking" if moving else "empty", 1, {}, moving, moving, 0, Reason.MOVEMENT)

    timelines = Timelines({"empty"})
    spans = [Span(0, 1800, "empty"), Span(1800, 1810, "walking")]
    timelines.add([decision(hop / 4) for hop in range(1, 7241)], spans, 0)
    result = timelines.as_dict()
    assert result["motion_delay"] == {"median_s": 2, "found": 1, "of": 1}
    assert result["false_motion_events"] == {"count": 1, "hours": 0.5, "per_hour": 2}
    assert result["false_activity_events"]["count"] == 1


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        CLEAN.replace(",", ";"),
        CLEAN.replace(",", "\t"),
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("file,start", "File, START").replace("walking", " Walking"),
        "\n" + CLEAN.replace("\n", "\n,,,\n"),
    ],
)
def test_annotations_are_read_as_people_save_them(tmp_path, text):
    (tmp_path / "spans.csv").write_bytes(text.encode())
    spans = [Span(0, 8.5, "empty"), Span(8.5, 16, "walking")]
    assert read_annotations(tmp_path / "spans.csv") == {"day.pcap": spans}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "columns file,start,end,label"),
        (CLEAN.replace("8.5", "8,5"), "line 2: more cells"),
        (CLEAN.replace("16", "3"), "line 3: it must end after"),
        (CLEAN.replace("16", "nan"), "line 3"),
    ],
)
def test_bad_annotations_name_the_cause(tmp_path, text, cause):
    (tmp_path / "spans.csv").write_text(text)
    with pytest.raises(CsiSenseError, match=cause):
        read_annotations(tmp_path / "spans.csv")
