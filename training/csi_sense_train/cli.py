"""`csi-sense-train`"""

import json
import os
import sys
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

import typer

from csi_sense.cli.common import JsonOption, ModelOption, needing_extra, print_fields, say
from csi_sense.errors import CsiSenseError, explained

app = typer.Typer(
    help="Train, export and evaluate csi-sense models.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
STILL_LABELS = ["empty", "still", "standing", "sitting"]


class Study(StrEnum):
    QUIET = "quiet"
    NUISANCES = "nuisances"
    WALKS = "walks"
    SITTER = "sitter"
    AGEING = "ageing"
    STILL = "still"
    PRESENCE = "presence"
    DEFAULTS = "defaults"
    ABLATION = "ablation"


@app.command()
def build(
    out: Annotated[Path, typer.Argument(metavar="MODEL.tflite", help="Its .json and .npz go beside it.")],
    public: Annotated[Path | None, typer.Option(metavar="DIR", help="Holds albany, esp-fi and mowa.")] = None,
    recordings: Annotated[
        list[Path] | None, typer.Option(metavar="DIR", help="Your own DIR/<label>/*.pcap. Repeatable.")
    ] = None,
    work: Annotated[Path, typer.Option(metavar="DIR", help="For windows and checkpoints.")] = Path(
        "build/train"
    ),
    seed: Annotated[int | None, typer.Option(min=0)] = None,
    rooms: Annotated[int | None, typer.Option(min=4, max=10_000, help="Simulated rooms.")] = None,
    steps: Annotated[int | None, typer.Option(min=1, help="Episodes.")] = None,
    blocks: Annotated[
        tuple[int, int, int, int] | None, typer.Option(min=1, max=512, help="Widths of the four blocks.")
    ] = None,
    lstm: Annotated[int | None, typer.Option(min=1, max=512, help="Width of the two LSTMs.")] = None,
) -> None:
    """Train a model and export it as int8. The defaults are the shipped model's; run again to resume."""
    if out.suffix != ".tflite":
        raise CsiSenseError(f"{out} should end in .tflite")
    from csi_sense_train.data.clips import own_clips

    clips = [clip for folder in recordings or [] for clip in own_clips(folder)]
    os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "2")
    with needing_extra("train"):
        from csi_sense_train import recipe
        from csi_sense_train.data.public import is_held_out, public_clips
        from csi_sense_train.zprcn import Widths
    clips += [clip for clip in public_clips(public) if not is_held_out(clip)] if public else []
    widths = Widths(**_given(blocks=blocks, lstm=lstm))
    with explained("cannot build the model"):
        recipe.build(
            recipe.Recipe(**_given(seed=seed, rooms=rooms, steps=steps), widths=widths), clips, work, out, say
        )


def _given(**options: object) -> dict[str, Any]:
    return {name: value for name, value in options.items() if value is not None}


@app.command()
def evaluate(
    folder: Annotated[
        Path, typer.Argument(metavar="DIR", help="DIR/<label>/*.pcap, or what the annotations name.")
    ],
    profile: Annotated[Path | None, typer.Option(metavar="PATH", help="Use this calibration.")] = None,
    model: ModelOption = None,
    annotations: Annotated[
        Path | None, typer.Option(metavar="CSV", help="Rows of file,start,end,label.")
    ] = None,
    still: Annotated[
        list[str], typer.Option(metavar="LABEL", help="Motion is false here. Repeatable.")
    ] = STILL_LABELS,
    plot: Annotated[Path | None, typer.Option(metavar="PNG", help="Draw the confusion matrix.")] = None,
    as_json: JsonOption = False,
) -> None:
    """Score labelled recordings through the streaming pipeline, each from a cold start."""
    from csi_sense.calibration.changes import load_classes
    from csi_sense.capture.recordings import find_recordings
    from csi_sense.names import parse_label
    from csi_sense.pipeline import load_model
    from csi_sense_train.evaluation.scoring import confusion_of
    from csi_sense_train.evaluation.timelines import score_annotated

    if plot and plot.suffix.lower() not in (".png", ".svg", ".pdf"):
        raise CsiSenseError(f"{plot} should end in .png, .svg or .pdf")
    network = load_model(model)
    classes = load_classes(profile, network) if profile else None
    if annotations:
        timelines = score_annotated(folder, annotations, set(map(parse_label, still)), network, classes)
        confusion, timing = timelines.confusion, timelines.as_dict()
    else:
        labelled = ((recording.label, recording.frames()) for recording in find_recordings(folder))
        confusion, timing = confusion_of(labelled, network, classes), {}
    if strangers := sorted(set(confusion.recall()) - set((classes or network.classes).labels)):
        say(f"The sensor has no class for {', '.join(strangers)}; name a profile that has with --profile.")
    if as_json:
        typer.echo(json.dumps(confusion.as_dict() | timing))
    else:
        typer.echo("\n".join([*confusion.table(), ""]))
        lines = {
            name: ", ".join(f"{key} {value}" for key, value in row.items()) for name, row in timing.items()
        }
        print_fields(
            {"mean_recall": f"{confusion.mean_recall():.3f} over {confusion.counts.total()}", **lines}
        )
    if plot:
        with needing_extra("plot"):
            from csi_sense_train.evaluation.plot import draw
        with explained(f"{plot}"):
            draw(confusion, plot)


@app.command()
def study(
    names: Annotated[list[Study], typer.Argument(help="The last four need --field.")],
    field: Annotated[Path | None, typer.Option(metavar="DIR", help="Holds scored/ and trainable/.")] = None,
    model: ModelOption = None,
) -> None:
    """Repeat the measurements in docs/accuracy.md. Prints a JSON object for each."""
    from csi_sense.pipeline import load_model

    with needing_extra("train"):
        from csi_sense_train.evaluation import ablation, recorded, simulated
    network = load_model(model)
    real = [name for name in names if not hasattr(simulated, name)]
    if real and not (field and (field / "scored").is_dir()):
        raise CsiSenseError(
            f"{real[0]} needs real recordings: name the folder that holds scored/ with --field"
        )
    for name in names:
        if name in real:
            figures = getattr(ablation if name is Study.ABLATION else recorded, name)(network, field)
        else:
            figures = getattr(simulated, name)(network)
        typer.echo(json.dumps({name: figures}))


def main() -> None:
    try:
        app()
    except CsiSenseError as error:
        say(f"csi-sense-train: {error}")
        sys.exit(1)
