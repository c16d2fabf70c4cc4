"""The takes of a profile, grouped as they are learnt from: by label, link and lesson."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

from csi_sense.calibration.examples import Examples, SeenTake
from csi_sense.pipeline.basis import Floats
from csi_sense.pipeline.labels import EMPTY
from csi_sense.pipeline.links import Link
from csi_sense.pipeline.stillness import BandShape

WINDOWS_A_LABEL = 240
"""On a link. More would slow every change, and teach little."""


class Labelled(NamedTuple):
    label: str
    lesson: int
    """Takes that were taught in one change share it."""
    seen: SeenTake


@dataclass(frozen=True, eq=False)
class Sitting:
    label: str
    link: Link
    lesson: int
    examples: Examples
    landmarks: list[Floats]
    """Each take's mean fingerprint."""
    quiet_shapes: list[BandShape]
    """Longest take first."""


def sittings_of(label_takes: Iterable[Labelled]) -> list[Sitting]:
    """Movement is left out of `empty`, however it came in."""
    groups: dict[tuple[str, Link, int], list[SeenTake]] = defaultdict(list)
    windows: Counter[tuple[str, Link]] = Counter()
    for label, lesson, seen in label_takes:
        if label == EMPTY:
            seen = SeenTake(seen.link, seen.examples[seen.examples.quiet()], seen.quiet_shape)
            if seen.quiet_shape is None or len(seen.examples) < 2:
                continue
        groups[label, seen.link, lesson].append(seen)
        windows[label, seen.link] += len(seen.examples)
    return [
        _sitting(label, link, lesson, takes, math.ceil(windows[label, link] / WINDOWS_A_LABEL))
        for (label, link, lesson), takes in groups.items()
    ]


def _sitting(label: str, link: Link, lesson: int, takes: list[SeenTake], every: int) -> Sitting:
    # A short sitting keeps more of its windows: it is usually a correction.
    every = min(every, math.ceil(sum(len(take.examples) for take in takes) / (WINDOWS_A_LABEL / 8)))
    longest_first = sorted(takes, key=lambda take: -len(take.examples))
    return Sitting(
        label,
        link,
        lesson,
        Examples.joined([take.examples.thinned(every) for take in takes]),
        [take.examples.fingerprint.mean(axis=0) for take in takes],
        [take.quiet_shape for take in longest_first if take.quiet_shape],
    )
