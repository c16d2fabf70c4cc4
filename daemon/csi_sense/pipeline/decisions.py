"""What the pipeline says, four times a second."""

from dataclasses import dataclass
from typing import Any, Self

from csi_sense.pipeline.reasons import Reason

UNKNOWN = "unknown"


@dataclass(frozen=True, slots=True)
class Decision:
    time: float
    activity: str
    confidence: float
    scores: dict[str, float]
    motion: bool | None
    presence: bool | None
    motion_level: float | None
    """0 to 1. At the default sensitivity, motion turns on above 0.5."""
    reason: Reason

    @classmethod
    def unknown(cls, time: float, labels: tuple[str, ...], reason: Reason) -> Self:
        return cls(time, UNKNOWN, 0.0, dict.fromkeys(labels, 0.0), None, None, None, reason)

    @property
    def strength(self) -> float | None:
        """The movement, which is 1 at the default threshold."""
        level = self.motion_level
        return None if level is None else round(level / max(1 - level, 0.001), 3)

    def as_dict(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self.__slots__} | {"reason": self.reason.value}
