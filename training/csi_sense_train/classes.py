"""The prototypes of the classes that a model answers with before any calibration."""

import numpy as np

from csi_sense.calibration.prototypes import cue_of, learn, rescaled, whitening
from csi_sense.pipeline.basis import Floats
from csi_sense.pipeline.classes import KIND, MOVEMENT, Classes
from csi_sense.pipeline.cues import Cue
from csi_sense.pipeline.labels import DEFAULT_LABELS
from csi_sense.pipeline.model import Backbone
from csi_sense_train.data.corpus import SIMULATED, Corpus

DEFAULT_FOR = {"running": "walking"}
WINDOWS_A_LABEL = 4000
PROTOTYPES_A_LABEL = 16
SHRINKAGE = 0.1
OWN_PROTOTYPES_A_LABEL = 4
OWN_SHRINKAGE = 0.3


def _discriminating(groups: list[Floats], portable: int) -> Cue:
    """One prototype a label, in the few directions that part them. The others mostly show the radio."""
    whitened = whitening([group[:, :portable] for group in groups], SHRINKAGE)
    means = np.array([group[:, :portable].mean(axis=0) for group in groups]) @ whitened
    directions = np.linalg.svd(means - means.mean(axis=0))[2][: len(groups) - 1]
    projection = np.zeros((groups[0].shape[1], len(directions)), np.float32)
    projection[:portable] = whitened @ directions.T
    return cue_of(projection, [group.mean(axis=0, keepdims=True) @ projection for group in groups])


def default_classes(backbone: Backbone, portable: int, corpus: Corpus, rng: np.random.Generator) -> Classes:
    """Real and simulated windows count equally, however few the real ones are."""
    named = [DEFAULT_FOR.get(activity, activity) for activity in corpus.activity.tolist()]
    label = np.array([name if name in DEFAULT_LABELS else "moving" for name in named])[corpus.take]
    simulated = np.char.startswith(corpus.room, SIMULATED)[corpus.take]
    groups = []
    for name in DEFAULT_LABELS:
        kinds = [np.flatnonzero((label == name) & (simulated == kind)) for kind in (True, False)]
        rows = np.concatenate([rng.permutation(kind)[: WINDOWS_A_LABEL // 2] for kind in kinds])
        groups.append(backbone.embed(corpus.windows[np.sort(rows)].astype(np.float32)))
    cue = learn(groups, slice(portable), 0.7, PROTOTYPES_A_LABEL)
    cues = {MOVEMENT: cue, KIND: _discriminating(groups, portable)}
    return Classes(DEFAULT_LABELS, {name: _in_own_units(cue, groups) for name, cue in cues.items()})


def own_classes(backbone: Backbone, portable: int, corpus: Corpus) -> Classes:
    """The corpus's own labels. They rest on the kind of movement alone, and on no room's fingerprint."""
    rng, groups = np.random.default_rng(0), []
    labels = tuple(np.unique(corpus.activity).tolist())
    for label in labels:
        rows = rng.permutation(np.flatnonzero((corpus.activity == label)[corpus.take]))[:WINDOWS_A_LABEL]
        groups.append(backbone.embed(corpus.windows[np.sort(rows)].astype(np.float32)))
    cue = learn(groups, slice(portable), OWN_SHRINKAGE, OWN_PROTOTYPES_A_LABEL)
    return Classes(labels, {MOVEMENT: _in_own_units(cue, groups)})


def _in_own_units(cue: Cue, groups: list[Floats]) -> Cue:
    return rescaled(cue, [cue.distances(group)[:, row] for row, group in enumerate(groups)])
