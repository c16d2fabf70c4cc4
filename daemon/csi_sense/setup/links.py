"""Which of the links that can be heard notice a walk."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from csi_sense.capture.frames import Frames
from csi_sense.pipeline.hops import HOP_S
from csi_sense.pipeline.observer import evidence_in, timing_fault
from csi_sense.radio.senders import Sender, senders
from csi_sense.setup.walk import margin

MOST_SENDERS = 8
"""Of one receiver. A busy channel has dozens, and only the busiest send enough."""
OVER_STILL = 2.0
"""A link that moves anyway, such as a phone's or one in a busy room, must move this much more."""
NEAR_THE_BEST = 1 / 3
"""A link with less of the best one's margin probably sees the walk through a wall."""

Heard = dict[str, list[Frames]]
"""By receiver."""


@dataclass(frozen=True)
class Trial:
    """What one link made of the still time and of the walk, as multiples of the threshold."""

    receiver: str
    sender: Sender
    is_busiest: bool
    still: float | None
    walk: float | None
    """None where it was blind."""
    fault: str | None

    @property
    def noticed(self) -> bool:
        return self.walk is not None and self.walk > max(1, OVER_STILL * (self.still or 0))

    @property
    def outcome(self) -> str:
        if self.walk is None:
            return f"blind: {self.fault or 'it stopped sending'}"
        if self.noticed:
            return f"noticed, at {self.walk:.1f} times the threshold"
        return "moves with or without the walk" if self.walk > 1 else "did not notice"


def heard_senders(batches: Sequence[Frames], seconds: float) -> list[Sender]:
    return list(senders(batches, seconds).values())[:MOST_SENDERS]


def trials(still: Heard, still_s: float, walk: Heard, walk_s: float, threshold: float) -> list[Trial]:
    def reached(batches: Sequence[Frames], seconds: float, sender: int) -> float | None:
        movements = [each.movement for each in evidence_in(batches, sender)]
        return margin(movements, threshold) if len(movements) * HOP_S >= seconds / 3 else None

    found = []
    for receiver, batches in walk.items():
        for place, sender in enumerate(heard_senders(batches, walk_s)):
            address = sender.link.sender
            walked = reached(batches, walk_s, address)
            blindness = timing_fault(batches, address) if walked is None else None
            fault = blindness.explained() if blindness else None
            before = reached(still[receiver], still_s, address)
            found.append(Trial(receiver, sender, place == 0, before, walked, fault))
    return found


def proposal(found: Sequence[Trial], is_free: Callable[[Trial], bool]) -> list[Trial]:
    """For each receiver, the busiest free link that noticed clearly."""
    noticed = [trial for trial in found if trial.noticed and is_free(trial)]
    best = max((trial.walk or 0 for trial in noticed), default=0)
    by_receiver: dict[str, Trial] = {}
    for trial in noticed:
        if (trial.walk or 0) >= NEAR_THE_BEST * best:
            by_receiver.setdefault(trial.receiver, trial)
    return list(by_receiver.values())
