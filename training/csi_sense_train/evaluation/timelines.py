"""Scores long recordings against annotated spans: how late the answers come, and how often falsely."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path
from statistics import median
from typing import Any

import numpy as np

from csi_sense.capture.files import read_csi
from csi_sense.capture.frames import Frames
from csi_sense.errors import explained
from csi_sense.names import parse_label
from csi_sense.pipeline import Classes, Decision, Model, Sensing
from csi_sense.pipeline.decisions import UNKNOWN
from csi_sense.pipeline.ring import SPAN_S
from csi_sense_train.data.tables import LONGEST_RECORDING_S, read_table
from csi_sense_train.evaluation.held_out import Fitted
from csi_sense_train.evaluation.scoring import HOPS_AN_HOUR, Confusion, commonest, decide, motion_events

COLUMNS = ("file", "start", "end", "label")
GRACE_S = SPAN_S + Sensing().motion_off_delay_s
"""For this long after a span, its label is late rather than false."""


@dataclass(frozen=True)
class Span:
    start: float
    """Seconds from the recording's first frame."""
    end: float
    label: str


def read_annotations(path: Path) -> dict[str, list[Span]]:
    """By file name."""
    spans: dict[str, list[Span]] = {}
    with explained(f"{path}"):
        for row in read_table(path, COLUMNS):
            with explained(f"line {row.line}"):
                start, end = row.span()
                span = Span(start, end or LONGEST_RECORDING_S, parse_label(row.cells["label"]))
                spans.setdefault(row.cells["file"], []).append(span)
    return spans


@dataclass
class Timelines:
    still: Collection[str]
    """The labels during which motion is false."""
    confusion: Confusion = field(default_factory=Confusion)
    activity_delays: list[float] = field(default_factory=list)
    motion_delays: list[float] = field(default_factory=list)
    moving_spans: int = 0
    false_activities: int = 0
    false_motions: int = 0
    hops: int = 0
    still_hops: int = 0

    def add(self, decisions: Sequence[Decision], spans: Sequence[Span], origin: float) -> None:
        onsets = set(motion_events(decisions))
        earlier = [UNKNOWN, *(decision.activity for decision in decisions)]
        for span in spans:
            rows = [n for n, each in enumerate(decisions) if span.start < each.time - origin <= span.end]
            inside = [decisions[row] for row in rows]
            self.confusion.add(span.label, commonest(inside))
            self.activity_delays += [
                d.time - origin - span.start for d in inside if d.activity == span.label
            ][:1]
            self.hops += len(inside)
            if span.label in self.still:
                self.still_hops += len(inside)
            elif not rows or not rows[0] or not decisions[rows[0] - 1].motion:
                self.moving_spans += 1
                self.motion_delays += [d.time - origin - span.start for d in inside if d.motion][:1]
            for row, decision in zip(rows, inside, strict=True):
                true = {s.label for s in spans if s.start < decision.time - origin <= s.end + GRACE_S}
                self.false_activities += decision.activity not in (earlier[row], UNKNOWN, *true)
                self.false_motions += decision.time in onsets and true <= set(self.still)

    def as_dict(self) -> dict[str, Any]:
        def events(count: int, hops: int) -> dict[str, float | None]:
            hours = hops / HOPS_AN_HOUR
            return {
                "count": count,
                "hours": round(hours, 3),
                "per_hour": round(count / hours, 1) if hops else None,
            }

        def delay(delays: list[float], spans: int) -> dict[str, float | None]:
            return {
                "median_s": round(median(delays), 2) if delays else None,
                "found": len(delays),
                "of": spans,
            }

        return {
            "activity_delay": delay(self.activity_delays, self.confusion.counts.total()),
            "motion_delay": delay(self.motion_delays, self.moving_spans),
            "false_activity_events": events(self.false_activities, self.hops),
            "false_motion_events": events(self.false_motions, self.still_hops),
        }


def score_annotated(
    folder: Path,
    annotations: Path,
    still: Collection[str],
    model: Model,
    classes: Classes | None,
    fitted: Fitted,
) -> Timelines:
    timelines = Timelines(still)
    for name, spans in read_annotations(annotations).items():
        batches = read_csi(folder / name)
        first = next(batches)
        origin = float(first.time[0])
        checked = _unseen_in(chain([first], batches), spans, origin, fitted, folder / name)
        timelines.add(decide(checked, model, classes), spans, origin)
    return timelines


def _unseen_in(
    batches: Iterable[Frames], spans: Sequence[Span], origin: float, fitted: Fitted, path: Path
) -> Iterator[Frames]:
    """The time outside the spans is not scored, and may have served for the calibration."""
    starts, ends = origin + np.array([(span.start, span.end) for span in spans]).T
    for frames in batches:
        time = frames.time[:, None]
        fitted.check(frames[((time >= starts) & (time < ends)).any(axis=1)], path)
        yield frames
