"""How a calibration did on the stretches of its own takes that it was not fitted to."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import combinations
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from csi_sense.calibration.contents import Check
from csi_sense.calibration.sittings import Sitting
from csi_sense.pipeline.classes import Classes, Match
from csi_sense.pipeline.decisions import UNKNOWN
from csi_sense.pipeline.gait import Gait
from csi_sense.pipeline.labels import EMPTY
from csi_sense.pipeline.smoothing import CATCH_ALLS, Context, Smoother
from csi_sense.pipeline.taught import TaughtMatch
from csi_sense.pipeline.tuning import PRESENCE, TEACHING

CONFUSED_ABOVE = 0.2
TWINS_CONFUSED_ABOVE = 0.05
STILL_BELOW = 0.5
"""A label's median movement."""


class Trial(NamedTuple):
    classes: Classes
    sitting: Sitting


@dataclass(frozen=True)
class Report:
    labels: tuple[str, ...]
    confusion: NDArray[np.int64]
    """Held-out windows: a row for each true label, a column for each answer, and a last for `unknown`."""
    twins: Sequence[tuple[str, str]] = ()
    """Labels that only drift tells apart."""
    motion: dict[str, float] = field(default_factory=dict)
    """By label, the share of held-out windows with motion."""
    excused: dict[str, float] = field(default_factory=dict)
    """By label, the share of its movement that was taken for something that is not a person."""
    remarks: Sequence[str] = ()

    def _shares(self) -> NDArray[np.float64]:
        return np.asarray(self.confusion / np.maximum(self.confusion.sum(axis=1, keepdims=True), 1))

    def recall(self) -> dict[str, float]:
        shares = self._shares()
        return {
            label: round(float(shares[i, i]), 3) for i, label in enumerate(self.labels) if shares[i].any()
        }

    def confused(self) -> list[tuple[str, str]]:
        shares = self._shares()
        return [
            (a, b)
            for (i, a), (j, b) in combinations(enumerate(self.labels), 2)
            if max(shares[i, j], shares[j, i])
            > (TWINS_CONFUSED_ABOVE if (a, b) in self.twins else CONFUSED_ABOVE)
        ]

    def lines(self) -> list[str]:
        recall = self.recall()
        width = max(map(len, recall), default=0)
        heading = (
            ["Right on held-out stretches of these takes (expect less on another day):"] if recall else []
        )
        table = [f"  {label:{width}}  {share:4.0%}" for label, share in recall.items()]
        return [*heading, *table, *map(self._warning, self.confused()), *self.remarks]

    def _warning(self, pair: tuple[str, str]) -> str:
        if pair in self.twins:
            cause = "they do not differ, as the room looks the same in both and nothing moves"
            return f"{' and '.join(pair)} get confused: {cause}; merge them"
        return f"{' and '.join(pair)} get confused; record them for longer, or merge them"

    def stored(self) -> Check:
        confusion = self.confusion.tolist()
        return Check(list(self.labels), confusion, self.recall(), self.confused(), self.lines(), self.motion)


def checked(classes: Classes, sittings: Sequence[Sitting], held: Sequence[Trial]) -> Report:
    labels = classes.labels
    twins = _twins(sittings, labels)
    confusion = np.zeros((len(labels), len(labels) + 1), np.int64)
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    for trial in held:
        label = trial.sitting.label
        moving, excused = _motion(trial)
        counts[label].update(windows=len(moving), moving=int(moving.sum()), excused=int(excused.sum()))
        for answer in answers(trial, {twin for pair in twins if label in pair for twin in pair}):
            confusion[labels.index(label), (*labels, UNKNOWN).index(answer)] += 1
    motion = {label: round((n["moving"] - n["excused"]) / n["windows"], 3) for label, n in counts.items()}
    excuses = {label: n["excused"] / n["moving"] for label, n in counts.items() if n["moving"]}
    return Report(labels, confusion, twins, motion, excuses, list(_remarks(classes, set(counts))))


def matched(trial: Trial, by_fingerprint: bool = True) -> tuple[Match, TaughtMatch]:
    classes, sitting = trial
    assert classes.taught
    band = classes.taught.band_of(sitting.link) if by_fingerprint else None
    match = classes.match(sitting.examples.embedding, sitting.examples.fingerprint, band)
    assert match.taught
    return match, match.taught


def _motion(trial: Trial) -> tuple[NDArray[np.bool_], NDArray[np.bool_]]:
    """The windows with enough movement for motion, and those of them that are excused."""
    taught, movement = trial.classes.taught, trial.sitting.examples.movement
    assert taught
    link = next(each for band in taught.bands for each in band.links if each.link == trial.sitting.link)
    moving = movement > link.threshold
    if not taught.not_people:
        return moving, np.zeros_like(moving)
    # By the lower of the two leads, as for somebody who walks in while the thing is moving.
    return moving, moving & (taught.thing_lead(matched(trial)[1], movement, link) > TEACHING.goes_on_lead)


def answers(trial: Trial, twins: Collection[str] = ()) -> Iterator[str]:
    """What the room would say of each window, if presence could not help it."""
    classes, sitting = trial
    match, taught = matched(trial)
    if twins:
        taught = _without_drift(trial, taught, twins)
    moving, excused = _motion(trial)
    has_person = sitting.label != EMPTY and not (
        classes.taught and sitting.label in classes.taught.not_people
    )
    smoother = Smoother(classes)
    rows = zip(
        match.evidence, match.strangeness, map(TaughtMatch._make, zip(*taught, strict=True)), strict=True
    )
    for row, gait, motion in zip(
        rows, sitting.examples.gait.tolist(), (moving & ~excused).tolist(), strict=True
    ):
        smoother.add(Match(*row), Gait(*gait) if motion or not classes.has_usual_defaults else None)
        yield smoother.answer(Context(motion, np.inf, motion or has_person or None, room_fits=True))[0]


def _without_drift(trial: Trial, match: TaughtMatch, twins: Collection[str]) -> TaughtMatch:
    """Held-out time borders the rest of its take, so the fingerprint's drift would give a twin away."""
    assert trial.classes.taught
    rows = [trial.classes.taught.labels.index(label) for label in twins]
    by_movement = matched(trial, by_fingerprint=False)[1].evidence
    by_band = match.evidence - by_movement
    by_band[:, rows] = by_band[:, rows].max(axis=1, keepdims=True)
    return match._replace(evidence=by_movement + by_band)


def _twins(sittings: Sequence[Sitting], labels: Sequence[str]) -> list[tuple[str, str]]:
    still: dict[str, list[Sitting]] = defaultdict(list)
    for sitting in sittings:
        if np.median(sitting.examples.movement) < STILL_BELOW:
            still[sitting.label].append(sitting)
    return [
        (a, b)
        for a, b in combinations([label for label in labels if label in still], 2)
        if all(_has_twin(each, still[b]) for each in still[a])
        or all(_has_twin(each, still[a]) for each in still[b])
    ]


def _has_twin(sitting: Sitting, others: Sequence[Sitting]) -> bool:
    """By the measure that takes an empty room to be as it was."""
    shapes = [shape for other in others if other.link == sitting.link for shape in other.quiet_shapes[:1]]
    return any(
        own.distance(shape.fingerprint) <= 1
        and max(own.unrest, shape.unrest) < PRESENCE.over_empty_unrest * min(own.unrest, shape.unrest)
        for own in sitting.quiet_shapes[:1]
        for shape in shapes
    )


def _remarks(classes: Classes, judged: set[str]) -> Iterator[str]:
    if not (taught := classes.taught):
        return
    if unjudged := [label for label in taught.labels if label not in judged]:
        yield f"Too short to hold any time out, and so not checked: {', '.join(unjudged)}. 30 s is better."
    for label, overlap in zip(taught.labels, taught.overlap, strict=True):
        for default, share in zip(classes.defaults, overlap[:-1], strict=True):
            if share > CONFUSED_ABOVE and default not in (*CATCH_ALLS, *taught.labels, *classes.removed):
                yield f"{label} looks like {default}, and may take its place; teach {default} too."
    threshold = max(link.threshold for band in taught.bands for link in band.links)
    if threshold > 1.05:
        yield f"The empty room is restless, so motion needs {threshold:.1f} times the usual movement."
