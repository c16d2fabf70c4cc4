"""The windows that a model is trained on, made by the daemon's own pre-processing."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, fields
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from csi_sense.pipeline.classes import EMPTY, STANDING
from csi_sense.pipeline.motion import THRESHOLD
from csi_sense.pipeline.observer import snapshots
from csi_sense.pipeline.windows import Snapshot
from csi_sense.simulation import ACTIVITIES, Scene
from csi_sense.simulation.radios import Faults
from csi_sense.simulation.wobble import log_uniform
from csi_sense_train.data.clips import Clip
from csi_sense_train.data.variations import varied, with_body

STILL = (EMPTY, STANDING, "sitting")
TAKE_S = 7.0
EVERY_HOPS = 3
TAKES_A_ROOM = 10
FEWEST_WINDOWS = 3
MOST_WINDOWS = 12


@dataclass(frozen=True)
class Take:
    """Windows of one thing done in one spot. Takes of one `room` share a radio link."""

    activity: str
    room: str
    windows: Sequence[Snapshot]


@dataclass(frozen=True)
class Corpus:
    windows: NDArray[np.float16]
    take: NDArray[np.int64]
    """For each window, its row in `activity` and `room`."""
    activity: NDArray[np.str_]
    room: NDArray[np.str_]

    @classmethod
    def of(cls, takes: Iterable[Take]) -> Corpus:
        rows = [
            (np.array([seen.window for seen in take.windows], np.float16), take.activity, take.room)
            for take in takes
            if len(take.windows) >= FEWEST_WINDOWS
        ]
        windows, activity, room = zip(*rows, strict=True)
        take = np.repeat(np.arange(len(rows)), list(map(len, windows)))
        return cls(np.concatenate(windows), take, np.array(activity), np.array(room))

    def save(self, path: Path) -> None:
        draft = path.with_suffix(".new.npz")
        np.savez(draft, **vars(self))
        draft.replace(path)

    @classmethod
    def load(cls, path: Path) -> Corpus:
        with np.load(path) as stored:
            return cls(*(stored[field.name] for field in fields(cls)))


def random_scene(rng: np.random.Generator) -> Scene:
    rate_hz = rng.choice([log_uniform(rng, 9, 150), 50, 100], p=[0.5, 0.15, 0.35])
    bins = int(rng.choice([64, 128, 256], p=[0.35, 0.1, 0.55]))
    scene = Scene(int(rng.integers(2**32)), rate_hz, bins, Faults.random(rng), legacy=rng.random() < 0.5)
    scene.wall = log_uniform(rng, 0.35, 1.5)
    return scene


def simulated_takes(number: int, rng: np.random.Generator) -> Iterator[Take]:
    """One room. Some activities are done twice, in different spots."""
    scene = random_scene(rng)
    for activity in rng.choice([*ACTIVITIES, EMPTY, "walking", "handling"], TAKES_A_ROOM).tolist():
        scene.cut_to(scene.room.somewhere(rng))
        seen = list(snapshots(scene.play([(activity, TAKE_S)]), every=EVERY_HOPS))
        yield Take(activity, f"simulated-{number}", seen)


def real_takes(clip: Clip, variations: int, rng: np.random.Generator) -> Iterator[Take]:
    """Labels cover whole clips, but a fall takes two seconds of twenty. The rest is a still person."""
    plain = list(snapshots(clip.frames))
    movement = np.array([seen.movement for seen in plain])
    if not len(movement):
        return
    calm = movement < 0.6 * THRESHOLD
    active = (
        calm if clip.label in STILL else movement > max(0.8 * THRESHOLD, 0.35 * np.quantile(movement, 0.9))
    )
    if clip.label not in STILL and not active.any():
        active = calm  # a user's own name for something still
    ends = np.array([seen.time for seen in plain])
    for number in range(1 + variations):
        frames = clip.frames if number == 0 else [varied(max(clip.frames, key=len), rng)]
        seen = list(snapshots(frames, every=2))
        # A variation keeps the order of events, so the share of the clip that has passed finds its label.
        at = [
            round((each.time - seen[0].time) / (seen[-1].time - seen[0].time + 1e-9) * (len(ends) - 1))
            for each in seen
        ]
        room = f"{clip.room}-{clip.person}-{number}"
        for label, wanted in {STANDING: calm, clip.label: active}.items():
            chosen = [each for each, index in zip(seen, at, strict=True) if wanted[index]]
            for start in range(0, len(chosen), MOST_WINDOWS):
                if label == clip.label or start == 0:
                    yield Take(label, room, chosen[start : start + MOST_WINDOWS])
    yield from _bodies_in_the_quiet(clip, ends, calm, rng)


def _bodies_in_the_quiet(
    clip: Clip, ends: NDArray[np.float64], calm: NDArray[np.bool_], rng: np.random.Generator
) -> Iterator[Take]:
    frames = max(clip.frames, key=len)
    hops = round(TAKE_S * 4)
    for last in range(len(ends) - 1, hops, -hops):
        quiet = frames[(frames.time > ends[last] - TAKE_S) & (frames.time < ends[last])]
        if calm[last - hops : last].all() and len(quiet) > hops:
            activity = str(rng.choice([name for name in ACTIVITIES if name not in STILL]))
            seen = list(snapshots([with_body(quiet, activity, rng)], every=EVERY_HOPS))
            yield Take(activity, f"{clip.room}-with-bodies", seen)
