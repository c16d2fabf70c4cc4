"""The whole way from recordings to a model, decided by one seed."""

import hashlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path

import keras
import numpy as np
from rich.console import Console
from rich.progress import track

from csi_sense.pipeline.model import Backbone
from csi_sense.pipeline.windows import CONTRACT
from csi_sense_train.data.clips import Clip
from csi_sense_train.data.corpus import Corpus, Take, real_takes, simulated_takes
from csi_sense_train.defaults import default_classes
from csi_sense_train.episodes import Episodes
from csi_sense_train.export import agreement, to_int8, write_model
from csi_sense_train.trainer import Objective, train
from csi_sense_train.zprcn import PORTABLE, Widths, zprcn

QUANTISATION_WINDOWS = 400


@dataclass(frozen=True)
class Recipe:
    seed: int = 0
    rooms: int = 1200
    variations: int = 3
    steps: int = 8000
    real_share: float = 0.35
    widths: Widths = field(default_factory=Widths)
    objective: Objective = field(default_factory=Objective)


def _key(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:12]


def _takes(recipe: Recipe, clips: Sequence[Clip]) -> Iterator[Take]:
    console = Console(stderr=True)
    for number, clip in enumerate(track(clips, "Real recordings", console=console)):
        yield from real_takes(clip, recipe.variations, np.random.default_rng([recipe.seed, 0, number]))
    for number in track(range(recipe.rooms), "Simulated rooms", console=console):
        yield from simulated_takes(number, np.random.default_rng([recipe.seed, 1, number]))


def build(recipe: Recipe, clips: Sequence[Clip], work: Path, out: Path, say: Callable[[str], None]) -> None:
    """Windows and checkpoints are kept in `work`, under names that change with what made them."""
    work.mkdir(parents=True, exist_ok=True)
    sources = [(clip.label, clip.room, clip.person, sum(map(len, clip.frames))) for clip in clips]
    data = _key(CONTRACT, recipe.seed, recipe.rooms, recipe.variations, sources)
    if not (windows := work / f"windows-{data}.npz").exists():
        Corpus.of(_takes(recipe, clips)).save(windows)
    corpus = Corpus.load(windows)
    say(f"{len(corpus.windows):,} windows in {len(corpus.room):,} takes")

    def progress(step: int, losses: list[float]) -> None:
        say(f"step {step:,} of {recipe.steps:,}: losses {' '.join(f'{loss:.3f}' for loss in losses)}")

    keras.utils.set_random_seed(recipe.seed)
    backbone, checkpoint = zprcn(recipe.widths), work / f"checkpoint-{_key(data, recipe)}.npz"
    episodes = Episodes(corpus, recipe.real_share)
    train(backbone, episodes, recipe.steps, recipe.seed, checkpoint, progress, recipe.objective)

    rng = np.random.default_rng(recipe.seed)
    sample = corpus.windows[rng.choice(len(corpus.windows), 2 * QUANTISATION_WINDOWS)].astype(np.float32)
    single = zprcn(recipe.widths, batch_size=1)
    single.set_weights(backbone.get_weights())
    content = to_int8(single, sample[:QUANTISATION_WINDOWS])
    int8 = Backbone(content)
    facts = {
        "portable_outputs": PORTABLE,
        "parameters": backbone.count_params(),
        "training_windows": len(corpus.windows),
        "int8_cosine": agreement(backbone, int8, sample[QUANTISATION_WINDOWS:]),
        "recipe": asdict(recipe),
    }
    write_model(out, content, default_classes(int8, PORTABLE, corpus, rng), facts)
    say(f"Wrote {out}; int8 against float, cosine {facts['int8_cosine']}")
