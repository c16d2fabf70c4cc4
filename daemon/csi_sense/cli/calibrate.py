"""`csi-sense calibrate`"""

from __future__ import annotations

import sys
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any

import typer

from csi_sense.calibration.changes import Calibrator
from csi_sense.calibration.folders import read_takes
from csi_sense.calibration.guide import guided_labels, vanishing
from csi_sense.calibration.profile import Takes
from csi_sense.calibration.progress import DEFAULT_DELAY_S, DEFAULT_SECONDS, Change, Progress
from csi_sense.calibration.store import ProfileStore
from csi_sense.capture.recordings import find_recordings
from csi_sense.config.keys import Config, load_config
from csi_sense.errors import CsiSenseError
from csi_sense.ipc.client import Client
from csi_sense.ipc.identity import alias_of
from csi_sense.pipeline import load_model
from csi_sense.terminal import (
    ConfigOption,
    ModelOption,
    SenderOption,
    StateDirOption,
    only_one_of,
    reading,
    say,
    show_seconds,
)


def command(
    labels: Annotated[
        list[str] | None, typer.Argument(metavar="LABEL...", help="Such as empty or sitting.")
    ] = None,
    seconds: Annotated[float, typer.Option(help="Length of each live take.")] = DEFAULT_SECONDS,
    delay: Annotated[float, typer.Option(help="Seconds to get into place before each.")] = DEFAULT_DELAY_S,
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Do not ask before default classes go.")] = False,
    folder: Annotated[
        Path | None, typer.Option("--from", metavar="DIR", help="Learn from DIR/<label>/*.pcap instead.")
    ] = None,
    profile: Annotated[
        Path | None, typer.Option(metavar="PATH", help="Work on this profile, not on the daemon's.")
    ] = None,
    show: Annotated[bool, typer.Option("--list", help="Show the labels and their last check.")] = False,
    remove: Annotated[bool, typer.Option("--remove", help="Forget the labels named.")] = False,
    reset: Annotated[bool, typer.Option("--reset", help="Go back to the default classes.")] = False,
    undo: Annotated[bool, typer.Option("--undo", help="Take back the last change; up to 5.")] = False,
    cancel: Annotated[bool, typer.Option("--cancel", help="Stop a running calibration.")] = False,
    sender: SenderOption = None,
    model: ModelOption = None,
    config: ConfigOption = None,
    state_dir: StateDirOption = None,
) -> None:
    """Teach the sensor your room and your activities.

    Records each LABEL live through the running daemon; without any, the default classes. Labels you give
    are replaced and the rest are kept. `csi-sense calibrate empty` alone tunes the defaults to your room.
    """
    modes = {"from": folder, "list": show, "remove": remove, "reset": reset, "undo": undo, "cancel": cancel}
    mode = only_one_of(modes)
    if labels and mode not in (None, "from", "remove"):
        raise CsiSenseError(f"--{mode} takes no labels")
    if mode in (None, "cancel") and profile:
        raise CsiSenseError("live calibration changes the daemon's own profile; --profile goes with --from")
    if (model and not profile) or (sender and not folder):
        raise CsiSenseError("--model goes with --profile and --sender with --from; the daemon has its config")
    settings = (Config() if profile and not config else load_config(config)).with_values(
        {"model": model, "sensing.sender": sender, "state_dir": state_dir}
    )
    client = Client(settings.sockets)
    if mode is None:
        guide(client, labels or guided_labels(), seconds, delay, ask=not yes and sys.stdin.isatty())
    elif cancel:
        say("Cancelled; the profile is as it was." if client.cancel() else "No calibration is running.")
    elif show:
        _list(ProfileStore(profile or settings.room().profile), must_exist=profile is not None)
    else:
        change = Change.parse({"action": "teach" if folder else mode, "labels": labels or ()})
        takes = _takes_from(folder, change.labels, settings) if folder else None
        if not profile and client.running():
            _follow(client, client.start(change, takes))
        else:
            _change_file(ProfileStore(profile or settings.room().profile), change, takes or {}, settings)


def guide(client: Client, labels: Sequence[str], seconds: float, delay_s: float, ask: bool = False) -> None:
    """Record these labels live, with instructions on the terminal."""
    change = Change.parse({"action": "record", "labels": labels, "seconds": seconds, "delay_s": delay_s})
    if leaving := vanishing(client.status().profile.seconds, change.labels):
        say(f"With two or more labels, those are the only classes. These will go: {', '.join(leaving)}.")
        say("To keep one, calibrate it too.")
        if ask:
            typer.confirm("Go on?", abort=True, err=True)
    _follow(client, client.calibrate(change.labels, seconds, delay_s))


def _follow(client: Client, job: int) -> None:
    shown = None
    try:
        for progress in client.follow(job):
            if not progress.finished and (news := _headline(progress)) != shown:
                # The bell is for whoever is across the room.
                say(f"\r\033[K\a{news}" if sys.stderr.isatty() else news)
                shown = news
            show_seconds(progress.elapsed_s, progress.total_s)
    except KeyboardInterrupt:
        with suppress(CsiSenseError):
            client.cancel()
        raise CsiSenseError("cancelled; the profile is as it was") from None
    if progress.phase != "done":
        raise CsiSenseError(progress.message)
    _print_report(progress.report)
    say(progress.message)


def _headline(progress: Progress) -> str:
    if progress.label is None:
        return progress.message
    doing = "Recording" if progress.phase == "recording" else "Next:"
    return f"[{progress.step}/{progress.steps}] {doing} {progress.label}. {progress.message}"


def _takes_from(folder: Path, only: Sequence[str], settings: Config) -> Takes:
    recordings = [each for each in find_recordings(folder) if not only or each.label in only]
    if missing := set(only) - {each.label for each in recordings}:
        raise CsiSenseError(f"{folder} has no recordings of {min(missing)!r}")
    with reading((each.path for each in recordings), "Reading") as progress:
        return read_takes(recordings, settings.sensing.sender, alias_of(settings.state_dir), say, progress)


def _change_file(store: ProfileStore, change: Change, takes: Takes, settings: Config) -> None:
    calibrator = Calibrator(store, load_model(settings.model), alias_of(settings.state_dir))
    with store.changing():
        _print_report(calibrator.apply(change, takes))
    say(f"Saved {store.path}")


def _list(store: ProfileStore, must_exist: bool) -> None:
    if must_exist and not store.exists():
        raise CsiSenseError(f"there is no profile at {store.path}")
    manifest = store.manifest()
    for label, takes in manifest.seconds.items():
        typer.echo(f"{label}: {sum(takes):.0f} s in {len(takes)} take{'s' * (len(takes) != 1)}")
    _print_report(manifest.report)
    typer.echo(f"Steps to undo: {len(store.earlier())}")


def _print_report(report: dict[str, Any] | None) -> None:
    typer.echo("\n".join(report["lines"]) if report else "No calibration: the default classes are in use.")
