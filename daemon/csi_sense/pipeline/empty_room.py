"""The shapes that the band has had while nobody was there. A door open and a door shut are two."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from csi_sense.pipeline.links import Link
from csi_sense.pipeline.stillness import BandShape
from csi_sense.pipeline.tuning import PRESENCE

MOST_SHAPES = 32
"""Over all links."""


@dataclass(frozen=True, slots=True)
class Remembered:
    link: Link
    shape: BandShape
    seconds: float
    doubtful: bool = False
    """Seen only while it was unknown whether the room was empty."""

    @property
    def may_be_somebody(self) -> bool:
        return self.doubtful and self.shape.has_rhythm


class EmptyRoom:
    def __init__(self) -> None:
        self._remembered: list[Remembered] = []
        """The last seen is last."""
        self.changes = 0

    def on(self, link: Link) -> list[Remembered]:
        return [each for each in self._remembered if link.matches(each.link)]

    def learn(self, link: Link, shape: BandShape, seconds: float, doubtful: bool) -> None:
        self.changes += 1
        if known := alike(self.on(link), shape):
            self._remembered.remove(known)
            total_s = known.seconds + seconds
            shape = known.shape.towards(shape, seconds / min(total_s, PRESENCE.empty_memory_s))
            # Nobody lies in one pose for so long.
            doubtful = doubtful and known.doubtful and total_s < PRESENCE.longest_pose_s
            seconds = total_s
        elif len(others := self.on(link)) >= PRESENCE.most_empty_shapes:
            # The older half, so that a shape which has just appeared gets its chance.
            self._remembered.remove(min(others[: len(others) // 2], key=lambda each: each.seconds))
        self._remembered = [*self._remembered, Remembered(link, shape, seconds, doubtful)][-MOST_SHAPES:]

    def as_list(self) -> list[dict[str, Any]]:
        return [
            {
                "link": each.link.numbers,
                "receiver": each.link.receiver,
                "fingerprint": [round(value, 5) for value in each.shape.fingerprint.tolist()],
                "scatter": each.shape.scatter,
                "unrest": each.shape.unrest,
                "breath_clarity": each.shape.breath_clarity,
                "seconds": each.seconds,
                "doubtful": each.doubtful,
            }
            for each in self._remembered
        ]

    @classmethod
    def from_list(cls, stored: list[dict[str, Any]]) -> Self:
        """Raises ValueError, LookupError or TypeError for anything that `as_list` did not make."""
        room = cls()
        for each in stored[-MOST_SHAPES:]:
            sender, stream, chanspec, bins, shape_index = map(int, each["link"])
            link = Link(sender, stream, chanspec, bins, shape_index, str(each["receiver"]))
            fingerprint = np.array(each["fingerprint"], np.float32)
            numbers = [float(each[key]) for key in ("scatter", "unrest", "breath_clarity", "seconds")]
            if link.bins not in (64, 128, 256) or fingerprint.shape != link.basis.dct.shape[1:]:
                raise ValueError("a fingerprint is not its link's")
            if not np.isfinite([*numbers, *fingerprint]).all() or min(numbers) < 0:
                raise ValueError("bad numbers")
            shape = BandShape(fingerprint, *numbers[:-1])
            room._remembered.append(Remembered(link, shape, numbers[-1], bool(each["doubtful"])))
        return room


def alike(known: list[Remembered], shape: BandShape) -> Remembered | None:
    """The one that is the same shape, a sure one before a doubtful one."""
    same = [each for each in known if each.shape.distance(shape.fingerprint) <= 1]
    return min(same, key=lambda each: (each.doubtful, each.shape.distance(shape.fingerprint)), default=None)
