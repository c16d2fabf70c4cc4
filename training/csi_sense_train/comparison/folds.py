"""Divides clips into those to learn from and those to test on. A recording is never on both sides."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations

from csi_sense.errors import CsiSenseError
from csi_sense_train.data.measurements import Measurement


@dataclass(frozen=True)
class Fold:
    protocol: str
    name: str
    train: Sequence[Measurement]
    test: Sequence[Measurement]

    def __post_init__(self) -> None:
        train, test = ({clip.recording.resolve() for clip in side} for side in (self.train, self.test))
        if shared := train & test:
            raise CsiSenseError(f"{min(shared)} would be both trained and tested on")
        taught = {clip.label for clip in self.train}
        if len(taught) < 2 or not taught & {clip.label for clip in self.test}:
            raise CsiSenseError(
                f"{self.protocol} ({self.name}): training needs two labels, and the test one of them"
            )
        if len(self.train) == len(taught):
            raise CsiSenseError(f"{self.protocol} ({self.name}): one clip a label is too few to train on")


def leaving_out(clips: Sequence[Measurement], factor: str, count: int = 1) -> Iterator[Fold]:
    """A fold for every choice of `count` values of the factor."""
    if lacking := [clip for clip in clips if factor not in clip.factors]:
        known = ", ".join(lacking[0].factors)
        raise CsiSenseError(
            f"{lacking[0].recording} has no {factor}, only {known}; `csi-sense record` can note it"
        )
    values = sorted({clip.factors[factor] for clip in clips})
    if len(values) <= count:
        raise CsiSenseError(
            f"leaving out {count} {factor} needs {count + 1}, and there is only {', '.join(values)}"
        )
    for out in combinations(values, count):
        train, test = (
            [clip for clip in clips if (clip.factors[factor] in out) == side] for side in (False, True)
        )
        yield Fold(f"new {factor}", " and ".join(out), train, test)
