"""Whether a walk could have been seen, judged from when the packets came."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from csi_sense.pipeline.basis import Floats
from csi_sense.pipeline.health import Blind
from csi_sense.pipeline.hops import HOP_S
from csi_sense.pipeline.reasons import Reason
from csi_sense.pipeline.tuning import COVERAGE

FEWEST_HZ = 10
GOOD_RATE_HZ = 40
LONGEST_BUNCH_S = 0.02
ADD_TRAFFIC = "add steady traffic with `csi-sense traffic`"
FAULTS = {
    Reason.TOO_FEW_PACKETS: (f"is too few to see a walk, which takes {FEWEST_HZ}", ADD_TRAFFIC),
    Reason.BUNCHED_PACKETS: (
        "come in bunches too far apart to see a walk",
        "ping a device that does not sleep, or turn off its Wi-Fi power saving",
    ),
    Reason.BURSTY_PACKETS: ("come in bursts, with pauses that hide a walk", ADD_TRAFFIC),
}
"""The cause and the fix."""


def watched_intervals(time: Floats) -> Floats:
    """The time from each packet to the next, or 0 where that is long enough to hide a step."""
    intervals = np.maximum(time[1:] - time[:-1], 0)
    return np.asarray(intervals * (intervals <= COVERAGE.longest_interval_s))


def usual_interval(time: Floats) -> float:
    """Between evenly spaced packets that would tell as much: a bunch counts as one."""
    intervals = watched_intervals(time)
    return max(float(intervals @ intervals) / (float(intervals.sum()) + 1e-9), 1e-3)


def could_see_a_walk(time: Floats) -> bool:
    """`time` is in seconds from the window's end."""
    if len(time) < COVERAGE.fewest_packets or time[-1] < -COVERAGE.stale_after_s:
        return False
    return bool(watched_intervals(time).sum() >= COVERAGE.least_watched_s)


def too_slow(rate_hz: float) -> str | None:
    """What is lost on a link that can see a walk, but has few packets."""
    if rate_hz >= GOOD_RATE_HZ:
        return None
    return f"{rate_hz:.0f} usable frames a second blur quick movement: {ADD_TRAFFIC}"


@dataclass(frozen=True, slots=True)
class Blindness:
    reason: Reason
    rate_hz: float = 0.0

    @classmethod
    def on_the_whole(cls, commonest: Reason, rate_hz: float) -> Self:
        """Packets that are enough on average, and too few for much of the time, come in bursts."""
        bursty = commonest is Reason.TOO_FEW_PACKETS and rate_hz >= FEWEST_HZ
        return cls(Reason.BURSTY_PACKETS if bursty else commonest, rate_hz)

    @property
    def fix(self) -> str | None:
        """Where packets come, and their timing is at fault."""
        return FAULTS[self.reason][1] if self.reason in FAULTS else None

    def explained(self) -> str:
        if self.reason not in FAULTS:
            return self.reason.value
        cause, fix = FAULTS[self.reason]
        return f"{self.rate_hz:.{int(self.rate_hz < FEWEST_HZ)}f} packets a second {cause}; {fix}"

    def told(self) -> Blind:
        return Blind(self.reason, self.explained(), self.fix)


def blindness_of(arrivals: Sequence[tuple[Floats, float]]) -> Blindness:
    """From each blind hop's packet times, and its count of packets before thinning."""
    seconds = len(arrivals) * HOP_S
    count = sum(count for _, count in arrivals)
    if not count:
        return Blindness(Reason.NO_PACKETS)
    if seconds < COVERAGE.warm_up_s:
        return Blindness(Reason.WARMING_UP)
    time = np.concatenate([time for time, _ in arrivals])
    clusters = 1 + np.count_nonzero(np.diff(time) > COVERAGE.longest_interval_s)
    rate_hz = count / seconds
    if rate_hz < FEWEST_HZ:
        return Blindness(Reason.TOO_FEW_PACKETS, rate_hz)
    brief = watched_intervals(time).sum() / clusters < LONGEST_BUNCH_S
    return Blindness(Reason.BUNCHED_PACKETS if brief else Reason.BURSTY_PACKETS, rate_hz)
