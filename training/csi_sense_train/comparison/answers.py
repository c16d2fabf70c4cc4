"""From a trained backbone to one label a clip. Each clip is answered alone, from training data only."""

from collections.abc import Callable, Iterator, Sequence
from itertools import compress

import numpy as np
from numpy.typing import NDArray
from scipy.special import log_softmax
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

from csi_sense.pipeline.basis import Floats
from csi_sense_train.backbones.zprcn import PORTABLE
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
        yield "", lambda queries: np.asarray(learner.logits(queries))
    else:
        groups = [np.concatenate(list(compress(clips, labels == label))) for label in np.unique(labels)]
        yield "SP", _nearest([rng.permutation(group)[:SUPPORT_SHOTS].mean(axis=0) for group in groups])
        yield "GP", _nearest([group.mean(axis=0) for group in groups])
    if any(isinstance(objective, AcrossRooms) for objective in learner.objectives):
        model = shrunk_lda([pooled(clip[:, :PORTABLE]) for clip in clips], labels)
        yield "pooled", lambda queries: model.predict_log_proba([pooled(queries[:, :PORTABLE])])


def answer(scorer: Scorer, embeddings: Floats) -> int:
    return int(log_softmax(scorer(embeddings), axis=1).mean(axis=0).argmax())
