"""Puts the commands together. Each imports what it needs, so that `--help` is quick."""

import logging
import os
import sys

import typer

from csi_sense.errors import CsiSenseError
from csi_sense.terminal import say
from csi_sense_train.cli import comparing, making, measuring

app = typer.Typer(
    help="Train, export and evaluate csi-sense models.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for command in (making.build, making.finetune, measuring.evaluate, comparing.compare, measuring.study):
    app.command()(command)


def main() -> None:
    os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
    logging.getLogger("tensorflow").setLevel(logging.ERROR)
    # The pipeline's matrices are so small that more threads only spin.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    try:
        app()
    except CsiSenseError as error:
        say(f"csi-sense-train: {error}")
        sys.exit(1)
