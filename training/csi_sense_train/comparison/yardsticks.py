"""Rows of the table that train no neural network. Their outcomes are kept, to resume from."""

from collections.abc import Callable
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import NamedTuple

import msgspec
import numpy as np
from scipy import ndimage

from csi_sense.pipeline import load_model
from csi_sense.pipeline.basis import Floats
from csi_sense.storage import replacing
from csi_sense_train import handmade
from csi_sense_train.comparison.answers import pooled, shrunk_lda
from csi_sense_train.comparison.folds import Fold
from csi_sense_train.comparison.outcomes import Outcome
from csi_sense_train.data.measurements import Measurement
from csi_sense_train.inputs import Input
from csi_sense_train.trainer import key_of

STATIC_PARTS = 30

Describe = Callable[[Measurement], Floats]


class _OfWindows(NamedTuple):
    """Quantiles over the daemon's windows of a clip."""

    hand_made: Floats
    shipped: Floats
    """By the default model as it ships, which never saw this data."""


class Yardsticks:
    def __init__(self, folder: Path) -> None:
        self._folder, self._model = folder, load_model()
        self._digest = cache(_digest)
        of_windows = cache(self._of_windows)
        self.rows: dict[str, Describe] = {
            "mean amplitude": cache(_static),
            "hand-made features": lambda clip: of_windows(clip).hand_made,
            "shipped model pooled": lambda clip: of_windows(clip).shipped,
        }

    def outcome(self, row: str, fold: Fold) -> Outcome:
        sides = [list(map(self._digest, side)) for side in (fold.train, fold.test)]
        kept = self._folder / f"{key_of(row, sides, version('csi-sense'), self._model.digest)}.json"
        if not kept.exists():
            outcome = _outcome_of(self.rows[row], fold)
            with replacing(kept, 0o644) as file:
                file.write(msgspec.json.encode(outcome))
        return msgspec.json.decode(kept.read_bytes(), type=Outcome)

    def _of_windows(self, clip: Measurement) -> _OfWindows:
        windows = np.array(Input("slots").examples(clip))
        return _OfWindows(
            pooled(handmade.features(windows)[:, : -handmade.BAND_PARTS]),
            pooled(self._model.embed(windows)[:, : self._model.portable]),
        )


def _digest(clip: Measurement) -> str:
    return key_of(clip.label, clip.marks.tobytes(), [signal.time.tobytes() for signal in clip.receivers])


def _static(clip: Measurement) -> Floats:
    """Mean amplitude. If this scores well, the test rewards recognising the recording."""
    level = np.abs(clip.receivers[0].csi).mean(axis=(0, 1))
    return np.asarray(ndimage.zoom(level / level.mean(), STATIC_PARTS / len(level), order=1, mode="nearest"))


def _outcome_of(describe: Describe, fold: Fold) -> Outcome:
    train, test = (np.array(list(map(describe, side))) for side in (fold.train, fold.test))
    labels = np.array([clip.label for clip in fold.train])
    model = shrunk_lda(list(train), labels)
    points = (test - train.mean(axis=0)) / (train.std(axis=0) + 1e-9)
    return Outcome(model.predict(test).tolist(), points.tolist(), float(model.score(train, labels)))
