"""Steadies the matcher's answers, and keeps them in line with motion and presence."""

from typing import NamedTuple

import numpy as np

from csi_sense.pipeline.classes import EMPTY, STANDING, UNKNOWN, Classes, Match

MEMORY_HOPS = 5
SWITCH_ODDS = 2.0
"""How much likelier than the current answer another must be, once the memory is full."""
STRANGENESS_POWER = 4


class Context(NamedTuple):
    moving: bool
    """In this window."""
    motion: bool
    """With the off-delay."""
    present: bool | None


class Smoother:
    def __init__(self, classes: Classes) -> None:
        self._classes = classes
        self._answers = (*classes.labels, UNKNOWN)
        self._evidence = np.zeros(len(classes.labels))
        self._strangeness = 0.0
        self._hops = 0
        self._choice = 0

    def update(self, match: Match, context: Context) -> tuple[str, dict[str, float]]:
        """The answer, and the chance of each label and of `unknown`."""
        self._hops += 1
        weight = 1 / min(self._hops, MEMORY_HOPS)
        self._evidence += weight * (match.evidence - self._evidence)
        self._strangeness += weight * (min(match.strangeness, 2) - self._strangeness)
        odds = np.exp(np.maximum(self._evidence - self._evidence.max(), -50))
        possible = odds * [self._possible(label, context) for label in self._classes.labels]
        # The default labels cover everything. A user's may have none for a person who has gone still.
        ruled_out = (odds - possible).sum() if len(self._classes.taught) > 1 else 0
        chances = np.append(possible, ruled_out + possible.sum() * self._strangeness**STRANGENESS_POWER)
        if not chances.any():
            chances[-1] = 1
        chances /= chances.sum()
        if chances.max() > (SWITCH_ODDS if self._hops > MEMORY_HOPS else 1) * chances[self._choice]:
            self._choice = int(chances.argmax())
        return self._answers[self._choice], dict(zip(self._answers, chances.tolist(), strict=True))

    def _possible(self, label: str, context: Context) -> bool:
        taught = label in self._classes.taught
        if label == EMPTY:
            # Only a taught fingerprint can tell an empty room from a still person at a glance.
            return context.present is False or (taught and context.present is None)
        if taught:
            return True
        if label == STANDING:
            return context.present is True and not context.moving
        return context.motion
