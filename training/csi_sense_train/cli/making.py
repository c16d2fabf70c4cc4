"""The commands that make a model: `build` and `finetune`."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

import typer

from csi_sense.errors import CsiSenseError, explained
from csi_sense.terminal import ModelOption, needing_extra

WORK = Path("build/train")


def _tflite(path: Path) -> Path:
    if path.suffix != ".tflite":
        raise CsiSenseError(f"{path} should end in .tflite")
    return path


OutArgument = Annotated[
    Path, typer.Argument(metavar="MODEL.tflite", callback=_tflite, help="Its other files go beside it.")
]
WorkOption = Annotated[Path, typer.Option(metavar="DIR", help="For windows and checkpoints.")]


def build(
    out: OutArgument,
    recipe: Annotated[
        str, typer.Option(help="The shipped model whose settings to start from: zprcn or mba.")
    ] = "zprcn",
    method: Annotated[str | None, typer.Option(help="A name, or BACKBONE,INPUT,OBJECTIVE.")] = None,
    public: Annotated[Path | None, typer.Option(metavar="DIR", help="Holds albany, esp-fi and mowa.")] = None,
    recordings: Annotated[
        list[Path] | None, typer.Option(metavar="DIR", help="Your own DIR/<label>/*.pcap. Repeatable.")
    ] = None,
    work: WorkOption = WORK,
    seed: Annotated[int | None, typer.Option(min=0)] = None,
    rooms: Annotated[int | None, typer.Option(min=4, max=10_000, help="Simulated rooms.")] = None,
    steps: Annotated[int | None, typer.Option(min=1, help="Episodes.")] = None,
    width: Annotated[
        int | None, typer.Option(min=0, max=2048, help="Channels; 0 is the papers' size.")
    ] = None,
) -> None:
    """Train a model and export it as int8. Run it again to resume."""
    with needing_extra("train"):
        from csi_sense_train import recipe as recipes
        from csi_sense_train.data.clips import own_clips
        from csi_sense_train.data.folders import measurements_in
        from csi_sense_train.data.public import is_held_out, public_clips
        from csi_sense_train.method import Method
    if recipe.lower() not in recipes.SHIPPED:
        raise CsiSenseError(f"no recipe {recipe!r}; name {' or '.join(recipes.SHIPPED)}")
    options = {"method": method, "seed": seed, "rooms": rooms, "steps": steps, "width": width}
    given: dict[str, Any] = {name: value for name, value in options.items() if value is not None}
    chosen = replace(recipes.SHIPPED[recipe.lower()], **given)
    with explained("cannot build the model"):
        if Method.parse(chosen.method).input.is_the_daemons:
            clips = [clip for folder in recordings or [] for clip in own_clips(folder)]
            clips += [clip for clip in public_clips(public) if not is_held_out(clip)] if public else []
            recipes.build(chosen, clips, work, out)
        elif public or not recordings:
            raise CsiSenseError("that input is made from --recordings alone")
        else:
            recipes.build_for_study(
                chosen, [c for folder in recordings for c in measurements_in(folder)], work, out
            )


def finetune(
    recordings: Annotated[
        Path, typer.Argument(metavar="DIR", help="DIR/<label>/*.pcap, two or more a label.")
    ],
    out: OutArgument,
    model: ModelOption = None,
    work: WorkOption = WORK,
    steps: Annotated[int, typer.Option(min=1, help="Episodes.")] = 500,
    rooms: Annotated[int, typer.Option(min=4, max=10_000, help="Simulated rooms to mix in.")] = 150,
) -> None:
    """Train a model further on your recordings, and say whether it is better on some kept back."""
    from csi_sense.pipeline.model import DEFAULT_MODEL, path_of
    from csi_sense_train.data.clips import own_clips

    clips = list(own_clips(recordings))
    with needing_extra("train"):
        from csi_sense_train import finetuning
    with explained("cannot fine-tune"):
        verdict = finetuning.finetune(clips, path_of(model or DEFAULT_MODEL), steps, rooms, work, out)
    typer.echo("\n".join(verdict.lines()))
