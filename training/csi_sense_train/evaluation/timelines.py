"""Scores long recordings against annotated spans: how late the answers come, and how often falsely."""

import csv
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path
from statistics import median
from typing import Any

from csi_sense.capture.files import read_csi
from csi_sense.errors import CsiSenseError, explained
from csi_sense.names import parse_label, parse_number
from csi_sense.pipeline import Classes, Decision, Model, Sensing
from csi_sense.pipeline.decisions import UNKNOWN
from csi_sense.pipeline.ring import SPAN_S
from csi_sense_train.evaluation.scoring import HOPS_AN_HOUR, Confusion, commonest, decide, motion_events

COLUMNS = ("file", "start", "end", "label")
LONGEST_RECORDING_S = 1e7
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
        try:
            text = path.read_text("utf-8-sig")
            reader = csv.reader(text.splitlines(keepends=True), delimiter=max(",;\t", key=text.count))
            rows = [[cell.strip() for cell in row] for row in reader]
        except (UnicodeDecodeError, csv.Error) as error:
            raise CsiSenseError("save it as CSV in UTF-8") from error
        filled = [(number, row) for number, row in enumerate(rows, 1) if any(row)]
        header = [name.lower() for name in filled[0][1]] if filled else []
        if len(filled) < 2 or any(header.count(column) != 1 for column in COLUMNS):
            raise CsiSenseError(f"it must start with the columns {','.join(COLUMNS)}, then a row a span")
        for number, row in filled[1:]:
            with explained(f"line {number}"):
                if any(row[len(header) :]):
                    raise CsiSenseError("more cells than columns; write decimals with a point")
                cells = dict.fromkeys(header, "") | dict(zip(header, row, strict=False))
                start, end = (parse_number(cells[edge], 0, LONGEST_RECORDING_S) for edge in ("start", "end"))
                if end <= start:
                    raise CsiSenseError("it must end after it starts")
                spans.setdefault(cells["file"], []).append(Span(start, end, parse_label(cells["label"])))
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
    folder: Path, annotations: Path, still: Collection[str], model: Model, classes: Classes | None
) -> Timelines:
    timelines = Timelines(still)
    for name, spans in read_annotations(annotations).items():
        batches = read_csi(folder / name)
        first = next(batches)
        timelines.add(decide(chain([first], batches), model, classes), spans, float(first.time[0]))
    return timelines
