"""The commands that measure: `evaluate`, `study` and `compare`."""

import json
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from csi_sense.errors import CsiSenseError, explained
from csi_sense.terminal import JsonOption, ModelOption, needing_extra, print_fields, say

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


def study(
    names: Annotated[list[Study], typer.Argument(help="From `still` on, they need --field.")],
    field: Annotated[Path | None, typer.Option(metavar="DIR", help="Holds scored/ and trainable/.")] = None,
    model: ModelOption = None,
) -> None:
    """Repeat the measurements in docs/accuracy.md. Prints a JSON object for each."""
    from csi_sense.pipeline import load_model

    with needing_extra("train"):
        from csi_sense_train.evaluation import ablation, nights, recorded, simulated
    network = load_model(model)
    real = [name for name in names if not (hasattr(simulated, name) or hasattr(nights, name))]
    if real and not (field and (field / "scored").is_dir()):
        raise CsiSenseError(
            f"{real[0]} needs real recordings: name the folder that holds scored/ with --field"
        )
    for name in names:
        if name in real:
            figures = getattr(ablation if name is Study.ABLATION else recorded, name)(network, field)
        else:
            figures = getattr(nights if hasattr(nights, name) else simulated, name)(network)
        typer.echo(json.dumps({name: figures}))


def compare(
    data: Annotated[
        Path, typer.Argument(metavar="DIR", help="DIR/<label>/*.pcap, or Intel 5300 .dat files.")
    ],
    method: Annotated[
        list[str] | None,
        typer.Option(help="A name or BACKBONE,INPUT,OBJECTIVE. Repeatable. Default: all named."),
    ] = None,
    leave_out: Annotated[
        list[str] | None, typer.Option(metavar="FACTOR", help="Repeatable. Default: person and room.")
    ] = None,
    values: Annotated[
        int, typer.Option(min=1, max=2, help="How many of a factor's values to leave out.")
    ] = 1,
    test: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Train on all of the first, test on this.")
    ] = None,
    out: Annotated[Path, typer.Option(metavar="DIR", help="For the report and finished folds.")] = Path(
        "build/compare"
    ),
    steps: Annotated[int, typer.Option(min=1, help="Batches of 36, for every method.")] = 1000,
    width: Annotated[
        int, typer.Option(min=0, max=2048, help="For every method; 0 is the papers' size.")
    ] = 32,
    seed: Annotated[int, typer.Option(min=0)] = 0,
) -> None:
    """Train methods on the same folds and report how they did. Run it again to resume."""
    with needing_extra("train"):
        from csi_sense_train.comparison import folds
        from csi_sense_train.data.folders import measurements_in

        clips = measurements_in(data)
        factors = dict.fromkeys(map(str.lower, leave_out or ([] if test else ["person", "room"])))
        plan = [fold for factor in factors for fold in folds.leaving_out(clips, factor, values)]
        plan += [folds.Fold("another data set", test.name, clips, measurements_in(test))] if test else []

        from csi_sense_train.comparison import report, run
        from csi_sense_train.method import NAMED, Method
        from csi_sense_train.trainer import Budget
    methods = {text: Method.parse(text) for text in method or NAMED}
    with explained("cannot compare"):
        results = run.compare(methods, plan, Budget(steps, width or None, run.RATE, seed), out / "folds")
        heading = f"{data.name}: {steps} steps, width {width or 'as in the papers'}, seed {seed}."
        path = report.write_report(results, heading, out, seed)
    typer.echo("\n".join(report.table(protocol, rows) for protocol, rows in results.items()))
    say(f"With confusion matrices and t-SNE: {path}")
