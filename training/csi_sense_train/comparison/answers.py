"""From a trained backbone to one label a clip. Each clip is answered alone, from training data only."""

from collections.abc import Callable, Iterator, Sequence
from itertools import compress

import numpy as np
from keras import ops
from numpy.typing import NDArray
from scipy.special import log_softmax
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

from csi_sense.pipeline.basis import Floats
from csi_sense_train.backbones.zprcn import PORTABLE
from csi_sense_train.comparison.examples import Examples
from csi_sense_train.comparison.folds import Fold
from csi_sense_train.comparison.outcomes import Outcome
from csi_sense_train.data.measurements import Measurement
from csi_sense_train.objectives import Learner
from csi_sense_train.objectives.prototypes import TEMPERATURE, AcrossRooms

SUPPORT_SHOTS = 5

Scorer = Callable[[Floats], Floats]
"""From one clip's embeddings to rows of logits, with the labels in sorted order."""


def pooled(rows: Floats) -> Floats:
    """A clip's quantiles keep a short action that its mean would drown."""
    return np.asarray(np.quantile(rows, [0.1, 0.5, 0.9], axis=0).ravel())


def shrunk_lda(features: Sequence[Floats], labels: NDArray[np.str_]) -> LinearDiscriminantAnalysis:
    return LinearDiscriminantAnalysis("lsqr", "auto").fit(np.array(features), labels)


def _nearest(prototypes: Sequence[Floats]) -> Scorer:
    return lambda embeddings: -np.square(embeddings[:, None] - np.array(prototypes)).sum(axis=2) / TEMPERATURE


def scorers(
    learner: Learner, clips: Sequence[Floats], labels: NDArray[np.str_], rng: np.random.Generator
) -> Iterator[tuple[str, Scorer]]:
    """The recogniser if there is one, or else Support and Global prototypes; and portable outputs pooled."""
    if learner.logits(clips[0]) is not None:
        yield "", lambda queries: ops.convert_to_numpy(learner.logits(queries))
    else:
        groups = [np.concatenate(list(compress(clips, labels == label))) for label in np.unique(labels)]
        yield "SP", _nearest([rng.permutation(group)[:SUPPORT_SHOTS].mean(axis=0) for group in groups])
        yield "GP", _nearest([group.mean(axis=0) for group in groups])
    if any(isinstance(objective, AcrossRooms) for objective in learner.objectives):
        model = shrunk_lda([pooled(clip[:, :PORTABLE]) for clip in clips], labels)
        yield "pooled", lambda queries: model.predict_log_proba([pooled(queries[:, :PORTABLE])])


def answer(scorer: Scorer, embeddings: Floats) -> int:
    return int(log_softmax(scorer(embeddings), axis=1).mean(axis=0).argmax())


def outcomes_of(
    learner: Learner, embed: Callable[[Floats], Floats], examples: Examples, fold: Fold, seed: int
) -> dict[str, Outcome]:
    """By way of answering. `embed` is the learner's backbone, as float or as int8."""

    def embedded(clips: Sequence[Measurement]) -> list[Floats]:
        inputs = [examples.of(clip) for clip in clips]
        return np.split(embed(np.concatenate(inputs)), np.cumsum([len(each) for each in inputs])[:-1])

    train, test = embedded(fold.train), embedded(fold.test)
    taught = np.array([clip.label for clip in fold.train])
    labels, outcomes = np.unique(taught), {}
    points = [rows.mean(axis=0).tolist() for rows in test]
    for way, scorer in scorers(learner, train, taught, np.random.default_rng(seed)):
        fitted, answers = (labels[[answer(scorer, rows) for rows in side]] for side in (train, test))
        outcomes[way] = Outcome(answers.tolist(), points, float(np.mean(fitted == taught)))
    return outcomes
