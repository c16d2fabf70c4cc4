"""Steadies the matcher's answers, and keeps them in line with motion and presence.

The default classes answer as they would without a calibration. A taught label then takes over each answer
as far as the window is more like its own takes, so teaching leaves alone what it does not resemble.
"""

from typing import NamedTuple

import numpy as np

from csi_sense.pipeline.basis import Floats
from csi_sense.pipeline.classes import Classes, Match
from csi_sense.pipeline.decisions import UNKNOWN
from csi_sense.pipeline.gait import Gait
from csi_sense.pipeline.hops import HOP_S
from csi_sense.pipeline.labels import EMPTY, JUMPING, MOVING, STANDING, WALKING
from csi_sense.pipeline.taught import Taught, TaughtMatch
from csi_sense.pipeline.tuning import NAMING, TEACHING

CATCH_ALLS = (EMPTY, STANDING, MOVING, UNKNOWN)
"""Answers that follow from motion and presence, and say nothing of the kind of movement."""
SHOWN_LEAD = 1.05


class Context(NamedTuple):
    motion: bool
    effort_s: float
    """Of the present episode of motion."""
    present: bool | None
    room_fits: bool = False
    """The room has lately looked as it did in calibration, so a strange fingerprint is a new pose."""


def _ramp(value: float, between: tuple[float, float]) -> float:
    low, high = between
    return min(max((value - low) / (high - low), 0), 1)


def _weight(matches: int) -> float:
    """Of the last of so many, in their running mean."""
    return max(1 / matches, HOP_S / NAMING.memory_s)


def _odds(evidence: Floats) -> Floats:
    return np.asarray(np.exp(np.maximum(evidence - evidence.max(), -50)))


class _DefaultNamer:
    def __init__(self, classes: Classes) -> None:
        self._classes = classes
        self._walking, self._jumping = (np.array(classes.defaults) == name for name in (WALKING, JUMPING))
        self._empty = np.array(classes.defaults) == EMPTY
        self._evidence = np.zeros(len(classes.defaults))
        self._strangeness = self._briskness = self._slowness = self._bounce = 0.0
        self._matches = 0

    def add(self, match: Match, gait: Gait) -> None:
        self._matches += 1
        weight = _weight(self._matches)
        self._evidence += weight * (match.evidence - self._evidence)
        self._briskness += weight * (_ramp(gait.speed_m_s, NAMING.brisk_m_s) - self._briskness)
        slow = (1 - _ramp(gait.speed_m_s, NAMING.slow_m_s)) * (gait.top_speed_m_s >= NAMING.walk_shows_m_s)
        self._slowness += weight * (slow - self._slowness)
        bounce = _ramp(gait.beat, NAMING.bouncing_beat) * _ramp(gait.speed_m_s, NAMING.bouncing_m_s)
        self._bounce += weight * (bounce - self._bounce)
        self._strangeness += weight * (min(float(match.strangeness), 2) - self._strangeness)

    def chances(self, context: Context) -> Floats:
        """Of each default class, and last of `unknown`."""
        classes = self._classes
        odds = _odds(self._evidence + self._leads()) if self._matches else np.ones(len(classes.defaults))
        possible = odds * [self._possible(label, context) for label in classes.defaults]
        doubt = possible.sum() * self._strangeness**NAMING.strangeness_power
        chances = np.append(possible, 0 if possible.any() else 1)
        if classes.has_usual_defaults and context.motion and MOVING not in classes.removed:
            chances[classes.defaults.index(MOVING)] += doubt
        else:
            chances[-1] += doubt
        if not classes.has_usual_defaults:
            # A room that looks empty, but may not be called so, is no sign of the user's other labels.
            chances[-1] += (odds - possible)[self._empty].sum()
        return np.asarray(chances / chances.sum())

    def _leads(self) -> Floats | float:
        if not self._classes.has_usual_defaults:
            return 0
        brisk = NAMING.brisk_lead * (self._briskness - self._slowness)
        walking = NAMING.walking_lead + brisk
        jumping = NAMING.jumping_lead + brisk + NAMING.bouncing_lead * self._bounce
        return np.asarray(self._walking * walking + self._jumping * jumping)

    def _possible(self, label: str, context: Context) -> bool:
        if label in self._classes.removed:
            return False
        if label == EMPTY:
            return context.present is False
        if not self._classes.has_usual_defaults:
            return context.present is not False or EMPTY not in self._classes.defaults
        if label == STANDING:
            return context.present is True and not context.motion
        # Sitting down looks like the start of a walk, but is slower and over sooner.
        earned = context.effort_s >= NAMING.least_effort_s * (1 - self._briskness)
        return context.motion and (label == MOVING or earned)


class _TaughtNamer:
    def __init__(self, classes: Classes, taught: Taught) -> None:
        self._taught = taught
        self._has_empty = EMPTY in classes.labels
        self._empty = np.array(taught.labels) == EMPTY
        self._head_starts = _head_starts(classes, taught)
        self._evidence, self._likeness, self._fits, self._close_fits = np.zeros((4, len(taught.labels)))
        self._strangeness = 0.0
        self._matches = 0

    def add(self, match: TaughtMatch) -> None:
        self._matches += 1
        weight = _weight(self._matches)
        self._evidence += weight * (match.evidence - self._evidence)
        self._likeness += weight * (match.likeness - self._likeness)
        self._fits += weight * (match.fits - self._fits)
        self._close_fits += weight * (match.close_fits - self._close_fits)
        self._strangeness += weight * (min(float(match.strangeness), 2) - self._strangeness)

    def chances(self, context: Context) -> Floats:
        """Of each taught label. They may have none for a person who has gone still, so some is left over."""
        odds = _odds(self._evidence)
        possible = odds.copy()
        if context.present is True:
            possible[self._empty] = 0
        elif context.present is False and self._has_empty:
            possible[self._taught.people] = 0
        doubt = possible.sum() * self._strangeness**NAMING.strangeness_power
        return np.asarray(possible / (odds.sum() + doubt))

    def claims(self, context: Context) -> Floats:
        """For each taught label, the share that it takes of each default answer."""
        lead = self._likeness
        if not context.motion:
            lead = lead + TEACHING.fingerprint_lead * self._by_fingerprint(context)
        odds = np.exp(np.minimum(TEACHING.claim_weight * (lead[:, None] + self._head_starts), 50))
        return np.asarray(odds / (1 + odds))

    def _by_fingerprint(self, context: Context) -> Floats:
        """From -1 to 1. Only the fingerprint can tell one stillness from another."""
        # In a room that may have changed, one that does not fit says nothing against a label.
        lenient = 2 * self._fits - 1 if context.room_fits else self._fits
        may_be_vacant = context.present is not True and not self._empty.any()
        return np.where(self._empty | may_be_vacant, 2 * self._close_fits - 1, lenient)


def _head_starts(classes: Classes, taught: Taught) -> Floats:
    """For each taught label over each default answer, in units of likeness."""
    answers = (*classes.defaults, UNKNOWN)
    # A label whose own takes were seldom called `walking` has no claim on what is.
    starts = TEACHING.overlap_weight * np.log(taught.overlap + TEACHING.least_overlap)
    starts[:, [answer in CATCH_ALLS for answer in answers]] = TEACHING.over_catch_all
    starts[:, [answer in taught.labels for answer in answers]] = TEACHING.over_taught
    return np.asarray(starts)


class Smoother:
    def __init__(self, classes: Classes) -> None:
        self._classes = classes
        self._answers = (*classes.labels, UNKNOWN)
        self._defaults = _DefaultNamer(classes)
        self._taught = _TaughtNamer(classes, classes.taught) if classes.taught else None
        self._default_rows = [self._row(label) for label in (*classes.defaults, UNKNOWN)]
        self._taught_rows = [self._row(label) for label in (classes.taught.labels if classes.taught else ())]
        self._contested = not set(classes.defaults) <= set(classes.removed)
        self._matches = self._choice = 0

    def _row(self, label: str) -> int:
        return self._answers.index(label if label in self._answers else UNKNOWN)

    def add(self, match: Match, gait: Gait | None) -> None:
        """Without `gait`, the default classes ignore the window: an episode keeps its name while it ends."""
        if gait is not None:
            self._defaults.add(match, gait)
        if self._taught and match.taught:
            self._taught.add(match.taught)
        if gait is not None or self._classes.names_stillness:
            self._matches += 1

    def end_episode(self) -> None:
        if self._classes.has_usual_defaults:
            self._defaults = _DefaultNamer(self._classes)
        if not self._classes.names_stillness:
            self._matches = 0

    def answer(self, context: Context) -> tuple[str, dict[str, float]]:
        """The answer, and the chance of each label and of `unknown`."""
        chances = self._chances(context)
        settled = self._matches * HOP_S > NAMING.settled_s
        if chances.max() > (NAMING.switch_odds if settled else 1) * chances[self._choice]:
            self._choice = int(chances.argmax())
        elif chances.argmax() != self._choice:
            # The answer has stood so far, which counts for it: it is never shown behind another.
            chances[self._choice] = SHOWN_LEAD * chances.max()
            chances /= chances.sum()
        return self._answers[self._choice], dict(zip(self._answers, chances.tolist(), strict=True))

    def _chances(self, context: Context) -> Floats:
        defaults = self._defaults.chances(context)
        chances = np.zeros(len(self._answers))
        if self._taught:
            claims = self._taught.claims(context) if self._contested else np.ones(len(defaults))
            taken = self._taught.chances(context)[:, None] * claims * defaults
            chances[self._taught_rows] = taken.sum(axis=1)
            defaults = np.maximum(defaults - taken.sum(axis=0), 0)
        np.add.at(chances, self._default_rows, defaults)
        return chances
