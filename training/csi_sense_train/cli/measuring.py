"""The commands that measure a model through the pipeline: `evaluate` and `study`."""

import json
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from csi_sense.errors import CsiSenseError, explained
from csi_sense.terminal import JsonOption, ModelOption, needing_extra, print_fields, say
from csi_sense_train.cli.making import DATA_HELP

STILL_LABELS = ["empty", "still", "standing", "sitting"]


class Study(StrEnum):
    QUIET = "quiet"
    NUISANCES = "nuisances"
    WALKS = "walks"
    SITTER = "sitter"
    AGEING = "ageing"
    DEMO = "demo"
    STILL = "still"
    PRESENCE = "presence"
    UNTAUGHT = "untaught"
    DEFAULTS = "defaults"
    TRANSFER = "transfer"
    UNSCORED = "unscored"
    ABLATION = "ablation"
    TOGETHER = "together"


def evaluate(
    folder: Annotated[
        Path, typer.Argument(metavar="DATA", help=f"{DATA_HELP} Or the folder of what the annotations name.")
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
    from csi_sense.names import parse_label
    from csi_sense.pipeline import load_model
    from csi_sense.pipeline.model import DEFAULT_MODEL, path_of
    from csi_sense_train.data.sets import entries_in
    from csi_sense_train.evaluation.clips import score_clips
    from csi_sense_train.evaluation.held_out import Fitted
    from csi_sense_train.evaluation.timelines import score_annotated

    if plot and plot.suffix.lower() not in (".png", ".svg", ".pdf"):
        raise CsiSenseError(f"{plot} should end in .png, .svg or .pdf")
    network = load_model(model)
    classes = load_classes(profile, network) if profile else None
    fitted = Fitted(path_of(model or DEFAULT_MODEL), profile)
    if annotations:
        timelines = score_annotated(
            folder, annotations, set(map(parse_label, still)), network, classes, fitted
        )
        confusion, details = timelines.confusion, timelines.as_dict()
        lines = {
            name: ", ".join(f"{key} {value}" for key, value in row.items()) for name, row in details.items()
        }
    else:
        scored = score_clips(entries_in(folder), network, classes, fitted)
        confusion, details = scored.confusion, scored.as_dict()
        lines = {"95% interval": "{:.3f} to {:.3f}".format(*details["mean_recall_interval"])}
    if strangers := sorted(set(confusion.recall()) - set((classes or network.classes).labels)):
        say(f"The sensor has no class for {', '.join(strangers)}; name a profile that has with --profile.")
    if as_json:
        typer.echo(json.dumps(confusion.as_dict() | details))
    else:
        typer.echo("\n".join([*confusion.table(), ""]))
        print_fields(
            {"mean_recall": f"{confusion.mean_recall():.3f} over {confusion.counts.total()}", **lines}
        )
    if plot:
        with needing_extra("plot"):
            from csi_sense_train.evaluation.plot import draw
        with explained(f"{plot}"):
            draw(confusion, plot)


def study(
    names: Annotated[list[Study], typer.Argument(help="From `still` on, they need --field.")],
    field: Annotated[Path | None, typer.Option(metavar="DIR", help="Holds scored/ and trainable/.")] = None,
    model: ModelOption = None,
) -> None:
    """Repeat the measurements in docs/accuracy.md. Prints a JSON object for each."""
    from csi_sense.pipeline import load_model

    with needing_extra("train"):
        from csi_sense_train.evaluation import ablation, fused, nights, recorded, simulated
    network = load_model(model)
    real = [name for name in names if not (hasattr(simulated, name) or hasattr(nights, name))]
    if real and not (field and (field / "scored").is_dir()):
        raise CsiSenseError(
            f"{real[0]} needs real recordings: name the folder that holds scored/ with --field"
        )
    for name in names:
        if name in real:
            home = {Study.ABLATION: ablation, Study.TOGETHER: fused}.get(name, recorded)
            figures = getattr(home, name)(network, field)
        else:
            figures = getattr(nights if hasattr(nights, name) else simulated, name)(network)
        typer.echo(json.dumps({name: figures}))
