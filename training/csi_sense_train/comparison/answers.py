"""From a trained backbone to one label a clip. Each clip is answered alone, from training data only."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np
from numpy.typing import NDArray
from scipy.special import log_softmax

from csi_sense.pipeline.basis import Floats
from csi_sense_train.objectives import Learner
from csi_sense_train.objectives.prototypes import TEMPERATURE

SUPPORT_SHOTS = 5

Scorer = Callable[[Floats], Floats]
"""From embeddings to a logit for each label, in sorted order."""


def _nearest(prototypes: Sequence[Floats]) -> Scorer:
    return lambda embeddings: -np.square(embeddings[:, None] - np.array(prototypes)).sum(axis=2) / TEMPERATURE


def scorers(
    learner: Learner, embeddings: Floats, labels: NDArray[np.str_], rng: np.random.Generator
) -> Iterator[tuple[str, Scorer]]:
    """The recogniser if there is one, or else Support and Global prototypes."""
    if learner.logits(embeddings[:1]) is not None:
        yield "", lambda queries: np.asarray(learner.logits(queries))
        return
    groups = [embeddings[labels == label] for label in np.unique(labels)]
    yield "SP", _nearest([rng.permutation(group)[:SUPPORT_SHOTS].mean(axis=0) for group in groups])
    yield "GP", _nearest([group.mean(axis=0) for group in groups])


def answer(scorer: Scorer, embeddings: Floats) -> int:
    return int(log_softmax(scorer(embeddings), axis=1).mean(axis=0).argmax())
