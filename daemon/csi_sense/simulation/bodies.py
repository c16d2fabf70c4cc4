"""A person as seven reflecting points, and what each activity does with them."""

from dataclasses import dataclass, replace

import numpy as np

from csi_sense.simulation.wobble import Reals, Wobble

# Metres forward, sideways and up from the feet: hips, chest, head, hands, shins.
PARTS = np.array(
    [[0, 0, 1], [0.1, 0, 1.3], [0, 0, 1.65], [0.1, 0.25, 1], [0.1, -0.25, 1], [0, 0.1, 0.35], [0, -0.1, 0.35]]
)
ECHO = np.array([0.8, 0.8, 0.35, 0.3, 0.3, 0.35, 0.35])
TRUNK, HANDS = slice(0, 5), slice(3, 5)
SWING = np.array([0, 0, 0, 0.6, -0.6, -1, 1])
PATH_STEP_S = 0.05


@dataclass(frozen=True)
class Manner:
    """Lengths in metres. A person varies each by a third or so."""

    sway: float = 0.004
    lowered: float = 0.0
    speed: float = 0.0
    beat_hz: float = 1.0
    hop: float = 0.0
    dip: float = 0.0
    wave: float = 0.0
    reach: float = 0.0
    shift: float = 0.0
    """How far the trunk travels in one movement, after which it rests."""
    rising: bool = False
    lift: float = 0.0
    """How far one limb is raised, again and again."""


MANNERS = {
    "standing": Manner(sway=0.003),
    "sitting": Manner(sway=0.0006, lowered=0.4),
    "walking": Manner(speed=1.05, beat_hz=0.9),
    "running": Manner(speed=2.0, beat_hz=1.4, hop=0.04),
    "jumping": Manner(sway=0.03, beat_hz=1.3, hop=0.25),
    "squatting": Manner(sway=0.01, beat_hz=0.45, dip=0.45),
    "waving": Manner(sway=0.008, beat_hz=1.1, wave=0.3),
    "scrubbing": Manner(sway=0.008, beat_hz=3.5, wave=0.025),
    "handling": Manner(sway=0.015, reach=0.15),
    "fidgeting": Manner(sway=0.003, lowered=0.4, reach=0.05),
    "sitting-down": Manner(beat_hz=0.7, shift=0.5),
    "standing-up": Manner(beat_hz=0.7, shift=0.5, rising=True),
    "falling": Manner(beat_hz=1.1, shift=1.0),
    "exercising": Manner(sway=0.012, beat_hz=0.65, lift=0.6),
}
ACTIVITIES = ("empty", *MANNERS)


class Act:
    """One person doing one thing, from one spot."""

    def __init__(
        self, activity: str, spot: Reals, floor: Reals, seconds: float, rng: np.random.Generator
    ) -> None:
        usual = MANNERS[activity]
        varied = {name: value * rng.uniform(0.7, 1.35) for name, value in vars(usual).items()}
        self._manner = replace(usual, **(varied | {"rising": usual.rising}))
        self._path = _stroll(spot, floor, self._manner.speed, seconds, rng)
        self._sway, self._reach = Wobble(rng, 0.05, 0.8, 3), Wobble(rng, 0.2, 1.6, 6)
        self._pace, self._breath_pace = Wobble(rng, 0.05, 0.3), Wobble(rng, 0.01, 0.06)
        self._breath_hz, self._breath_m = rng.uniform(0.17, 0.35), rng.uniform(0.002, 0.005)
        self._wave = rng.normal(size=(2, 3)) * [[0.6], [0.6 * rng.integers(2)]]
        self._limb = rng.integers(3, len(PARTS)) if usual.lift else 0

    def spot(self, time: Reals) -> Reals:
        """Where the feet are and which way the person faces, at seconds from the start."""
        grid = np.arange(len(self._path)) * PATH_STEP_S if len(self._path) > 1 else [0.0]
        return np.stack([np.interp(time, grid, column) for column in self._path.T], axis=1)

    def points(self, time: Reals) -> Reals:
        manner = self._manner
        beats = manner.beat_hz * time + 0.12 * self._pace(time)[:, 0]
        beat = np.sin(2 * np.pi * beats)
        body = np.tile(PARTS, (len(time), 1, 1))
        body[:, TRUNK, 2] -= (manner.lowered + manner.dip * (1 + beat) / 2)[:, None]
        body += manner.sway * self._sway(time)[:, None] * [1, 1, 0.2] * PARTS[:, 2:]
        breaths = self._breath_hz * time + 0.3 * self._breath_pace(time)[:, 0]
        body[:, :2, 0] += self._breath_m * np.sin(2 * np.pi * breaths)[:, None] * [0.5, 1]
        body[:, :, 0] += 0.3 * min(manner.speed, 1.2) * beat[:, None] * SWING
        body[:, :, 2] += manner.hop * (np.maximum(beat, 0) + 0.5 * np.minimum(beat, 0))[:, None]
        body[:, HANDS] += (manner.wave + manner.hop / 2) * beat[:, None, None] * self._wave
        if manner.reach:
            body[:, HANDS] += manner.reach * self._reach(time).reshape(-1, 2, 3)
        if manner.lift:
            raised = manner.lift * np.maximum(1 + 1.3 * beat, 0)[:, None] / 2.3 * self._wave[0]
            body[:, self._limb] += raised
            body[:, TRUNK] -= 0.08 * raised[:, None]
        if manner.shift:
            body[:, TRUNK] += manner.shift * _sinking(np.maximum(beats, 0) / 2, manner.rising)[:, None]
        x, y, facing = self.spot(time).T
        plan = (body[..., 0] + 1j * body[..., 1]) * np.exp(1j * facing)[:, None] + (x + 1j * y)[:, None]
        return np.stack([plan.real, plan.imag, body[..., 2]], axis=2)


def _sinking(cycles: Reals, rising: bool) -> Reals:
    """Down and back into a chair, leaning forward on the way. Rising starts fast, and sinking ends so."""
    done = np.minimum(cycles * 1.6, 1)
    done = (1 - np.cos(np.pi * (1 - done if rising else done) ** 1.5)) / 2
    return np.stack([0.5 * np.sin(np.pi * done) - 0.6 * done, 0 * done, -done], axis=1)


def _stroll(spot: Reals, floor: Reals, speed: float, seconds: float, rng: np.random.Generator) -> Reals:
    """Rows of x, y and facing: from one random place to the next, slowing to turn."""
    if not speed:
        return spot[None]
    here, facing, pace = complex(*spot[:2]), float(spot[2]), 0.0
    goal, path = here, []
    for _ in range(int(seconds / PATH_STEP_S) + 2):
        path.append((here.real, here.imag, facing))
        if abs(goal - here) < 0.6:
            goal = complex(*rng.uniform(0.4, floor - 0.4))
        off = float(np.angle((goal - here) * np.exp(-1j * facing)))
        facing += max(-3, min(3 * off, 3)) * PATH_STEP_S
        pace += (speed * (1 - 0.22 * abs(off)) - pace) * 3 * PATH_STEP_S
        here += pace * PATH_STEP_S * complex(np.cos(facing), np.sin(facing))
    return np.array(path)
