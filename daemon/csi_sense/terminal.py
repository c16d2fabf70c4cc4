"""Options and output that the commands share. Results go to standard output, messages to standard error."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from csi_sense.errors import CsiSenseError

ConfigOption = Annotated[
    Path | None,
    typer.Option(
        "--config",
        metavar="FILE",
        envvar="CSI_SENSE_CONFIG",
        help="The settings. Default: /etc/csi-sense/config.yaml, if it exists.",
    ),
]
StateDirOption = Annotated[
    Path | None,
    typer.Option(
        "--state-dir", metavar="DIR", envvar="CSI_SENSE_STATE_DIR", help="The daemon's state folder."
    ),
]
RoomOption = Annotated[
    str | None,
    typer.Option("--room", metavar="NAME", envvar="CSI_SENSE_ROOM", help="Where there are several."),
]
ModelOption = Annotated[
    str | None, typer.Option("--model", metavar="NAME", help="A shipped model, or a .tflite file.")
]
SenderOption = Annotated[
    str | None, typer.Option("--sender", metavar="ADDRESS", help="Follow this sender, not the steadiest.")
]
JsonOption = Annotated[bool, typer.Option("--json", help="Print JSON.")]
# Smaller inputs are done before a bar could be read.
PROGRESS_FROM_BYTES = 50 * 2**20


def say(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


def only_one_of(options: Mapping[str, object]) -> str | None:
    """The name of the option that was given, if any."""
    given = [name for name, value in options.items() if value]
    if len(given) > 1:
        raise CsiSenseError(f"--{given[0]} and --{given[1]} do not go together")
    return given[0] if given else None


def show_seconds(elapsed_s: float, total_s: float) -> None:
    """Redraw a bar on the terminal's last line. A total of 0 wipes it."""
    if sys.stderr.isatty():
        bar = f"  [{'#' * int(30 * elapsed_s / total_s):-<30}] {total_s - elapsed_s:.0f} s" if total_s else ""
        typer.echo(f"\r\033[K{bar}", err=True, nl=False)


@contextmanager
def needing_extra(extra: str) -> Iterator[None]:
    """Around the import of something that not every install has."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise CsiSenseError(
            f"this needs {error.name}: in the checkout, run {sys.executable} -m pip install '.[{extra}]'"
        ) from error


def print_fields(fields: dict[str, object]) -> None:
    width = max(map(len, fields)) + 2
    for name, value in fields.items():
        typer.echo(f"{name:{width}}{value}")


def counted(counts: dict[str, int]) -> str:
    return ", ".join(f"{count:,} {reason}" for reason, count in counts.items()) or "none"


def on_off(state: bool | None) -> str:
    return "unknown" if state is None else "on" if state else "off"


@contextmanager
def reading(paths: Iterable[Path], label: str) -> Iterator[Callable[[int], None] | None]:
    """On a terminal, a progress bar over the bytes of these files, for `read_capture` to advance."""
    total = sum(path.stat().st_size for path in paths if os.path.isfile(path))  # noqa: PTH113 (never raises)
    if total < PROGRESS_FROM_BYTES or not sys.stderr.isatty():
        yield None
        return
    from rich.console import Console
    from rich.progress import Progress

    # Results for the same terminal are printed above the bar.
    console = Console(stderr=True, soft_wrap=True)
    with Progress(console=console, transient=True, redirect_stdout=sys.stdout.isatty()) as bar:
        yield partial(bar.advance, bar.add_task(label, total=total))
