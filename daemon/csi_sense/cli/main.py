"""The entry points. Only the command that runs is imported, which keeps `--help` and `status` quick."""

import os
import sys
from importlib import import_module
from io import TextIOWrapper
from types import ModuleType
from typing import cast

import typer

from csi_sense.errors import CsiSenseError

COMMANDS = {
    "demo": "Watch a simulated person go through the real daemon.",
    "setup": "Set up broker, radio, traffic and the empty room.",
    "room": "Add, list, test and remove rooms.",
    "doctor": "Find the first broken step, and say how to fix it.",
    "run": "Run the daemon in this terminal.",
    "status": "Show what the running daemon senses, and its health.",
    "monitor": "Watch the running daemon in the terminal.",
    "dashboard": "Serve a live page for a browser or phone.",
    "calibrate": "Teach the sensor your room and your activities.",
    "backup": "Save profiles, settings, history and identity to one file.",
    "restore": "Make this the sensor that a backup was taken of.",
    "history": "List what the sensor has reported, and why.",
    "tune": "Propose settings from the episodes that you marked as wrong.",
    "record": "Save labelled captures from the running daemon.",
    "replay": "Label capture files as the daemon would.",
    "inspect": "Describe or draw a capture file.",
    "export": "Write a capture's CSI, windows and embeddings to .npz.",
    "import": "Turn an array of CSI into a capture.",
    "radio": "Tune, scan and arm the Nexmon radio.",
    "traffic": "Make the steady Wi-Fi packets that sensing needs.",
}


def _show_version(wanted: bool) -> None:
    if wanted:
        typer.echo(f"csi-sense {import_module('importlib.metadata').version('csi-sense')}")
        raise typer.Exit


def _root(
    version: bool = typer.Option(
        False, "--version", callback=_show_version, is_eager=True, help="Show the version and exit."
    ),
) -> None:
    """A camera-free room sensor: Wi-Fi CSI in, activity out over MQTT."""


def _new_app() -> typer.Typer:
    return typer.Typer(
        add_completion=False,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"]},
    )


def _import(command: str) -> ModuleType:
    # The matrices are small: more threads would only spin on cores that other services need.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    return import_module(f"csi_sense.cli.{command}")


def _run(app: typer.Typer, name: str) -> None:
    # A label with an accent must not end a command in a terminal that cannot show it.
    cast(TextIOWrapper, sys.stdout).reconfigure(errors="backslashreplace")
    try:
        app(prog_name=name)
    except CsiSenseError as error:
        typer.echo(f"csi-sense: {error}", err=True)
        sys.exit(1)


def main() -> None:
    chosen = next((word for word in sys.argv[1:] if not word.startswith("-")), None)
    app = _new_app()
    app.callback(no_args_is_help=True)(_root)
    for name, summary in COMMANDS.items():
        if name != chosen:
            app.command(name, help=summary)(lambda: None)
        elif hasattr(module := _import(name), "app"):
            app.add_typer(module.app, name=name)
        else:
            app.command(name)(module.command)
    _run(app, "csi-sense")


def daemon_main() -> None:
    app = _new_app()
    app.command()(_import("run").command)
    _run(app, "csi-sensed")
