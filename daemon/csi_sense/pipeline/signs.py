"""The cues to a person who keeps still. Each looks at the time since the last movement."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import IntEnum, auto
from typing import NamedTuple

from csi_sense.pipeline.empty_room import Remembered
from csi_sense.pipeline.reasons import Reason
from csi_sense.pipeline.stillness import BandShape
from csi_sense.pipeline.tuning import PRESENCE


class Weight(IntEnum):
    FURNITURE = auto()
    """A door or a chair could give it too. It counts while it lasts, and runs out."""
    LIKELY = auto()
    """It starts the hold again, and runs out."""
    LIFE = auto()


class Sign(NamedTuple):
    weight: Weight
    reason: Reason


@dataclass(frozen=True, slots=True)
class Listen:
    shape: BandShape
    latest_movement: float
    usual_movement: float
    knows_empty: bool
    """Whether there is an earlier shape to compare with."""
    same_as: Remembered | None
    """The empty shape that it has now."""
    recognised: bool
    """The profile knows the fingerprint, as another label than `empty`."""

    @property
    def as_when_empty(self) -> bool:
        if self.same_as is None:
            return False
        return self.shape.unrest < PRESENCE.over_empty_unrest * self.same_as.shape.unrest


def breathing(listen: Listen) -> Sign | None:
    if not listen.shape.has_rhythm:
        return None
    if listen.as_when_empty and listen.same_as and listen.same_as.shape.has_rhythm:
        return None
    sure = listen.shape.breath_clarity >= PRESENCE.sure_breath_clarity
    return Sign(Weight.LIFE if sure else Weight.LIKELY, Reason.BREATHING)


def stirring(listen: Listen) -> Sign | None:
    """Movement too weak for motion, which stands out from the minute around it."""
    needed = max(PRESENCE.stir_strength, PRESENCE.stir_over_usual * listen.usual_movement)
    stirred = listen.latest_movement > needed and not listen.as_when_empty
    return Sign(Weight.LIFE, Reason.STIRRING) if stirred else None


def unrest(listen: Listen) -> Sign | None:
    """The shape is the empty one, but it wavers as it did not then."""
    wavers = listen.same_as is not None and not listen.as_when_empty
    return Sign(Weight.FURNITURE, Reason.STIRRING) if wavers else None


def changed_shape(listen: Listen) -> Sign | None:
    changed = listen.knows_empty and listen.same_as is None
    return Sign(Weight.FURNITURE, Reason.ROOM_CHANGED) if changed else None


def recognised(listen: Listen) -> Sign | None:
    known = listen.recognised and not listen.as_when_empty
    return Sign(Weight.FURNITURE, Reason.RECOGNISED) if known else None


CUES: tuple[Callable[[Listen], Sign | None], ...] = (breathing, stirring, recognised, changed_shape, unrest)


def signs_in(listen: Listen) -> list[Sign]:
    return [sign for cue in CUES if (sign := cue(listen))]
