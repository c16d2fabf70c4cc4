"""Steadies the matcher's answers, so that the published activity does not flap."""

import numpy as np
from numpy.typing import NDArray

from csi_sense.pipeline.classes import Match

MEMORY_HOPS = 5
SWITCH_ODDS = 2.0
"""How much likelier than the current answer another must be."""
STRANGENESS_POWER = 4


class Smoother:
    def __init__(self, labels: int) -> None:
        self._evidence = np.zeros(labels)
        self._strangeness = 0.0
        self._hops = 0
        self._choice: int | None = None

    def update(self, match: Match, possible: NDArray[np.bool_]) -> tuple[int, NDArray[np.float64]]:
        """The index of the answer, and the chance of each label. After the last label comes `unknown`."""
        self._hops += 1
        weight = 1 / min(self._hops, MEMORY_HOPS)
        self._evidence += weight * (match.evidence - self._evidence)
        self._strangeness += weight * (min(match.strangeness, 2) - self._strangeness)
        odds = np.exp(self._evidence - self._evidence.max())
        # Being forced to a label that the window does not look like is not knowing.
        unknown = odds.sum() * self._strangeness**STRANGENESS_POWER + 0.02 * odds[~possible].sum()
        chances = np.append(odds * possible, unknown + 1e-9)
        chances /= chances.sum()
        if (
            self._choice is None
            or chances.max() > (SWITCH_ODDS if self._hops > 4 else 1) * chances[self._choice]
        ):
            self._choice = int(chances.argmax())
        return self._choice, chances
