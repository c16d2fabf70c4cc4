"""The network against hand-made features, with the same windows, matcher and smoother."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from statistics import mean

import numpy as np

from csi_sense.capture.frames import Frames
from csi_sense.pipeline import Model
from csi_sense.pipeline.basis import Floats
from csi_sense.pipeline.model import EMBEDDING_SIZE
from csi_sense.pipeline.observer import evidence_in
from csi_sense_train import handmade
from csi_sense_train.data.clips import Clip
from csi_sense_train.data.public import is_held_out, public_clips
from csi_sense_train.evaluation.recorded import Labelled, classes_from, labelled_in
from csi_sense_train.evaluation.scoring import confusion_of
from csi_sense_train.evaluation.simulated import Figures, take_of, troubled_rooms

EVENT_S = 4.0
SIMULATED = ("empty", "sitting", "walking", "jumping", "squatting", "waving", "scrubbing", "handling")


@dataclass(frozen=True)
class Trial:
    name: str
    calibration: Labelled
    test: Labelled


class HandMade(Model):
    """Features in place of the network, each scaled by how much it varies within a calibration label."""

    def __init__(self, model: Model, calibration: Labelled) -> None:
        by_label: dict[str, list[Floats]] = {}
        for label, take in calibration:
            by_label.setdefault(label, []).extend(seen.window for seen in evidence_in(take))
        variances = [handmade.features(np.array(windows)).var(axis=0) for windows in by_label.values()]
        self._scale = 1 / np.sqrt(np.mean(variances, axis=0) + 1e-4)
        self.classes, self.portable = model.classes, EMBEDDING_SIZE - handmade.BAND_PARTS

    def embed(self, windows: Floats) -> Floats:
        features = handmade.features(windows) * self._scale
        return np.pad(features, ((0, 0), (EMBEDDING_SIZE - len(self._scale), 0)))


def _event(clip: Clip) -> tuple[str, list[Frames]]:
    """The seconds around the clip's strongest movement."""
    (frames,) = clip.frames
    peak = max(evidence_in(clip.frames), key=lambda seen: seen.movement).time - 1
    return clip.label, [frames[np.abs(frames.time - peak) < EVENT_S / 2]]


def trials(field: Path, rooms: int = 16) -> Iterator[Trial]:
    for site in sorted(field.glob("scored/calibrated/*")):
        for part in sorted(set(site.iterdir()) - {site / "calibrate"}):
            yield Trial(f"{site.name} {part.name}", labelled_in(site / "calibrate"), labelled_in(part))
    for site in sorted(field.glob("scored/transfer/*")):
        yield Trial(f"transfer {site.name}", labelled_in(site / "calibrate"), labelled_in(site / "test"))
    events: dict[str, dict[str, list[tuple[str, list[Frames]]]]] = {}
    for clip in filter(is_held_out, public_clips(field / "trainable")):
        events.setdefault(clip.room, {}).setdefault(clip.person, []).append(_event(clip))
    for room, people in events.items():
        for person, own in people.items():
            others = [event for other, found in people.items() if other != person for event in found]
            yield Trial(f"{room} another person", others, own)
    for scene in troubled_rooms(rooms, (100, 50, 20)):
        calibration = [
            (name, take_of(scene, name, 30, scene.room.somewhere(scene.rng))) for name in SIMULATED
        ]
        scene.rearrange(0.7)
        test = [(name, take_of(scene, name, 4, scene.room.somewhere(scene.rng))) for name in SIMULATED * 3]
        yield Trial("simulated, other spots and furniture", calibration, test)


def mean_recall(trial: Trial, model: Model) -> float:
    return confusion_of(trial.test, model, classes_from(trial.calibration, model)).mean_recall()


def ablation(model: Model, field: Path) -> Figures:
    """Mean recall over clips after calibration."""
    results: dict[str, list[tuple[int, float, float]]] = {}
    for trial in trials(field):
        recalls = mean_recall(trial, model), mean_recall(trial, HandMade(model, trial.calibration))
        results.setdefault(trial.name, []).append((len(trial.test), *recalls))
    return {
        name: {
            "clips": sum(row[0] for row in rows),
            "network": round(mean(row[1] for row in rows), 3),
            "hand_made": round(mean(row[2] for row in rows), 3),
        }
        for name, rows in results.items()
    }
