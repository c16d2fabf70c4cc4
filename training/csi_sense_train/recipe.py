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
from csi_sense.pipeline.labels import DEFAULT_LABELS, STANDING
from csi_sense.pipeline.model import Backbone
from csi_sense.pipeline.windows import CONTRACT
from csi_sense.terminal import say
from csi_sense_train.cards import write_card
from csi_sense_train.classes import default_classes, own_classes
from csi_sense_train.converter import ConverterError
from csi_sense_train.data.clips import Clip
from csi_sense_train.data.corpus import Corpus, Take, real_takes, simulated_takes, windows_in
from csi_sense_train.data.marks import NO_MARKS, fitted_to, sample_marks
from csi_sense_train.data.measurements import Measurement, domains_of
from csi_sense_train.episodes import Episodes, Layout
from csi_sense_train.export import WEIGHTS, Export, quantised
from csi_sense_train.method import Method
from csi_sense_train.trainer import Budget, key_of, save_weights, train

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
    sources = [
        (clip.label, clip.room, clip.person, key_of(sample_marks(clip.frames).tobytes())) for clip in clips
    ]
    path = work / f"windows-{key_of(CONTRACT, recipe.seed, recipe.rooms, variations, sources)}.npz"
    if not path.exists():
        own = {clip.label for clip in clips if clip.is_own}
        merged = {label: like for label, like in SAME_TO_THE_RADIO.items() if label not in own}
        takes = (take for take in _takes(recipe, clips, variations) if len(take.windows) >= LAYOUT.shots)
        Corpus.of(replace(take, activity=merged.get(take.activity, take.activity)) for take in takes).save(
            path
        )
    return Corpus.load(path)


def _own_windows(clips: Sequence[Clip]) -> Corpus:
    takes = [Take(clip.label, clip.room, windows_in(clip.frames)) for clip in clips]
    usable = {take.activity for take in takes if len(take.windows) >= LAYOUT.shots}
    if lacking := {clip.label for clip in clips} - usable:
        raise CsiSenseError(f"{min(lacking)} has too little usable signal: it needs 4 s of steady packets")
    return Corpus.of(take for take in takes if take.windows)


def build(
    recipe: Recipe,
    clips: Sequence[Clip],
    work: Path,
    out: Path,
    default_labels: bool = False,
    start_from: Path | None = None,
) -> None:
    """A model for the daemon, which answers with the user's labels if they have two or more. Windows and
    checkpoints are kept in `work`."""
    work.mkdir(parents=True, exist_ok=True)
    method, own = Method.parse(recipe.method), [clip for clip in clips if clip.is_own]
    labelled = _own_windows(own) if not default_labels and len({clip.label for clip in own}) > 1 else None
    if not (labelled or recipe.rooms):
        raise CsiSenseError("without simulated rooms, it needs --recordings of two labels to answer with")
    corpus = _corpus(recipe, clips, VARIATIONS * method.input.is_varied, work)
    if not labelled and (missing := set(DEFAULT_LABELS) - {"moving", *corpus.activity.tolist()}):
        raise CsiSenseError(f"no example of {min(missing)} for its default prototype; simulate more rooms")
    export = _trained(recipe, method, corpus, work, out, start_from and start_from.with_suffix(WEIGHTS))
    int8 = Backbone(export.content)
    if labelled:
        classes = own_classes(int8, export.portable, labelled)
    else:
        classes = default_classes(int8, export.portable, corpus, np.random.default_rng(recipe.seed))
    marks = sample_marks(frames for clip in own for frames in clip.frames)
    marks = np.union1d(marks, fitted_to(start_from) if start_from else NO_MARKS)
    write_card(out, export.write(out, classes, marks, recipe=asdict(recipe)))
    say(f"Wrote {out}, which answers {', '.join(classes.labels)}")


def build_for_study(recipe: Recipe, clips: Sequence[Measurement], work: Path, out: Path) -> None:
    """A model on an input that the daemon does not make, from these recordings alone."""
    work.mkdir(parents=True, exist_ok=True)
    method = Method.parse(recipe.method)
    method = replace(method, input=method.input.suited_to(clips))
    placed = zip(clips, domains_of(clips), strict=True)
    corpus = Corpus.of(Take(clip.label, domain, method.input.examples(clip)) for clip, domain in placed)
    export = _trained(recipe, method, corpus, work, out)
    write_card(out, export.write(out, None, NO_MARKS, recipe=asdict(recipe)))
    say(f"Wrote {out}; the daemon cannot run a model on {method.input.kind}")


def _trained(
    recipe: Recipe, method: Method, corpus: Corpus, work: Path, out: Path, start_from: Path | None = None
) -> Export:
    def progress(step: int, costs: list[float]) -> None:
        named = ", ".join(f"{name} {cost:.3f}" for name, cost in zip(method.objectives, costs, strict=True))
        say(f"step {step:,} of {recipe.steps:,}: {named}")

    say(f"{len(corpus.windows):,} examples in {len(corpus.room):,} takes")
    data = (
        corpus.take.tobytes(),
        corpus.activity.tolist(),
        corpus.room.tolist(),
        corpus.windows[::997].tobytes(),
    )
    key = key_of(method.identity(), recipe, data, start_from and start_from.read_bytes())
    episodes = Episodes(corpus, LAYOUT, method.input.is_varied)
    learner, _ = train(method, episodes, recipe.budget, work / f"checkpoint-{key}.npz", progress, start_from)
    # Not beside `out`, where they would replace the weights of a model that is still there.
    weights = work / f"{out.stem}-{key}{WEIGHTS}"
    save_weights(weights, learner.backbone.weights)
    kept = f"The trained weights are in {weights}"
    try:
        export = quantised(learner.backbone, method, recipe.budget, corpus)
    except ConverterError as error:
        raise CsiSenseError(f"{error}. {kept}, and the same command tries the export again") from error
    if export.fault:
        raise CsiSenseError(f"{export.fault}. {kept}")
    say(f"The int8 and float outputs have a mean cosine of {export.cosines['mean']}")
    return export
