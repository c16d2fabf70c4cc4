"""Trains a model further on a user's recordings, and judges it on some that were kept back."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import comb
from pathlib import Path

from csi_sense.capture.frames import Frames
from csi_sense.errors import CsiSenseError
from csi_sense.pipeline import Model, load_model
from csi_sense_train.data.clips import clips_of
from csi_sense_train.data.entries import Entry, with_frames
from csi_sense_train.evaluation.held_out import Fitted
from csi_sense_train.evaluation.recorded import classes_from
from csi_sense_train.evaluation.scoring import decide
from csi_sense_train.method import NAMED
from csi_sense_train.recipe import Recipe, build

Played = Sequence[tuple[Entry, list[Frames]]]

RATE = 5e-4
BY_LUCK = 0.1


@dataclass(frozen=True)
class Verdict:
    """The share of decisions that were right, in each held-out recording."""

    before: Sequence[float]
    after: Sequence[float]

    def lines(self) -> list[str]:
        changes = [after - before for before, after in zip(self.before, self.after, strict=True)]
        gained, lost = (sum(sign * change > 0.01 for change in changes) for sign in (1, -1))
        # A sign test, since the decisions within one recording are far from independent.
        luck = sum(comb(gained + lost, count) for count in range(gained, gained + lost + 1)) / 2 ** (
            gained + lost
        )
        if sum(changes) <= 0 or not gained:
            advice = "The new model is not better. Keep the one you have."
        elif luck > BY_LUCK:
            advice = "The new model may be better, but too few recordings differ to rule out luck."
        else:
            advice = "The new model is better."
        before, after = (sum(shares) / len(shares) for shares in (self.before, self.after))
        return [
            f"Decisions right in {len(changes)} held-out recordings: {before:.0%} before, {after:.0%} after "
            f"({gained} better, {lost} worse).",
            advice,
        ]


def held_apart(entries: Sequence[Entry]) -> tuple[list[Entry], list[Entry]]:
    """Those to learn from, and the last third of each label's recordings."""
    labels, held = dict.fromkeys(entry.label for entry in entries), set()
    for label in labels:
        own = list(dict.fromkeys(entry.recording for entry in entries if entry.label == label))
        if len(own) < 2 or len(labels) < 2:
            raise CsiSenseError(
                f"fine-tuning needs two labels with two recordings each; {label} has {len(own)}"
            )
        held.update(own[-max(len(own) // 3, 1) :])
    learnt = [entry for entry in entries if entry.recording not in held]
    if lacking := set(labels) - {entry.label for entry in learnt}:
        raise CsiSenseError(f"every recording of {min(lacking)} is held out for another label; add one more")
    return learnt, [entry for entry in entries if entry.recording in held]


def _played(entries: Sequence[Entry]) -> Played:
    return [(entry, list(heard[0])) for entry, heard in with_frames(entries)]


def _shares_right(model: Model, learnt: Played, held: Played) -> list[float]:
    classes = classes_from([(entry.label, frames) for entry, frames in learnt], model)
    by_recording: dict[Path, list[bool]] = {}
    for entry, frames in held:
        right = [decision.activity == entry.label for decision in decide(frames, model, classes)]
        by_recording.setdefault(entry.recording, []).extend(right)
    return [sum(right) / max(len(right), 1) for right in by_recording.values()]


def finetune(
    listed: Sequence[Entry],
    start: Path,
    steps: int,
    rooms: int,
    work: Path,
    out: Path,
    default_labels: bool = False,
) -> Verdict:
    """Simulated rooms are mixed in, so that the model keeps what it knew."""
    if out.resolve() == start.resolve():
        raise CsiSenseError(f"{out} is the model to start from; name a new file")
    entries, kept_back = held_apart(listed)
    learnt, held, clips = _played(entries), _played(kept_back), list(clips_of(entries))
    old, fitted = load_model(start), Fitted(start)
    fitted.add("the new model", (frames for clip in clips for frames in clip.frames))
    held = [(entry, list(fitted.unseen(frames, entry.recording))) for entry, frames in held]
    before = _shares_right(old, learnt, held)
    recipe = Recipe(**json.loads(start.with_suffix(".json").read_bytes())["recipe"])
    # The other objectives would begin with untrained heads, whose gradients do harm.
    parts = NAMED.get(recipe.method.lower(), recipe.method)
    method = f"{parts.rsplit(',', 1)[0]},across-rooms+within-room+prototypes"
    recipe = replace(recipe, method=method, steps=steps, rate=RATE, rooms=rooms)
    build(recipe, clips, work, out, default_labels, start)
    return Verdict(before, _shares_right(load_model(out), learnt, held))
