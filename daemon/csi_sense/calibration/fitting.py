"""From labelled takes to classes, checked on time that was held out."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from csi_sense.calibration.check import Report
from csi_sense.calibration.examples import FOLDS, Example, Take, divided, examples_in
from csi_sense.calibration.prototypes import centres, cue_of, learn, rescaled
from csi_sense.errors import CsiSenseError
from csi_sense.pipeline.basis import Floats
from csi_sense.pipeline.classes import (
    DEFAULT_LABELS,
    DETAIL,
    EMPTY,
    MOVEMENT,
    PLACE,
    SHAPE,
    Classes,
    Cue,
)
from csi_sense.pipeline.decisions import UNKNOWN
from csi_sense.pipeline.gait import Gait
from csi_sense.pipeline.links import Link
from csi_sense.pipeline.model import Model
from csi_sense.pipeline.motion import threshold_for
from csi_sense.pipeline.observer import evidence_in
from csi_sense.pipeline.smoothing import Context, Smoother
from csi_sense.pipeline.stillness import BandShape

Examples = Mapping[str, Sequence[Example]]

FEWEST_WINDOWS = 4
CLEAR_MOVEMENT = 0.05
"""An `empty` take with a greater `moving_share` had somebody in it."""
SHRINKAGE = {MOVEMENT: 0.3, PLACE: 0.3, SHAPE: 0.3, DETAIL: 0.3}
PROTOTYPES = {MOVEMENT: 1, PLACE: 6, SHAPE: 6, DETAIL: 6}
"""For a label, at most. Several follow one sitting closely, and so hold less well on another day."""
SHARPNESSES = np.geomspace(0.25, 2, 10)


@dataclass(frozen=True)
class Calibration:
    classes: Classes
    report: Report


def labels_after(taught: Iterable[str]) -> tuple[str, ...]:
    """Two labels or more are the classes. One joins the defaults."""
    labels = tuple(dict.fromkeys(taught))
    return labels if len(labels) > 1 else tuple(dict.fromkeys((*DEFAULT_LABELS, *labels)))


def moving_share(take: Take) -> float:
    """The share of a take with movement well above the threshold of motion."""
    return float(np.mean([seen.movement > 1.5 for seen in evidence_in(take)] or [False]))


def fit(takes: Mapping[str, Sequence[Take]], model: Model) -> Calibration:
    examples = {label: examples_in(group, model) for label, group in takes.items()}
    for label, found in examples.items():
        if len(found) < FEWEST_WINDOWS:
            raise CsiSenseError(
                f"{label} has too little usable signal: it needs 3 s of steady packets, and 30 s is better"
            )
    return fit_examples(examples, model)


def fit_examples(examples: Examples, model: Model) -> Calibration:
    examples, link = _on_one_link(examples)
    trials = [(_learn(learnt, link, model), held) for learnt, held in _folds(examples)]
    classes = _learn(examples, link, model)
    if trials:
        own = {name: _own_distances(name, trials) for name in classes.cues}
        classes = _scaled(classes, own)
        trials = [(_scaled(trial, own), held) for trial, held in trials]
        classes = replace(classes, sharpness=_best_sharpness(trials))
    remarks = [] if trials else ["The takes are too short to hold any time out; record 30 s a label."]
    if link is None:
        remarks.append("The labels were recorded on different links, so only their kind of movement is used.")
    return Calibration(classes, _report(classes.labels, trials, remarks))


def _on_one_link(examples: Examples) -> tuple[Examples, Link | None]:
    link = Counter(example.link for found in examples.values() for example in found).most_common(1)[0][0]
    kept = {
        label: [example for example in found if example.link == link] for label, found in examples.items()
    }
    if all(len(kept[label]) >= max(len(found) / 2, FEWEST_WINDOWS) for label, found in examples.items()):
        return kept, link
    return examples, None


def _folds(examples: Examples) -> Iterator[tuple[Examples, Examples]]:
    for fold in range(FOLDS):
        parts = {label: divided(found, fold) for label, found in examples.items()}
        if all(len(learnt) > 1 for learnt, _ in parts.values()):
            yield (
                {label: part[0] for label, part in parts.items()},
                {label: part[1] for label, part in parts.items()},
            )


def _features(cue: str, examples: Sequence[Example]) -> Floats:
    return np.array([each.fingerprint if cue in (SHAPE, DETAIL) else each.embedding for each in examples])


def _learn(examples: Examples, link: Link | None, model: Model) -> Classes:
    columns = {}
    if len(examples) > 1:
        columns[MOVEMENT] = slice(model.portable)
        if link:
            columns[PLACE] = slice(None)
    if link:
        edge = link.basis.smooth * 2 // 3
        columns |= {SHAPE: slice(edge), DETAIL: slice(edge, None)}
    cues = {
        name: learn(
            [_features(name, found) for found in examples.values()], part, SHRINKAGE[name], PROTOTYPES[name]
        )
        for name, part in columns.items()
    }
    if len(examples) == 1:
        cues |= {**model.classes.cues, MOVEMENT: _with_defaults(examples, model.classes)}
    classes = Classes(labels_after(examples), cues, tuple(examples), link)
    if link is None or EMPTY not in examples:
        return classes
    return replace(
        classes,
        threshold=threshold_for(np.array([example.movement for example in examples[EMPTY]])),
        empty_shape=BandShape.of(
            _features(SHAPE, examples[EMPTY]), np.array([example.slow_change for example in examples[EMPTY]])
        ),
    )


def _with_defaults(examples: Examples, defaults: Classes) -> Cue:
    cue = defaults.cues[MOVEMENT]
    prototypes = dict(zip(defaults.labels, np.split(cue.prototypes, cue.starts[1:]), strict=True))
    for label, found in examples.items():
        prototypes[label] = centres(_features(MOVEMENT, found) @ cue.projection, PROTOTYPES[PLACE])
    spread = np.append(cue.spread, np.float32(1))[: len(prototypes)]
    return cue_of(cue.projection, list(prototypes.values()), spread)


def _own_distances(cue: str, trials: Sequence[tuple[Classes, Examples]]) -> list[Floats] | None:
    """How far each label's held-out windows lay from it. None for a metric that came with the model."""
    classes = trials[0][0]
    if len(classes.cues[cue].starts) != len(classes.taught):
        return None
    return [
        np.concatenate(
            [trial.cues[cue].distances(_features(cue, held[label]))[:, row] for trial, held in trials]
        )
        for row, label in enumerate(classes.taught)
    ]


def _scaled(classes: Classes, own: Mapping[str, list[Floats] | None]) -> Classes:
    scaled = {name: rescaled(classes.cues[name], distances) for name, distances in own.items() if distances}
    return replace(classes, cues={**classes.cues, **scaled})


def _best_sharpness(trials: Sequence[tuple[Classes, Examples]]) -> float:
    truth, evidence = [], []
    for classes, held in trials:
        for label, found in held.items():
            truth += [classes.labels.index(label)] * len(found)
            evidence += [classes.match(each.embedding, each.fingerprint).evidence for each in found]
    scaled = SHARPNESSES[:, None, None] * np.array(evidence)
    surprise = np.logaddexp.reduce(scaled, axis=2) - scaled[:, np.arange(len(truth)), truth]
    # When nothing held out was missed, the sharpest would win; a small cost keeps some doubt.
    return float(SHARPNESSES[(surprise.mean(axis=1) + 0.05 * SHARPNESSES).argmin()])


def _report(
    labels: tuple[str, ...], trials: Sequence[tuple[Classes, Examples]], remarks: list[str]
) -> Report:
    confusion = np.zeros((len(labels), len(labels) + 1), np.int64)
    for classes, held in trials:
        for label, found in held.items():
            smoother = Smoother(classes)
            for example in found:
                moving = example.movement > classes.threshold
                smoother.add(classes.match(example.embedding, example.fingerprint), Gait())
                answer, _ = smoother.answer(Context(moving, np.inf, moving or label != EMPTY))
                confusion[labels.index(label), (*labels, UNKNOWN).index(answer)] += 1
    return Report(labels, confusion, tuple(remarks))
