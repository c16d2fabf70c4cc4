"""The windows that a model is trained on, made by the daemon's own pre-processing."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, fields, replace
from itertools import compress
from pathlib import Path

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from csi_sense.capture.frames import Frames
from csi_sense.pipeline.basis import Floats
from csi_sense.pipeline.hops import HOP_S
from csi_sense.pipeline.labels import EMPTY, STANDING
from csi_sense.pipeline.observer import evidence_in
from csi_sense.pipeline.ring import SPAN_S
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
EVERY_HOPS = 2
TAKES_A_ROOM = 8
MOST_WINDOWS = 12
SIMULATED, CHANGING = "simulated", "simulated-changing"
DAYS = 2
ONCE = {"sitting-down": (STANDING, 1.8), "standing-up": ("sitting", 1.8), "falling": (STANDING, 1.2)}
"""What comes before, and the seconds that it takes."""
SHOWS_FROM_S, SHOWS_UNTIL_S = 0.9, 0.75
"""After an activity's start, and after its end."""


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
    rate_hz = rng.choice([log_uniform(rng, 10, 130), 10, 48, 100], p=[0.3, 0.1, 0.3, 0.3])
    bins = int(rng.choice([64, 128, 256], p=[0.65, 0.05, 0.3]))
    # Real Pis can be far quieter than a troubled link, and then show a far weaker echo.
    noise = log_uniform(rng, 0.003, 0.05)
    faults = replace(Faults.random(rng), noise=noise, smooth_noise=noise * rng.random() / 2, gaps_an_hour=0)
    faults = replace(faults, patterns=0, flicker=0, ripples=faults.ripples * rng.integers(2))
    scene = Scene(int(rng.integers(2**32)), rate_hz, bins, faults, start=0, legacy=rng.random() < 0.5)
    scene.wall = log_uniform(rng, min(max(20 * noise, 0.15), 0.6), 2)
    return scene


def _one_go(scene: Scene, activity: str, rng: np.random.Generator) -> list[Floats]:
    """The windows that show an activity: in full swing from the first packet, or from rest to rest."""
    if activity not in ONCE and (activity in STILL or rng.random() < 0.55):
        return windows_in(scene.play([(activity, rng.uniform(3, 5.5))]))
    rest_s = rng.uniform(0.3, 2.2)
    if activity in ONCE:
        posture, seconds = ONCE[activity]
        script = [(posture, rest_s), (activity, seconds + SHOWS_UNTIL_S)]
    else:
        script = [(STANDING, rest_s), (activity, rng.uniform(2.2, 4)), (STANDING, SHOWS_UNTIL_S)]
    batches = list(scene.play(script))
    shows_from = batches[0].time[0] + rest_s + SHOWS_FROM_S
    return [seen.window for seen in evidence_in(batches, every=EVERY_HOPS) if seen.time > shows_from]


def simulated_takes(number: int, rng: np.random.Generator) -> list[Take]:
    """One room. Some activities are done twice, in different spots. Two rooms in three change by the day."""
    scene, changing, takes = random_scene(rng), number % 3, []
    furnished, moved = scene.room.still, log_uniform(rng, 0.2, 1.2)
    for activity in rng.choice([*ACTIVITIES, "walking", "walking", "jumping"], TAKES_A_ROOM).tolist():
        spot, seen = scene.room.somewhere(rng), []
        for _ in range(DAYS):
            if changing:
                scene.room.still = furnished
                scene.rearrange(moved)
            scene.cut_to(spot + rng.normal(0, [0.1, 0.1, 0.3]))
            seen += _one_go(scene, activity, rng)
        takes.append(Take(activity, f"{CHANGING if changing else SIMULATED}-{number}", seen))
    return takes


def moments(clip: Clip, movement: NDArray[np.float64]) -> dict[str, NDArray[np.bool_]]:
    """Which windows show which label. A fall takes two seconds of twenty; the rest is a still person."""
    if clip.is_own:
        return {clip.label: np.ones(len(movement), bool)}
    lately = _most_in(movement, SPAN_S)
    if clip.label in STILL:
        return {clip.label: lately < CALM}
    active = _most_in(movement, SHOWS_UNTIL_S) > max(0.5 * np.quantile(movement, 0.95), CALM)
    return {clip.label: active, STANDING: lately < CALM}


def _most_in(values: NDArray[np.float64], seconds: float) -> NDArray[np.float64]:
    hops = round(seconds / HOP_S)
    return np.asarray(sliding_window_view(np.pad(values, (hops, 0)), hops + 1).max(axis=1))


def real_takes(clip: Clip, variations: int, rng: np.random.Generator) -> list[Take]:
    if not (plain := list(evidence_in(clip.frames))):
        return []
    movement = np.array([seen.movement for seen in plain])
    wanted, frames, takes = moments(clip, movement), max(clip.frames, key=len), []
    for number in range(1 + variations):
        seen = list(evidence_in([varied(frames, rng)], every=EVERY_HOPS)) if number else plain[::EVERY_HOPS]
        # A variation keeps the order of events, so the share of the clip that has passed finds the label.
        at = np.linspace(0, len(plain) - 1, len(seen)).round().astype(int)
        for label, shown in wanted.items():
            chosen = list(compress(seen, shown[at]))
            for start in range(0, len(chosen) if label == clip.label else 1, MOST_WINDOWS):
                windows = [each.window for each in chosen[start : start + MOST_WINDOWS]]
                takes.append(Take(label, f"{clip.room}-{clip.person}-{number}", windows))
    ends = np.array([seen.time for seen in plain])
    return [*takes, *_bodies_in_the_quiet(clip, ends, movement < CALM, rng)]


def _bodies_in_the_quiet(
    clip: Clip, ends: NDArray[np.float64], calm: NDArray[np.bool_], rng: np.random.Generator
) -> Iterator[Take]:
    frames = max(clip.frames, key=len)
    hops = round(TAKE_S * 4)
    for last in range(len(ends) - 1, hops, -hops):
        quiet = frames[(frames.time > ends[last] - TAKE_S) & (frames.time < ends[last])]
        if calm[last - hops : last].all() and len(quiet) > hops:
            activity = str(rng.choice([name for name in ACTIVITIES if name not in (*STILL, *ONCE)]))
            seen = windows_in([with_body(quiet, activity, rng)])
            yield Take(activity, f"{clip.room}-with-bodies", seen)
