"""Studies on real recordings that trained nothing."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import numpy as np

from csi_sense.calibration.fitting import fit
from csi_sense.capture.files import read_csi
from csi_sense.capture.frames import Frames, joined
from csi_sense.capture.recordings import find_recordings
from csi_sense.pipeline import Classes, Decision, Model
from csi_sense.pipeline.classes import EMPTY, UNKNOWN
from csi_sense.pipeline.hops import HOP_S
from csi_sense.pipeline.tuning import PRESENCE
from csi_sense_train.data.public import breathing_clips, is_held_out, public_clips
from csi_sense_train.evaluation.scoring import HOPS_AN_HOUR, Confusion, commonest, decide, motion_events
from csi_sense_train.evaluation.simulated import Figures

Labelled = Sequence[tuple[str, list[Frames]]]

LAB = "scored/uncut/lab"
CALIBRATION_S = 30


def labelled_in(folder: Path) -> Labelled:
    return [(recording.label, list(recording.frames())) for recording in find_recordings(folder)]


def classes_from(calibration: Labelled, model: Model) -> Classes:
    takes: dict[str, list[list[Frames]]] = {}
    for label, take in calibration:
        takes.setdefault(label, []).append(take)
    return fit(takes, model).classes


def untaught(model: Model, field: Path) -> Figures:
    """Each label in turn is left out of the calibration, and then played. The shares are of decisions."""
    figures = {}
    for site in sorted(field.glob("scored/calibrated/*")):
        taught, tests, decisions = labelled_in(site / "calibrate"), labelled_in(site / "same-sitting"), []
        for label in dict(tests):
            classes = classes_from([each for each in taught if each[0] != label], model)
            decisions += [d for name, take in tests if name == label for d in decide(take, model, classes)]
        unknown = np.array([decision.activity == UNKNOWN for decision in decisions])
        confident = np.array([decision.confidence > 0.8 for decision in decisions])
        figures[site.name] = {
            "clips": len(tests),
            "unknown": round(unknown.mean(), 3),
            "wrong_with_confidence_over_0.8": round((confident & ~unknown).mean(), 3),
        }
    return figures


def _quiet_runs(runs: Iterable[list[Decision]]) -> Figures:
    counts = [(len(motion_events(run)), len(run)) for run in runs]
    events, hours = sum(count for count, _ in counts), sum(hops for _, hops in counts) / HOPS_AN_HOUR
    return {"recordings": len(counts), "hours": round(hours, 2), "motion_events": events}


def still(model: Model, field: Path) -> Figures:
    """Motion events in recordings labelled still."""
    return {
        "scored_still_clips": _quiet_runs(
            decide(read_csi(p), model) for p in field.glob("scored/motion/*/still/*")
        ),
        "lab_empty": _quiet_runs(decide(read_csi(path), model) for path in field.glob(f"{LAB}/empty*")),
        "albany_breathing": _quiet_runs(
            decide(c.frames, model) for c in breathing_clips(field / "trainable")
        ),
    }


def _presence(batches: Iterable[Frames], model: Model, classes: Classes | None = None) -> Figures:
    """Before it has listened for long enough, the pipeline cannot say absent, so that time is left out."""
    decisions = decide(batches, model, classes)[round(PRESENCE.longest_listen_s / HOP_S) :]
    shares = {name: np.mean([getattr(d, name) is True for d in decisions]) for name in ("presence", "motion")}
    return {"seconds": len(decisions) * HOP_S} | {
        name: round(float(share), 2) for name, share in shares.items()
    }


def presence(model: Model, field: Path) -> Figures:
    """The share of time read as present, from a cold start: nobody is seen coming in."""
    lab = {path.stem: next(joined(read_csi(path))) for path in sorted(field.glob(f"{LAB}/*"))}
    early = {label: frames.time < frames.time[0] + CALIBRATION_S for label, frames in lab.items()}
    taught = {label: [[frames[early[label]]]] for label, frames in lab.items()}
    profiles = {"empty_calibrated": {EMPTY: taught[EMPTY]}, "all_calibrated": taught}
    figures = {
        "albany_breathing": {
            c.person: _presence(c.frames, model) for c in breathing_clips(field / "trainable")
        },
        "lab": {label: _presence([frames], model) for label, frames in lab.items()},
    }
    for name, takes in profiles.items():
        classes = fit(takes, model).classes
        figures[f"lab_{name}"] = {
            k: _presence([frames[~early[k]]], model, classes) for k, frames in lab.items()
        }
    return figures


def _default_examples(field: Path) -> Iterator[tuple[str, str, Iterable[Frames]]]:
    for site, label in [("lab", EMPTY), ("lab", "standing"), ("lab", "walking"), ("home", "walking")]:
        for path in sorted(field.glob(f"scored/calibrated/{site}/same-sitting/{label}/*")):
            yield site, label, read_csi(path)
    for clip in filter(is_held_out, public_clips(field / "trainable")):
        if clip.label in ("walking", "jumping"):
            yield clip.room, clip.label, clip.frames


def defaults(model: Model, field: Path) -> Figures:
    """The default classes. Public clips have rests around the action, so only their time in motion counts."""
    confusion, by_source = Confusion(), dict[str, Counter[str]]()
    for source, label, batches in _default_examples(field):
        decisions = decide(batches, model)
        if source not in ("lab", "home"):
            decisions = [decision for decision in decisions if decision.motion] or decisions
        confusion.add(label, commonest(decisions))
        by_source.setdefault(f"{source} {label}", Counter())[commonest(decisions)] += 1
    return confusion.as_dict() | {"by_source": by_source}
