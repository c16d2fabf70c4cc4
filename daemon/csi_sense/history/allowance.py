"""How many bytes of clips a day may write, to spare the SD card, and for which of them."""

from collections.abc import Sequence

from csi_sense.history.clips import Merit
from csi_sense.history.entries import DAY_S

BYTES_A_DAY = 14e6
SHARES = {Merit.FIRST: 0.45, Merit.WEAK: 0.3, Merit.WALK: 0.15, Merit.NEAR_MISS: 0.1}
SAVED_UP_DAYS = 0.25
MOST_SPARE_BYTES = 2e6


class Allowance:
    """Each merit earns its share as time passes, and what it cannot save up is spare for any clip.

    A clip may overdraw, since its size is known only once it is written; the debt is paid off first.
    """

    def __init__(self) -> None:
        self._own = {merit: share * BYTES_A_DAY * SAVED_UP_DAYS for merit, share in SHARES.items()}
        self._spare = MOST_SPARE_BYTES
        self._time: float | None = None

    def affords(self, merits: Sequence[Merit], time: float) -> bool:
        self._earn(time)
        # A restless room has near misses all day, which would leave nothing spare for a trigger.
        spare = self._spare > 0 and Merit.NEAR_MISS not in merits
        return spare or any(self._own[merit] > 0 for merit in merits)

    def spend(self, merits: Sequence[Merit], time: float, size: int) -> None:
        self._earn(time)
        payer = next((merit for merit in merits if self._own[merit] > 0), None)
        if payer is None and self._spare > 0:
            self._spare -= size
        else:
            self._own[payer or merits[0]] -= size

    def _earn(self, time: float) -> None:
        days = 0 if self._time is None else max(time - self._time, 0) / DAY_S
        self._time = time
        for merit, share in SHARES.items():
            earned = self._own[merit] + share * BYTES_A_DAY * days
            self._own[merit] = min(earned, share * BYTES_A_DAY * SAVED_UP_DAYS)
            self._spare = min(self._spare + earned - self._own[merit], MOST_SPARE_BYTES)
