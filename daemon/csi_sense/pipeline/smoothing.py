"""Steadies the matcher's answers, and keeps them in line with motion and presence."""

from typing import NamedTuple

import numpy as np

from csi_sense.pipeline.basis import Floats
from csi_sense.pipeline.classes import EMPTY, JUMPING, MOVING, STANDING, WALKING, Classes, Match
from csi_sense.pipeline.decisions import UNKNOWN
from csi_sense.pipeline.gait import Gait
from csi_sense.pipeline.hops import HOP_S
from csi_sense.pipeline.tuning import NAMING


class Context(NamedTuple):
    motion: bool
    effort_s: float
    """Of the present episode of motion."""
    present: bool | None


def _ramp(value: float, between: tuple[float, float]) -> float:
    low, high = between
    return min(max((value - low) / (high - low), 0), 1)


class Smoother:
    def __init__(self, classes: Classes) -> None:
        self._classes = classes
        self._answers = (*classes.labels, UNKNOWN)
        self._walking, self._jumping = (np.array(classes.labels) == name for name in (WALKING, JUMPING))
        self._evidence = np.zeros(len(classes.labels))
        self._strangeness = self._briskness = self._slowness = self._bounce = 0.0
        self._matches = 0
        self._choice = 0

    def add(self, match: Match, gait: Gait) -> None:
        self._matches += 1
        weight = max(1 / self._matches, HOP_S / NAMING.memory_s)
        self._evidence += weight * (match.evidence - self._evidence)
        self._briskness += weight * (_ramp(gait.speed_m_s, NAMING.brisk_m_s) - self._briskness)
        slow = (1 - _ramp(gait.speed_m_s, NAMING.slow_m_s)) * (gait.top_speed_m_s >= NAMING.walk_shows_m_s)
        self._slowness += weight * (slow - self._slowness)
        bounce = _ramp(gait.beat, NAMING.bouncing_beat) * _ramp(gait.speed_m_s, NAMING.bouncing_m_s)
        self._bounce += weight * (bounce - self._bounce)
        self._strangeness += weight * (min(match.strangeness, 2) - self._strangeness)

    def answer(self, context: Context) -> tuple[str, dict[str, float]]:
        """The answer, and the chance of each label and of `unknown`."""
        odds = self._odds() if self._matches else np.ones(len(self._classes.labels))
        possible = odds * [self._possible(label, context) for label in self._classes.labels]
        doubt = possible.sum() * self._strangeness**NAMING.strangeness_power
        chances = np.append(possible, 0 if possible.any() else 1)
        if len(self._classes.taught) > 1:
            # A user's labels may have none for a person who has gone still.
            chances[-1] += doubt + (odds - possible).sum()
        else:
            chances[self._answers.index(MOVING if context.motion else UNKNOWN)] += doubt
        chances /= chances.sum()
        settled = self._matches * HOP_S > NAMING.settled_s
        lead = NAMING.switch_odds if settled else 1
        if chances.max() > lead * chances[self._choice]:
            self._choice = int(chances.argmax())
        # The scores show the lead that keeps the answer, so that it is always the highest of them.
        chances[self._choice] *= lead
        chances /= chances.sum()
        return self._answers[self._choice], dict(zip(self._answers, chances.tolist(), strict=True))

    def _odds(self) -> Floats:
        brisk = NAMING.brisk_lead * (self._briskness - self._slowness)
        walking = NAMING.walking_lead + brisk
        jumping = NAMING.jumping_lead + brisk + NAMING.bouncing_lead * self._bounce
        leads = self._walking * walking + self._jumping * jumping
        evidence = self._classes.reranked(self._evidence, self._evidence + leads)
        return np.asarray(np.exp(np.maximum(evidence - evidence.max(), -50)))

    def _possible(self, label: str, context: Context) -> bool:
        taught = label in self._classes.taught
        if label == EMPTY:
            # Only a taught fingerprint can tell an empty room from a still person at a glance.
            return context.present is False or (taught and context.present is None)
        if taught:
            return True
        if label == STANDING:
            return context.present is True and not context.motion
        # Sitting down looks like the start of a walk, but is slower and over sooner.
        earned = context.effort_s >= NAMING.least_effort_s * (1 - self._briskness)
        return context.motion and (label == MOVING or earned)
