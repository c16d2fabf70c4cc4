"""What more links do for a room, on real recordings."""

from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from statistics import fmean

from csi_sense.capture.files import read_csi
from csi_sense.capture.frames import Frames, first_seconds, joined
from csi_sense.pipeline import Decision, Model, Pipeline, Sensing
from csi_sense.pipeline.together import Together, file_links
from csi_sense_train.evaluation.scoring import HOPS_AN_HOUR, motion_events
from csi_sense_train.evaluation.simulated import Figures

EMPTY_S, WALK_S = 78, 28
JUMPY = Sensing(sensitivity=1)
"""The usual setting gives too few false events to count."""


def _decisions(recordings: Sequence[Frames], model: Model, sensing: Sensing) -> list[Decision]:
    pipeline = Pipeline(model, sensing=sensing, links=file_links(len(recordings)))
    decisions = Together([[frames] for frames in recordings]).through(pipeline)
    return [decision for decision in decisions if decision.motion is not None]


def _recorded_at_once(model: Model, field: Path) -> Counter[str]:
    """The clips that each receiver gets right, and all three together."""
    takes: dict[tuple[str, str, str], dict[str, Frames]] = {}
    for path in sorted(field.glob("scored/motion/qiu/*/*.pcap")):
        take, receiver, part = path.stem.split("-")
        takes.setdefault((path.parent.name, take, part), {})[receiver] = next(joined(read_csi(path)))
    right = Counter(clips=len(takes))
    for (label, _, _), heard in takes.items():
        rooms = {receiver: [frames] for receiver, frames in heard.items()} | {"together": [*heard.values()]}
        for name, recordings in rooms.items():
            moved = any(decision.motion for decision in _decisions(recordings, model, Sensing()))
            right[name] += moved == (label == "moving")
    return right


def _bedrooms(field: Path, label: str, seconds: float) -> list[Frames]:
    paths = sorted(field.glob(f"scored/homes/bedroom-*/{label}/0.pcap"))
    takes = (next(joined(first_seconds(read_csi(path), seconds))) for path in paths)
    return [frames.shifted(-frames.time[0]) for frames in takes]


def _groups(takes: list[Frames], size: int) -> Iterator[list[Frames]]:
    return ((takes * 2)[first : first + size] for first in range(len(takes)))


def together(model: Model, field: Path) -> Figures:
    """Receivers that recorded at once, and rooms made up of the takes of different placements."""
    figures: Figures = {"recorded_at_once": _recorded_at_once(model, field)}
    empties, walks = _bedrooms(field, "empty", EMPTY_S), _bedrooms(field, "walking", WALK_S)
    briefly_empty = _bedrooms(field, "empty", WALK_S)

    def seen(rooms: Iterator[list[Frames]]) -> float:
        runs = (_decisions(room, model, Sensing()) for room in rooms)
        return round(fmean(bool(decision.motion) for run in runs for decision in run), 3)

    for links in 1, 2, 4:
        quiet = [_decisions(room, model, JUMPY) for room in _groups(empties, links)]
        others = _groups(briefly_empty, links - 1)
        figures[f"{links}_links"] = {
            "empty_hours": round(sum(map(len, quiet)) / HOPS_AN_HOUR, 2),
            "false_events_at_sensitivity_1": sum(len(motion_events(run)) for run in quiet),
            "walk_seen_on_all_links": seen(_groups(walks, links)),
            "walk_seen_on_one_link": seen([walk, *rest] for walk, rest in zip(walks, others, strict=True)),
        }
    return figures
