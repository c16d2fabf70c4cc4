"""Rows of the table that train no neural network."""

from collections.abc import Callable, Mapping
from functools import cache

import numpy as np
from scipy import ndimage

from csi_sense.pipeline import load_model
from csi_sense.pipeline.basis import Floats
from csi_sense_train import handmade
from csi_sense_train.comparison.answers import pooled, shrunk_lda
from csi_sense_train.comparison.folds import Fold
from csi_sense_train.comparison.outcomes import Outcome
from csi_sense_train.data.measurements import Measurement
from csi_sense_train.inputs import Input

STATIC_PARTS = 30
_default_model = cache(load_model)


def static(clip: Measurement) -> Floats:
    """Mean amplitude. If this scores well, the test rewards recognising the recording."""
    level = np.abs(clip.receivers[0].csi).mean(axis=(0, 1))
    return np.asarray(ndimage.zoom(level / level.mean(), STATIC_PARTS / len(level), order=1, mode="nearest"))


def dynamics(clip: Measurement) -> Floats:
    """Hand-made features of the daemon's windows, as their quantiles over the clip."""
    return pooled(handmade.features(np.array(Input("slots").examples(clip)))[:, : -handmade.BAND_PARTS])


def shipped(clip: Measurement) -> Floats:
    """The default model as it ships, which never saw this data."""
    model = _default_model()
    return pooled(model.embed(np.array(Input("slots").examples(clip)))[:, : model.portable])


YARDSTICKS: dict[str, Callable[[Measurement], Floats]] = {
    "mean amplitude": static,
    "hand-made features": dynamics,
    "shipped model pooled": shipped,
}


def outcome_of(features: Mapping[Measurement, Floats], fold: Fold) -> Outcome:
    train, test = (np.array([features[clip] for clip in side]) for side in (fold.train, fold.test))
    labels = np.array([clip.label for clip in fold.train])
    model = shrunk_lda(list(train), labels)
    points = (test - train.mean(axis=0)) / (train.std(axis=0) + 1e-9)
    return Outcome(model.predict(test).tolist(), points.tolist(), float(model.score(train, labels)))
