"""Studies in simulated rooms. They show the logic at work, and say nothing of real accuracy."""

from collections.abc import Iterator, Sequence
from statistics import fmean, mean, median
from typing import Any

import numpy as np

from csi_sense.calibration.fitting import fit
from csi_sense.capture.frames import Frames
from csi_sense.demo.script import PRESENCE_HOLD_S, SCRIPT
from csi_sense.pipeline import Classes, Decision, Model, Pipeline, Sensing
from csi_sense.pipeline.decisions import UNKNOWN
from csi_sense.pipeline.labels import EMPTY
from csi_sense.simulation import Scene, simulate
from csi_sense.simulation.radios import Faults
from csi_sense.simulation.wobble import log_uniform
from csi_sense_train.evaluation.scoring import HOPS_AN_HOUR, commonest, decide, motion_events

Figures = dict[str, Any]

FIRST_SEED = 7000
START = 1.8e9
TAUGHT = (EMPTY, "sitting", "walking", "waving")


def troubled_rooms(count: int, rates_hz: Sequence[float] = (100,)) -> Iterator[Scene]:
    """Each has its own mix of the radios' troubles."""
    for number in range(count):
        faults = Faults.random(np.random.default_rng(FIRST_SEED + number))
        bins = (64, 256, 64, 128)[number % 4]
        yield Scene(
            FIRST_SEED + number, rates_hz[number % len(rates_hz)], bins, faults, START, number % 3 == 0
        )


def _share(decisions: Sequence[Decision], key: str, value: object) -> float:
    return round(fmean(getattr(decision, key) == value for decision in decisions), 3)


def _false_events(runs: Sequence[Sequence[Decision]]) -> Figures:
    return {
        "hours": round(sum(map(len, runs)) / HOPS_AN_HOUR, 2),
        "rooms": len(runs),
        "motion_events": sum(len(motion_events(run)) for run in runs),
        "rooms_with_any": sum(bool(motion_events(run)) for run in runs),
        "motion_on": _share([decision for run in runs for decision in run], "motion", True),
    }


def nuisances(model: Model, rooms: int = 12) -> Figures:
    """A fan in the room, and a walker behind a wall that takes 10 dB each way."""
    fans, walls = [], []
    for scene in troubled_rooms(rooms):
        scene.fan, scene.fan_hz = 0.15, log_uniform(scene.rng, 2, 20)
        fans.append(decide(scene.play([(EMPTY, 240)]), model))
        scene.fan, scene.wall = 0, 0.1
        walls.append(decide(scene.play([("walking", 60)]), model))
    return {
        "fan": _false_events(fans),
        "behind_a_wall": _false_events(walls),
    }


def walks(model: Model, rooms: int = 40, seconds: float = 180) -> Figures:
    """How soon a walk is noticed, and whether it stays one event."""
    delays, events = [], []
    for scene in troubled_rooms(rooms):
        # Starts are spread over the quarter second between decisions.
        start = 8 + scene.rng.uniform(0, 0.25)
        decisions = decide(scene.play([("standing", start), ("walking", seconds)]), model)
        onsets = [time - START - start for time in motion_events(decisions)]
        delays.append(min((onset for onset in onsets if onset > 0), default=seconds))
        events.append(len(onsets))
    return {
        "walks": rooms,
        "median_delay_s": round(median(delays), 2),
        "slowest_s": round(max(delays), 2),
        "walks_that_were_one_event": events.count(1),
    }


def demo(model: Model, rooms: int = 10) -> Figures:
    """The demo's script in other rooms. Its first step is left out: the sensor is still listening."""
    ends = START + np.cumsum([seconds for _, seconds in SCRIPT])
    named = []
    for seed in range(rooms):
        pipeline = Pipeline(model, sensing=Sensing(presence_hold_s=PRESENCE_HOLD_S))
        decisions = [decision for frames in simulate(SCRIPT, seed) for decision in pipeline.feed(frames)]
        # A step is judged by its last seconds, when the one before has had its off-delay and hold.
        named.append([commonest([d for d in decisions if end - 3 < d.time <= end]) for end in ends[1:]])
    truth = [activity for activity, _ in SCRIPT[1:]]
    return {"rooms": rooms, "all_right": named.count(truth), "wrong": [row for row in named if row != truth]}


def take_of(scene: Scene, activity: str, seconds: float, spot: np.typing.NDArray[np.float64]) -> list[Frames]:
    scene.cut_to(spot)
    return list(scene.play([(activity, seconds)]))


def ageing(model: Model, rooms: int = 16) -> Figures:
    """A calibrated room as it was, with an activity that nobody taught, and with its furniture moved."""
    answers: dict[str, list[tuple[str, Decision]]] = {"as_calibrated": [], "untaught": [], "rearranged": []}
    aged = {"as_calibrated": 0, "rearranged": 0}

    def play(name: str, scene: Scene, classes: Classes, spots: dict[str, Any]) -> None:
        for activity, spot in spots.items():
            decisions = decide(take_of(scene, activity, 15, spot), model, classes)
            answers[name] += [(activity, decision) for decision in decisions if decision.motion is not None]
        if name in aged:
            pipeline = Pipeline(model, classes)
            for frames in take_of(scene, EMPTY, 90, spots[EMPTY]):
                pipeline.feed(frames)
            aged[name] += pipeline.health()["calibration"]["state"] == "aged"

    for scene in troubled_rooms(rooms):
        spots = {activity: scene.room.somewhere(scene.rng) for activity in TAUGHT}
        classes = fit({name: [take_of(scene, name, 30, spot)] for name, spot in spots.items()}, model).classes
        play("as_calibrated", scene, classes, spots)
        play(
            "untaught",
            scene,
            classes,
            {name: scene.room.somewhere(scene.rng) for name in ("jumping", "squatting")},
        )
        scene.rearrange(0.7)
        play("rearranged", scene, classes, spots)
    return {"rooms": rooms, "aged_after_90_s_empty": aged} | {
        name: {
            "right": round(mean(d.activity == truth for truth, d in found), 3),
            "unknown": _share([decision for _, decision in found], "activity", UNKNOWN),
            "wrong_with_confidence_over_0.8": round(
                mean(d.activity not in (truth, UNKNOWN) and d.confidence > 0.8 for truth, d in found), 3
            ),
        }
        for name, found in answers.items()
    }
