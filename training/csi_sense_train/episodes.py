"""Draws episodes: a few rooms, a few takes in each, and a few windows of every take."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from csi_sense.pipeline.basis import Floats
from csi_sense_train.data.corpus import CHANGING, SIMULATED, Corpus

REAL_SHARE = 0.35
"""Of the rooms drawn, when there are simulated ones too."""


class Layout(NamedTuple):
    rooms: int
    takes: int
    shots: int


class Episode(NamedTuple):
    """A row an example: room by room, and in each take by take."""

    inputs: Floats
    activity: NDArray[np.int64]
    domain: NDArray[np.int64]
    changing: NDArray[np.bool_]
    """Whether the room's furniture moved between the shots."""


class Episodes:
    def __init__(self, corpus: Corpus, layout: Layout, mirror: bool) -> None:
        """With `mirror`, half the rooms have their band turned end for end."""
        self.layout, self._windows, self._ways = layout, corpus.windows, [1, -1] if mirror else [1]
        self._starts = np.searchsorted(corpus.take, np.arange(len(corpus.room) + 1))
        self.activities, self._activity = np.unique(corpus.activity, return_inverse=True)
        self.rooms, self._room = np.unique(corpus.room, return_inverse=True)
        self._takes = [np.flatnonzero(self._room == room) for room in range(len(self.rooms))]
        self._changing = np.char.startswith(self.rooms, CHANGING)
        real = ~np.char.startswith(self.rooms, SIMULATED)
        size = np.sqrt([len(takes) for takes in self._takes])
        chances = sum(
            share * size * kind / max(size[kind].sum(), 1)
            for share, kind in ((REAL_SHARE, real), (1 - REAL_SHARE, ~real))
        )
        self._chances = chances / np.sum(chances)

    def draw(self, rng: np.random.Generator) -> Episode:
        windows, takes = [], []
        repeat = len(self.rooms) < self.layout.rooms
        for room in rng.choice(len(self.rooms), self.layout.rooms, repeat, self._chances):
            takes.append(np.resize(rng.permutation(self._takes[room]), self.layout.takes))
            rows = np.concatenate([self._shots(take, rng) for take in takes[-1]])
            windows.append(self._windows[rows][:, :, :: rng.choice(self._ways)])
        take = np.repeat(takes, self.layout.shots)
        room = self._room[take]
        return Episode(
            np.concatenate(windows, dtype=np.float32), self._activity[take], room, self._changing[room]
        )

    def _shots(self, take: int, rng: np.random.Generator) -> NDArray[np.int64]:
        """One window from each part of the take, so that they share few packets."""
        (start, stop), shots = self._starts[take : take + 2], self.layout.shots
        return np.asarray(start + (np.arange(shots) + rng.random(shots)) * (stop - start) / shots, np.int64)
