"""Divides clips into those to learn from and those to test on. A recording is never on both sides."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from csi_sense.errors import CsiSenseError
from csi_sense.terminal import say
from csi_sense_train.data.marks import overlap
from csi_sense_train.data.measurements import Measurement

USUAL_FACTORS = ("person", "room")
USUAL_FOLDS = 5
BY_RECORDING = "new recording"


class FactorError(CsiSenseError):
    """The data cannot be divided by it."""


@dataclass(frozen=True, eq=False)
class Fold:
    protocol: str
    name: str
    train: Sequence[Measurement]
    test: Sequence[Measurement]

    def __post_init__(self) -> None:
        self._check_apart()
        taught = {clip.label for clip in self.train}
        if len(taught) < 2 or not taught & {clip.label for clip in self.test}:
            raise CsiSenseError(f"{self}: training needs two labels, and the test one of them")
        if len(self.train) == len(taught):
            raise CsiSenseError(f"{self}: one clip a label is too few to train on")
        if untaught := {clip.label for clip in self.test} - taught:
            say(f"{self}: no training clip is {' or '.join(sorted(untaught))}, so those count as wrong.")

    def __str__(self) -> str:
        return f"{self.protocol} ({self.name})"

    def _check_apart(self) -> None:
        train, test = ({clip.recording.resolve() for clip in side} for side in (self.train, self.test))
        if shared := train & test:
            raise CsiSenseError(f"{self}: {min(shared)} would be both trained and tested on")
        trained_on = np.sort(np.concatenate([clip.sample_marks for clip in self.train]))
        for clip in self.test:
            if overlap(clip.marks, trained_on):
                twin = max(self.train, key=lambda other: np.isin(other.sample_marks, clip.marks).sum())
                raise CsiSenseError(
                    f"{self}: {clip.recording} and {twin.recording} hold the same packets, "
                    "which would be both trained and tested on; remove one"
                )


def leaving_out(clips: Sequence[Measurement], factor: str, count: int = 1) -> Iterator[Fold]:
    """A fold for every choice of `count` values of the factor."""
    if lacking := [clip for clip in clips if factor not in clip.factors]:
        which = "the data" if len(lacking) == len(clips) else lacking[0].recording
        known = f", only {', '.join(lacking[0].factors)}" if lacking[0].factors else ""
        raise FactorError(f"{which} has no {factor}{known}")
    values = sorted({clip.factors[factor] for clip in clips})
    if len(values) <= count:
        raise FactorError(
            f"leaving out {count} {factor} needs {count + 1}, and there is only {', '.join(values)}"
        )
    for out in combinations(values, count):
        train = [clip for clip in clips if clip.factors[factor] not in out]
        test = [clip for clip in clips if clip.factors[factor] in out]
        yield Fold(f"new {factor}", " and ".join(out), train, test)


def by_recording(clips: Sequence[Measurement], count: int) -> Iterator[Fold]:
    """Recordings are dealt label by label, in an order that their packets decide, and no seed or name."""
    in_order = sorted(clips, key=lambda clip: (clip.label, int(clip.marks[0])))
    places = {path: place for place, path in enumerate(dict.fromkeys(clip.recording for clip in in_order))}
    if len(places) < count:
        raise CsiSenseError(
            f"{count} folds need {count} recordings, and there are {len(places)}; lower --folds"
        )
    for number in range(count):
        train = [clip for clip in clips if places[clip.recording] % count != number]
        test = [clip for clip in clips if places[clip.recording] % count == number]
        yield Fold(BY_RECORDING, str(number + 1), train, test)


def _by_factors(clips: Sequence[Measurement], factors: Sequence[str], count: int) -> list[Fold]:
    folds: list[Fold] = []
    for factor in dict.fromkeys(" ".join(factor.lower().split()) for factor in factors):
        try:
            folds += leaving_out(clips, factor, count)
        except FactorError as error:
            say(f"Skipping new {factor}: {error}.")
    return folds


def _usual_folds(clips: Sequence[Measurement], count: int) -> list[Fold]:
    if folds := _by_factors(clips, USUAL_FACTORS, count):
        return folds
    say(f"Using {USUAL_FOLDS} folds by recording, which flatter: people and rooms are on both sides.")
    return list(by_recording(clips, USUAL_FOLDS))


def chosen_folds(
    clips: Sequence[Measurement], factors: Sequence[str], values: int, count: int | None, other: Fold | None
) -> list[Fold]:
    """Leaving out so many values of each factor, in `count` folds by recording, and on another data set."""
    if not (factors or count or other):
        return _usual_folds(clips, values)
    folds = _by_factors(clips, factors, values)
    folds += by_recording(clips, count) if count else []
    folds += [other] if other else []
    if not folds:
        raise CsiSenseError(
            f"nothing to leave out; give the factor a column in a manifest, or use --folds {USUAL_FOLDS}"
        )
    return folds
