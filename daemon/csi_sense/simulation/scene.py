"""Plays a script of activities in one simulated room."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np

from csi_sense.capture.frames import CHANNEL_6, Frames
from csi_sense.errors import CsiSenseError
from csi_sense.pipeline.bands import shapes
from csi_sense.simulation.bodies import ACTIVITIES, ECHO, Act
from csi_sense.simulation.radios import Faults, Receiver, arrivals
from csi_sense.simulation.rooms import Channel, Room
from csi_sense.simulation.wobble import Reals

Script = Sequence[tuple[str, float]]

PIECE_S = 4.0
CHANGE_S = 0.6
"""How long it takes to get from one posture to the next, or through the door."""
FAN_GLIDE = 0.02
"""How far a fan's speed wanders, as a share of it."""
DOOR_ECHO = 0.1
DECENT = Faults()


class Scene:
    def __init__(
        self,
        seed: int = 0,
        rate_hz: float = 100,
        bins: int = 256,
        faults: Faults = DECENT,
        start: float = 1.8e9,
        legacy: bool = False,
    ) -> None:
        """One seed is one room. `legacy` frames leave gaps between the 20 MHz channels."""
        self.rng = np.random.default_rng(seed)
        self.room = Room(self.rng, bins)
        self.receiver = Receiver(shapes(bins)[-2 if legacy else -1].live, faults, self.rng)
        self.chanspec = CHANNEL_6 if self.room.at_2_ghz else None
        self._spot = self.room.somewhere(self.rng)
        self.wall = 1.0
        """The share of the person's echo that arrives; about 0.1 for somebody in the next room."""
        self.fan = 0.0
        """The echo of each blade of a running fan, where a chest's is 0.8."""
        self.fan_hz = 2.3
        """Turns a second; it has three blades."""
        self._hub = np.append(self.room.somewhere(self.rng)[:2], 1.2)
        self._rate_hz, self._start, self._now = rate_hz, start, 0.0
        self._pose: Reals | None = None
        self._cut = True

    def cut_to(self, spot: Reals) -> None:
        """Start the next activity here and in full swing, as a new recording would."""
        self._spot, self._pose, self._cut = spot, None, True

    def rearrange(self, share: float) -> None:
        """Move the furniture: new echoes of this share of the signal's amplitude."""
        self.room.still = (self.room.still + share * self.room.scatter(self.rng)) / (1 + share**2) ** 0.5

    def leave_door_open(self) -> None:
        self.rearrange(DOOR_ECHO)

    def play(self, script: Script) -> Iterator[Frames]:
        for activity, seconds in script:
            if activity not in ACTIVITIES:
                raise CsiSenseError(f"cannot simulate {activity!r}; choose from {', '.join(ACTIVITIES)}")
            act = (
                None if activity == "empty" else Act(activity, self._spot, self.room.floor, seconds, self.rng)
            )
            began = self._now
            for begin, end in pairwise([*np.arange(0, seconds, PIECE_S), seconds]):
                time = arrivals(began + begin, began + end, self._rate_hz, self.receiver.faults, self.rng)
                if len(time):
                    channel = self.room.still + self._person(act, time - began) + self._blades(time)
                    yield self.receiver.hear(channel, time, self._start, self.chanspec)
            self._now, self._cut, last = began + seconds, False, np.array([float(seconds)])
            self._spot, self._pose = (act.spot(last)[0], act.points(last)[0]) if act else (self._spot, None)

    def _person(self, act: Act | None, time: Reals) -> Channel | float:
        changed = (1 - np.cos(np.pi * np.minimum(time / CHANGE_S, 1)))[:, None] / 2
        if act is None:
            if self._pose is None or time[0] > CHANGE_S:
                return 0.0
            return self.room.echoes(np.tile(self._pose, (len(time), 1, 1)), self.wall * ECHO * (1 - changed))
        points = act.points(time)
        if self._pose is not None:
            points += (1 - changed[..., None]) * (self._pose - act.points(np.zeros(1)))
        entering = self._pose is None and not self._cut
        return self.room.echoes(points, self.wall * ECHO * (changed if entering else 1))

    def _blades(self, time: Reals) -> Channel | float:
        if not self.fan:
            return 0.0
        turns = self.fan_hz * (time + FAN_GLIDE * 3 * np.sin(time / 3))
        angle = 2 * np.pi * (turns[:, None] + np.arange(3) / 3)
        points = self._hub + 0.15 * np.stack([np.cos(angle), 0 * angle, np.sin(angle)], axis=2)
        return self.room.echoes(points, np.full(3, self.fan))


def simulate(
    script: Script, seed: int = 0, rate_hz: float = 100, start: float = 1.8e9, bins: int = 256
) -> Iterator[Frames]:
    """Frames for a script of (activity, seconds)."""
    return Scene(seed, rate_hz, bins, start=start).play(script)
