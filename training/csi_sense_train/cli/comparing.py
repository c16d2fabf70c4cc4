"""`compare`"""

import shlex
from collections import Counter
from pathlib import Path
from typing import Annotated

import typer

from csi_sense.errors import explained
from csi_sense.terminal import counted, needing_extra, say
from csi_sense_train.cli.making import DATA_HELP

OUT = Path("build/compare")


def _spelt_out(context: typer.Context) -> str:
    """This command with its defaults written in, so that it means the same to a later release."""
    options = dict(context.params)
    words = ["csi-sense-train", "compare", str(options.pop("data"))]
    for name, given in sorted(options.items()):
        flag = f"--{name.replace('_', '-')}"
        for value in given if isinstance(given, list | tuple) else [given]:
            if value is not None and value is not False:
                words += [flag] if value is True else [flag, str(value)]
    return shlex.join(words)


def compare(
    context: typer.Context,
    data: Annotated[Path, typer.Argument(metavar="DATA", help=DATA_HELP)],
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
    folds: Annotated[int | None, typer.Option(min=2, metavar="K", help="K folds by recording.")] = None,
    test: Annotated[
        Path | None, typer.Option(metavar="DATA", help="Train on all of the first, test on this.")
    ] = None,
    out: Annotated[Path, typer.Option(metavar="DIR", help="For the report and finished runs.")] = OUT,
    steps: Annotated[int, typer.Option(min=1, help="Batches of 36, for every method.")] = 1000,
    width: Annotated[
        int, typer.Option(min=0, max=2048, help="For every method; 0 is the papers' size.")
    ] = 32,
    seed: Annotated[int, typer.Option(min=0, max=2**31, help="The first one.")] = 0,
    seeds: Annotated[int, typer.Option(min=1, max=100, help="Runs of each method on each fold.")] = 3,
    keep: Annotated[
        bool, typer.Option("--keep", help="Keep each run's model, and score its int8 export too.")
    ] = False,
) -> None:
    """Train methods on the same folds, and write tables and figures. Run it again to resume."""
    from csi_sense_train.comparison.folds import Fold, chosen_folds
    from csi_sense_train.data.measurements import measurements_of
    from csi_sense_train.data.sets import entries_in

    entries, others = entries_in(data), entries_in(test) if test else []
    say(f"Reading {len({entry.recording for entry in entries + others}):,} recordings")
    clips = list(measurements_of(entries))
    say(f"{len(clips):,} clips: {counted(Counter(clip.label for clip in clips))}")
    across = Fold("another data set", test.name, clips, list(measurements_of(others))) if test else None
    chosen = chosen_folds(clips, leave_out or [], values, folds, across)
    with needing_extra("train"):
        from csi_sense_train.comparison import provenance, report, run
        from csi_sense_train.method import NAMED, Method
        from csi_sense_train.trainer import Budget
    methods = {text: Method.parse(text) for text in method or NAMED}
    plan = run.Plan(methods, chosen, Budget(steps, width or None, run.RATE, seed), seeds, keep)
    with explained("cannot compare"):
        record = provenance.record_of(_spelt_out(context), plan, entries + others)
        tables = report.write_report(run.compare(plan, out), record, out)
    typer.echo(tables)
    say(f"With figures: {out / 'report.md'}. CSV, JSON and LaTeX are beside it.")
