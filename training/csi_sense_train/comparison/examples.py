"""One input's examples of each clip, made once for all folds and seeds."""

import hashlib
from collections.abc import Sequence
from functools import cache

import numpy as np
from numpy.typing import NDArray

from csi_sense_train.data.corpus import Corpus, Take
from csi_sense_train.data.measurements import Measurement, domains_of
from csi_sense_train.inputs import Input


class Examples:
    def __init__(self, given: Input) -> None:
        self.input = given
        self.of = cache(lambda clip: np.array(given.examples(clip), np.float16))
        self.digest = cache(self._digest)
        self._varied = cache(self._variations)

    def corpus(self, clips: Sequence[Measurement]) -> Corpus:
        placed = zip(clips, domains_of(clips), strict=True)
        return Corpus.of(
            Take(clip.label, domain, [*self.of(clip), *self._varied(clip)]) for clip, domain in placed
        )

    def _digest(self, clip: Measurement) -> str:
        """Changes with anything of the clip that training sees."""
        named = repr((clip.label, sorted(clip.factors.items())))
        return hashlib.sha256(named.encode() + self.of(clip).tobytes()).hexdigest()

    def _variations(self, clip: Measurement) -> NDArray[np.float16]:
        return np.array(self.input.variations(clip, np.random.default_rng(clip.marks[:1])), np.float16)
