"""The commands that make a model: `build` and `finetune`."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

import typer

from csi_sense.errors import CsiSenseError, explained
from csi_sense.terminal import ModelOption, needing_extra

WORK = Path("build/train")
DATA_HELP = "A manifest CSV, or a folder such as DIR/<label>/*.pcap."


def _tflite(path: Path) -> Path:
    if path.suffix != ".tflite":
        raise CsiSenseError(f"{path} should end in .tflite")
    return path


OutArgument = Annotated[
    Path, typer.Argument(metavar="MODEL.tflite", callback=_tflite, help="Its other files go beside it.")
]
WorkOption = Annotated[Path, typer.Option(metavar="DIR", help="For windows and checkpoints.")]
DefaultLabelsOption = Annotated[
    bool, typer.Option("--default-labels", help="Answer with the usual five labels, not the recordings'.")
]


def build(
    out: OutArgument,
    recipe: Annotated[
        str, typer.Option(help="The shipped model whose settings to start from: zprcn or mba.")
    ] = "zprcn",
    method: Annotated[str | None, typer.Option(help="A name, or BACKBONE,INPUT,OBJECTIVE.")] = None,
    public: Annotated[Path | None, typer.Option(metavar="DIR", help="Holds albany, esp-fi and mowa.")] = None,
    recordings: Annotated[
        list[Path] | None, typer.Option(metavar="DATA", help=f"{DATA_HELP} Repeatable.")
    ] = None,
    work: WorkOption = WORK,
    seed: Annotated[int | None, typer.Option(min=0)] = None,
    rooms: Annotated[int | None, typer.Option(min=0, max=10_000, help="Simulated rooms.")] = None,
    steps: Annotated[int | None, typer.Option(min=1, help="Episodes.")] = None,
    width: Annotated[
        int | None, typer.Option(min=0, max=2048, help="Channels; 0 is the papers' size.")
    ] = None,
    default_labels: DefaultLabelsOption = False,
) -> None:
    """Train a model and export it as int8. Run it again to resume."""
    from csi_sense_train.data.clips import clips_of
    from csi_sense_train.data.measurements import measurements_of
    from csi_sense_train.data.sets import entries_in

    own = [entry for source in recordings or [] for entry in entries_in(source)]
    with needing_extra("train"):
        from csi_sense_train import recipe as recipes
        from csi_sense_train.data.public import is_held_out, public_clips
        from csi_sense_train.method import Method
    if recipe.lower() not in recipes.SHIPPED:
        raise CsiSenseError(f"no recipe {recipe!r}; name {' or '.join(recipes.SHIPPED)}")
    options = {"method": method, "seed": seed, "rooms": rooms, "steps": steps, "width": width}
    given: dict[str, Any] = {name: value for name, value in options.items() if value is not None}
    chosen = replace(recipes.SHIPPED[recipe.lower()], **given)
    with explained("cannot build the model"):
        if Method.parse(chosen.method).input.is_the_daemons:
            clips = list(clips_of(own))
            clips += [clip for clip in public_clips(public) if not is_held_out(clip)] if public else []
            recipes.build(chosen, clips, work, out, default_labels)
        elif public or not recordings:
            raise CsiSenseError("that input is made from --recordings alone")
        else:
            recipes.build_for_study(chosen, list(measurements_of(own)), work, out)


def finetune(
    recordings: Annotated[
        Path, typer.Argument(metavar="DATA", help=f"{DATA_HELP} Two or more recordings a label.")
    ],
    out: OutArgument,
    model: ModelOption = None,
    work: WorkOption = WORK,
    steps: Annotated[int, typer.Option(min=1, help="Episodes.")] = 500,
    rooms: Annotated[int, typer.Option(min=4, max=10_000, help="Simulated rooms to mix in.")] = 150,
    default_labels: DefaultLabelsOption = False,
) -> None:
    """Train a model further on your recordings, and say whether it is better on some kept back."""
    from csi_sense.pipeline.model import DEFAULT_MODEL, path_of
    from csi_sense_train.data.sets import entries_in

    entries, start = entries_in(recordings), path_of(model or DEFAULT_MODEL)
    with needing_extra("train"):
        from csi_sense_train import finetuning
    with explained("cannot fine-tune"):
        verdict = finetuning.finetune(entries, start, steps, rooms, work, out, default_labels)
    typer.echo("\n".join(verdict.lines()))
