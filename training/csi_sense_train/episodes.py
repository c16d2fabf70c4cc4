"""Draws episodes: a few rooms, a few takes in each, and a few windows of every take."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from csi_sense.pipeline.basis import Floats
from csi_sense.pipeline.classes import STANDING
from csi_sense_train.data.corpus import CHANGING, Corpus

ROOMS, TAKES, SHOTS = 6, 7, 3
SAME_TO_THE_RADIO = {"sitting": STANDING}


@dataclass(frozen=True)
class Episode:
    windows: Floats
    """ROOMS × TAKES × SHOTS of them, in that order."""
    activity: NDArray[np.int64]
    """For each take."""
    changing: NDArray[np.bool_]
    """For each room: whether its furniture moved between the shots."""


class Episodes:
    def __init__(self, corpus: Corpus, real_share: float) -> None:
        self._windows = corpus.windows
        self._starts = np.searchsorted(corpus.take, np.arange(len(corpus.room) + 1))
        names = [SAME_TO_THE_RADIO.get(name, name) for name in corpus.activity.tolist()]
        self.activities, self._activity = np.unique(names, return_inverse=True)
        rooms, room_of = np.unique(corpus.room, return_inverse=True)
        self._takes = [np.flatnonzero(room_of == room) for room in range(len(rooms))]
        real = ~np.char.startswith(rooms, "simulated")
        self._changing = np.char.startswith(rooms, CHANGING)
        size = np.sqrt([len(takes) for takes in self._takes])
        chances = sum(
            share * size * kind / max(size[kind].sum(), 1)
            for share, kind in ((real_share, real), (1 - real_share, ~real))
        )
        self._chances = chances / np.sum(chances)

    def draw(self, rng: np.random.Generator) -> Episode:
        windows, activity = [], []
        rooms = rng.choice(len(self._takes), ROOMS, p=self._chances)
        for room in rooms:
            takes = np.resize(rng.permutation(self._takes[room]), TAKES)
            rows = np.concatenate([self._shots(take, rng) for take in takes])
            # Which end of the band is which means nothing, as long as a room keeps to one way.
            windows.append(self._windows[rows][:, :, :: rng.choice([1, -1])])
            activity.append(self._activity[takes])
        return Episode(np.concatenate(windows, dtype=np.float32), np.concatenate(activity), self._changing[rooms])

    def _shots(self, take: int, rng: np.random.Generator) -> NDArray[np.int64]:
        """One window from each part of the take, so that they share few packets."""
        start, stop = self._starts[take : take + 2]
        return np.asarray(
            start + (np.arange(SHOTS) + 0.6 * rng.random(SHOTS)) * (stop - start) / SHOTS + 0.2, np.int64
        )
