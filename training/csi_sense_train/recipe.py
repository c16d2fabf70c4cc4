"""The whole way from recordings to a model, decided by one seed."""

from collections.abc import Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import asdict, dataclass, replace
from itertools import repeat
from multiprocessing import get_context
from pathlib import Path

import numpy as np
from rich.console import Console
from rich.progress import track

from csi_sense.errors import CsiSenseError
from csi_sense.pipeline.classes import DEFAULT_LABELS, STANDING
from csi_sense.pipeline.windows import CONTRACT
from csi_sense.terminal import say
from csi_sense_train.cards import write_card
from csi_sense_train.data.clips import Clip
from csi_sense_train.data.corpus import Corpus, Take, real_takes, simulated_takes
from csi_sense_train.data.measurements import Measurement
from csi_sense_train.episodes import Episodes, Layout
from csi_sense_train.export import export
from csi_sense_train.method import Method
from csi_sense_train.trainer import Budget, key_of, train

LAYOUT = Layout(rooms=6, takes=7, shots=3)
VARIATIONS = 2
SAME_TO_THE_RADIO = {"sitting": STANDING}
FOR_THE_DAEMON = "across-rooms+within-room+describe:4"


@dataclass(frozen=True)
class Recipe:
    method: str
    steps: int
    width: int | None
    rate: float
    rooms: int = 1500
    """Simulated ones."""
    seed: int = 0

    @property
    def budget(self) -> Budget:
        return Budget(self.steps, self.width, self.rate, self.seed)


SHIPPED = {
    "zprcn": Recipe(f"zprcn,varied-slots,{FOR_THE_DAEMON}", 10_000, 48, 4e-3),
    "mba": Recipe(f"mba,varied-slots,{FOR_THE_DAEMON}+alignment:0.1", 6000, 32, 3e-3),
}


def _takes(recipe: Recipe, clips: Sequence[Clip], variations: int) -> Iterator[Take]:
    def generators(kind: int, count: int) -> list[np.random.Generator]:
        return [np.random.default_rng([recipe.seed, kind, number]) for number in range(count)]

    console, rooms = Console(stderr=True), recipe.rooms
    # Spawned, since a fork would copy TensorFlow's threads' locks.
    with ProcessPoolExecutor(mp_context=get_context("spawn")) as pool:
        real = pool.map(real_takes, clips, repeat(variations), generators(0, len(clips)))
        simulated = pool.map(simulated_takes, range(rooms), generators(1, rooms))
        for takes in track(real, "Real recordings", len(clips), console=console):
            yield from takes
        for takes in track(simulated, "Simulated rooms", rooms, console=console):
            yield from takes


def _corpus(recipe: Recipe, clips: Sequence[Clip], variations: int, work: Path) -> Corpus:
    sources = [(clip.label, clip.room, clip.person, clip.frames[0][:2].csi().tobytes()) for clip in clips]
    if not (
        path := work / f"windows-{key_of(CONTRACT, recipe.seed, recipe.rooms, variations, sources)}.npz"
    ).exists():
        takes = (take for take in _takes(recipe, clips, variations) if len(take.windows) >= LAYOUT.shots)
        Corpus.of(replace(t, activity=SAME_TO_THE_RADIO.get(t.activity, t.activity)) for t in takes).save(
            path
        )
    corpus = Corpus.load(path)
    if missing := set(DEFAULT_LABELS) - {"moving", *corpus.activity.tolist()}:
        raise CsiSenseError(f"no example of {min(missing)} for its default prototype; simulate more rooms")
    return corpus


def build(
    recipe: Recipe, clips: Sequence[Clip], work: Path, out: Path, start_from: Path | None = None
) -> None:
    """A model for the daemon. Windows and checkpoints are kept in `work`."""
    work.mkdir(parents=True, exist_ok=True)
    method = Method.parse(recipe.method)
    corpus = _corpus(recipe, clips, VARIATIONS * method.input.is_varied, work)
    _train_and_export(recipe, method, corpus, work, out, start_from)


def build_for_study(recipe: Recipe, clips: Sequence[Measurement], work: Path, out: Path) -> None:
    """A model on an input that the daemon does not make, from these recordings alone."""
    work.mkdir(parents=True, exist_ok=True)
    method = Method.parse(recipe.method)
    method = replace(method, input=method.input.suited_to(clips))
    corpus = Corpus.of(Take(clip.label, clip.domain, method.input.examples(clip)) for clip in clips)
    _train_and_export(recipe, method, corpus, work, out)


def _train_and_export(
    recipe: Recipe, method: Method, corpus: Corpus, work: Path, out: Path, start_from: Path | None = None
) -> None:
    def progress(step: int, costs: list[float]) -> None:
        named = ", ".join(f"{name} {cost:.3f}" for name, cost in zip(method.objectives, costs, strict=True))
        say(f"step {step:,} of {recipe.steps:,}: {named}")

    say(f"{len(corpus.windows):,} examples in {len(corpus.room):,} takes")
    data = corpus.take.tobytes(), corpus.activity.tolist(), corpus.windows[::997].tobytes()
    key = key_of(method.identity(), recipe, data, start_from and start_from.read_bytes())
    episodes = Episodes(corpus, LAYOUT, method.input.is_varied)
    learner, _ = train(method, episodes, recipe.budget, work / f"checkpoint-{key}.npz", progress, start_from)
    facts = export(learner.backbone, method, recipe.budget, corpus, out, {"recipe": asdict(recipe)})
    write_card(out, facts)
    say(f"Wrote {out}; its int8 and float outputs have a mean cosine of {facts['int8_cosine']['mean']}")
