"""The prototypes of the classes that need no calibration."""

import numpy as np

from csi_sense.calibration.prototypes import learn, rescaled
from csi_sense.pipeline.classes import DEFAULT_LABELS, MOVEMENT, Classes
from csi_sense.pipeline.model import Backbone
from csi_sense_train.data.corpus import SIMULATED, Corpus

DEFAULT_FOR = {"running": "walking"}
WINDOWS_A_LABEL = 4000
PROTOTYPES_A_LABEL = 16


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
    own = [cue.distances(group)[:, row] for row, group in enumerate(groups)]
    return Classes(DEFAULT_LABELS, {MOVEMENT: rescaled(cue, own)})
