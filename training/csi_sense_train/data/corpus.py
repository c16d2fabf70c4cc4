"""The windows that a model is trained on, made by the daemon's own pre-processing."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, fields
from itertools import compress
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from csi_sense.capture.frames import Frames
from csi_sense.pipeline.basis import Floats
from csi_sense.pipeline.classes import EMPTY, STANDING
from csi_sense.pipeline.observer import evidence_in
from csi_sense.simulation import ACTIVITIES, Scene
from csi_sense.simulation.radios import Faults
from csi_sense.simulation.wobble import log_uniform
from csi_sense.storage import replacing
from csi_sense_train.data.clips import Clip
from csi_sense_train.data.variations import varied, with_body

STILL = (EMPTY, STANDING, "sitting")
CALM = 0.6
"""Movement below which nobody moves."""
TAKE_S = 7.0
EVERY_HOPS = 3
TAKES_A_ROOM = 10
MOST_WINDOWS = 12
SIMULATED, CHANGING = "simulated", "simulated-changing"
DAYS, DAY_S = 3, 2.8


@dataclass(frozen=True)
class Take:
    """Windows of one thing done in one spot. Takes of one `room` share a radio link."""

    activity: str
    room: str
    windows: Sequence[Floats]


@dataclass(frozen=True)
class Corpus:
    windows: NDArray[np.float16]
    take: NDArray[np.int64]
    """For each window, its row in `activity` and `room`."""
    activity: NDArray[np.str_]
    room: NDArray[np.str_]

    @classmethod
    def of(cls, takes: Iterable[Take]) -> Corpus:
        rows = [(np.array(take.windows, np.float16), take.activity, take.room) for take in takes]
        windows, activity, room = zip(*rows, strict=True)
        take = np.repeat(np.arange(len(rows)), list(map(len, windows)))
        return cls(np.concatenate(windows), take, np.array(activity), np.array(room))

    def save(self, path: Path) -> None:
        with replacing(path, 0o644) as file:
            np.savez(file, **vars(self))

    @classmethod
    def load(cls, path: Path) -> Corpus:
        with np.load(path) as stored:
            return cls(*(stored[field.name] for field in fields(cls)))


def windows_in(batches: Iterable[Frames], every: int = EVERY_HOPS) -> list[Floats]:
    return [seen.window for seen in evidence_in(batches, every=every)]


def random_scene(rng: np.random.Generator) -> Scene:
    rate_hz = rng.choice([log_uniform(rng, 9, 150), 50, 100], p=[0.5, 0.15, 0.35])
    bins = int(rng.choice([64, 128, 256], p=[0.35, 0.1, 0.55]))
    scene = Scene(int(rng.integers(2**32)), rate_hz, bins, Faults.random(rng), legacy=rng.random() < 0.5)
    scene.wall = log_uniform(rng, 0.35, 1.5)
    return scene


def simulated_takes(number: int, rng: np.random.Generator) -> Iterator[Take]:
    """One room. Some activities are done twice, in different spots. Two rooms in three change by the day."""
    scene, changing = random_scene(rng), number % 3
    furnished, moved = scene.room.still, log_uniform(rng, 0.2, 1.2)
    for activity in rng.choice([*ACTIVITIES, EMPTY, "walking", "handling"], TAKES_A_ROOM).tolist():
        spot, seen = scene.room.somewhere(rng), []
        for seconds in [DAY_S] * DAYS if changing else [TAKE_S]:
            if changing:
                scene.room.still = furnished
                scene.rearrange(moved)
            scene.cut_to(spot + rng.normal(0, [0.1, 0.1, 0.3]))
            seen += windows_in(scene.play([(activity, seconds)]))
        yield Take(activity, f"{CHANGING if changing else SIMULATED}-{number}", seen)


def moments(clip: Clip, movement: NDArray[np.float64]) -> dict[str, NDArray[np.bool_]]:
    """Which windows show which label. A fall takes two seconds of twenty; the rest is a still person."""
    calm = movement < CALM
    if clip.throughout:
        return {clip.label: np.ones_like(calm)}
    if clip.label in STILL:
        return {clip.label: calm}
    low, high = np.quantile(movement, [0.2, 0.95])
    active = movement > max(0.4 * high, min(3 * low, 1.5), 0.3)
    return {clip.label: active, STANDING: calm & (movement < 0.2 * high)}


def real_takes(clip: Clip, variations: int, rng: np.random.Generator) -> Iterator[Take]:
    if not (plain := list(evidence_in(clip.frames))):
        return
    movement = np.array([seen.movement for seen in plain])
    wanted, frames = moments(clip, movement), max(clip.frames, key=len)
    for number in range(1 + variations):
        seen = windows_in([varied(frames, rng)], 2) if number else [each.window for each in plain[::2]]
        # A variation keeps the order of events, so the share of the clip that has passed finds the label.
        at = np.linspace(0, len(plain) - 1, len(seen)).round().astype(int)
        for label, shown in wanted.items():
            chosen = list(compress(seen, shown[at]))
            for start in range(0, len(chosen) if label == clip.label else 1, MOST_WINDOWS):
                yield Take(label, f"{clip.room}-{clip.person}-{number}", chosen[start : start + MOST_WINDOWS])
    ends = np.array([seen.time for seen in plain])
    yield from _bodies_in_the_quiet(clip, ends, movement < CALM, rng)


def _bodies_in_the_quiet(
    clip: Clip, ends: NDArray[np.float64], calm: NDArray[np.bool_], rng: np.random.Generator
) -> Iterator[Take]:
    frames = max(clip.frames, key=len)
    hops = round(TAKE_S * 4)
    for last in range(len(ends) - 1, hops, -hops):
        quiet = frames[(frames.time > ends[last] - TAKE_S) & (frames.time < ends[last])]
        if calm[last - hops : last].all() and len(quiet) > hops:
            activity = str(rng.choice([name for name in ACTIVITIES if name not in STILL]))
            seen = windows_in([with_body(quiet, activity, rng)])
            yield Take(activity, f"{clip.room}-with-bodies", seen)
