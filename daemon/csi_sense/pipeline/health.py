"""What a pipeline says of its links and its calibration. Free of numpy, for the daemon's clients."""

from msgspec import Struct

from csi_sense.pipeline.reasons import Reason


class LinkName(Struct, frozen=True):
    sender: str
    stream: int
    chanspec: int
    band: str


class Blind(Struct, frozen=True):
    reason: Reason
    explained: str
    """The cause, with the packet rate, and the fix."""
    fix: str | None = None


class LinkHealth(Struct, frozen=True):
    receiver: str
    link: LinkName | None
    packet_rate: float
    blind: Blind | None
    movement: float | None
    """In the last window, and 1 at the default threshold of motion."""

    def describe(self) -> str:
        name = "/".join(filter(None, (self.receiver, self.link.sender if self.link else None)))
        if self.blind or not self.link:
            state = self.blind.explained if self.blind else Reason.NO_PACKETS
            return f"{name}: {state}" if name else state
        return f"{name}, {self.link.band}, {self.packet_rate:.0f} packets/s"


class Calibration(Struct, frozen=True):
    state: str
    fit: float | None


class PipelineHealth(Struct, frozen=True):
    link: LinkName | None
    """The one that names the activity. `packet_rate` is its rate."""
    packet_rate: float
    blind: Blind | None
    skipped: dict[str, int]
    calibration: Calibration
    links: list[LinkHealth]
