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
from csi_sense.pipeline.decisions import UNKNOWN
from csi_sense.pipeline.hops import HOP_S
from csi_sense.pipeline.labels import EMPTY, JUMPING, STANDING, WALKING
from csi_sense.pipeline.tuning import PRESENCE
from csi_sense_train.data.public import breathing_clips, is_held_out, mowa_clips, public_clips
from csi_sense_train.evaluation.scoring import HOPS_AN_HOUR, Confusion, commonest, decide, motion_events
from csi_sense_train.evaluation.simulated import Figures

Labelled = Sequence[tuple[str, list[Frames]]]

LAB = "scored/uncut/lab"
CALIBRATION_S = 30
JUDGED_AFTER_S = 60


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
    motion, events = Counter[bool | None](), []
    for run in runs:
        motion.update(decision.motion for decision in run)
        events.append(len(motion_events(run)))
    return {
        "recordings": len(events),
        "hours": round(motion.total() / HOPS_AN_HOUR, 2),
        "motion_events": sum(events),
        "on": round(motion[True] / max(motion.total(), 1), 3),
        "unknown": round(motion[None] / max(motion.total(), 1), 3),
    }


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
    shares["absent"] = np.mean([decision.presence is False for decision in decisions])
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


def _joined_in_time(*parts: Frames) -> Iterator[Frames]:
    now = 0.0
    for frames in parts:
        yield frames.shifted(now - frames.time[0])
        now += float(np.ptp(frames.time)) * (1 + 1 / len(frames))


def _after_a_visit(setup: Path, label: str, model: Model) -> list[Decision]:
    """From a minute after a walk, since `empty` and `standing` rest on presence."""
    paths = setup / "before/empty/0.pcap", setup / "walking/0.pcap", setup / label / "0.pcap"
    before, walk, after = (next(joined(read_csi(path))) for path in paths)
    decisions = decide(_joined_in_time(before, before, before, walk, after), model)
    judged_s = max(float(np.ptp(after.time)) - JUDGED_AFTER_S, HOP_S)
    return [decision for decision in decisions if decision.time > decisions[-1].time - judged_s]


def _default_examples(model: Model, field: Path) -> Iterator[tuple[str, str, list[Decision]]]:
    for before in sorted(field.glob("scored/homes/*/before")):
        for label in EMPTY, STANDING:
            yield "homes", label, _after_a_visit(before.parent, label, model)
    for site in "lab", "home":
        for path in sorted(field.glob(f"scored/calibrated/{site}/same-sitting/{WALKING}/*")):
            yield site, WALKING, decide(read_csi(path), model)
    for clip in filter(is_held_out, public_clips(field / "trainable")):
        if clip.label in (WALKING, JUMPING):
            # These have rests around the action.
            yield clip.room, clip.label, [each for each in decide(clip.frames, model) if each.motion]


def defaults(model: Model, field: Path) -> Figures:
    """The ZPRCN paper's four classes, with no calibration."""
    confusion, by_source = Confusion(), dict[str, Counter[str]]()
    for source, label, decisions in _default_examples(model, field):
        confusion.add(label, commonest(decisions))
        by_source.setdefault(f"{source} {label}", Counter())[commonest(decisions)] += 1
    return confusion.as_dict() | {"by_source": by_source}


def transfer(model: Model, field: Path) -> Figures:
    """How often an answer with a confidence over 0.8 is right on another day, person or placement."""
    figures = {}
    for site in sorted(field.glob("scored/transfer/*")):
        classes = classes_from(labelled_in(site / "calibrate"), model)
        answers = [
            (label, d) for label, take in labelled_in(site / "test") for d in decide(take, model, classes)
        ]
        sure = [d.activity == label for label, d in answers if d.confidence > 0.8 and d.activity != UNKNOWN]
        figures[site.name] = {"answers": len(answers), "sure": len(sure), "sure_and_right": sum(sure)}
    return figures


def unscored(model: Model, field: Path) -> Figures:
    """Motion on slow links that the score does not use."""
    by_label: dict[str, list[list[Decision]]] = {}
    for path in sorted(field.glob("trainable/ialr/*/*/*.pcap")):
        by_label.setdefault(f"ialr {path.parent.name}", []).append(decide(read_csi(path), model))
    for clip in mowa_clips(field / "trainable"):
        by_label.setdefault(f"{clip.room} {clip.label}", []).append(decide(clip.frames, model))
    return {name: _quiet_runs(runs) for name, runs in by_label.items()}
