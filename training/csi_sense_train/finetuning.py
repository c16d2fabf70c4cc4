"""Trains a model further on a user's recordings, and judges it on some that were kept back."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import comb
from pathlib import Path

from csi_sense.calibration.fitting import fit
from csi_sense.errors import CsiSenseError
from csi_sense.pipeline import Model, load_model
from csi_sense_train.data.clips import Clip
from csi_sense_train.evaluation.scoring import decide
from csi_sense_train.export import WEIGHTS
from csi_sense_train.recipe import Recipe, build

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


def held_apart(clips: Sequence[Clip]) -> tuple[list[Clip], list[Clip]]:
    """Those to learn from, and the last third of each label's recordings."""
    learnt, held = [], []
    labels = dict.fromkeys(clip.label for clip in clips)
    for label in labels:
        own = [clip for clip in clips if clip.label == label]
        if len(own) < 2 or len(labels) < 2:
            raise CsiSenseError(
                f"fine-tuning needs two labels with two recordings each; {label} has {len(own)}"
            )
        kept = len(own) - max(len(own) // 3, 1)
        learnt += own[:kept]
        held += own[kept:]
    return learnt, held


def _shares_right(model: Model, learnt: Sequence[Clip], held: Sequence[Clip]) -> list[float]:
    takes = {label: [c.frames for c in learnt if c.label == label] for label in {c.label: 0 for c in learnt}}
    classes = fit(takes, model).classes
    answers = [[d.activity == clip.label for d in decide(clip.frames, model, classes)] for clip in held]
    return [sum(right) / max(len(right), 1) for right in answers]


def finetune(clips: Sequence[Clip], start: Path, steps: int, rooms: int, work: Path, out: Path) -> Verdict:
    """Simulated rooms are mixed in, so that the model keeps what it knew."""
    if out.resolve() == start.resolve():
        raise CsiSenseError(f"{out} is the model to start from; name a new file")
    learnt, held = held_apart(clips)
    before = _shares_right(load_model(start), learnt, held)
    recipe = Recipe(**json.loads(start.with_suffix(".json").read_bytes())["recipe"])
    # The other objectives would begin with untrained heads, whose gradients do harm.
    method = f"{recipe.method.rsplit(',', 1)[0]},across-rooms+within-room+prototypes"
    build(
        replace(recipe, method=method, steps=steps, rate=RATE, rooms=rooms),
        learnt,
        work,
        out,
        start.with_suffix(WEIGHTS),
    )
    return Verdict(before, _shares_right(load_model(out), learnt, held))
