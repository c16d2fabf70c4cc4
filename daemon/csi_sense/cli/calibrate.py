"""`csi-sense calibrate`"""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterable, Sequence
from contextlib import ExitStack, suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Annotated, cast

import typer

from csi_sense.calibration.changes import Calibrator
from csi_sense.calibration.folders import read_offers, recordings_in
from csi_sense.calibration.guide import guided_labels
from csi_sense.calibration.offers import Offer
from csi_sense.calibration.progress import DEFAULT_DELAY_S, DEFAULT_SECONDS, Action, Change, Progress
from csi_sense.calibration.store import ProfileStore
from csi_sense.calibration.wording import amount, link_name, take_name
from csi_sense.config.keys import Config, load_config
from csi_sense.errors import CsiSenseError
from csi_sense.ipc.client import Client
from csi_sense.ipc.identity import alias_of
from csi_sense.pipeline import load_model
from csi_sense.pipeline.stand_ins import keyless_stand_in
from csi_sense.terminal import (
    ConfigOption,
    ModelOption,
    RoomOption,
    SenderOption,
    StateDirOption,
    only_one_of,
    reading,
    say,
    show_seconds,
)

ACTIONS = {None: "record", "from": "teach", "mark-not-person": "not_person", "mark-person": "person"}
"""Of the options that are not named as theirs."""

Apply = Callable[[Change, Iterable[Offer] | None], Progress]


def _flag(name: str, purpose: str) -> typer.models.OptionInfo:
    return cast(typer.models.OptionInfo, typer.Option(name, help=purpose))


Labels = Annotated[list[str] | None, typer.Argument(metavar="LABEL...", help="Such as empty or sitting.")]
Yes = Annotated[bool, typer.Option("--yes", "-y", help="Save it even if other labels get worse.")]
Folder = Annotated[
    Path | None, typer.Option("--from", metavar="DIR", help="Learn from DIR/<label>/* instead.")
]
Profile = Annotated[Path | None, typer.Option(metavar="PATH", help="Work on this profile, not the daemon's.")]


def command(
    labels: Labels = None,
    seconds: Annotated[float, typer.Option(help="Length of each live take.")] = DEFAULT_SECONDS,
    delay: Annotated[float, typer.Option(help="Seconds to get into place before each.")] = DEFAULT_DELAY_S,
    folder: Folder = None,
    replaces: Annotated[bool, _flag("--replace", "The labels taught lose their earlier takes.")] = False,
    not_person: Annotated[bool, _flag("--not-person", "The labels taught are things or pets.")] = False,
    yes: Yes = False,
    show: Annotated[bool, _flag("--list", "Show the labels, their takes and the last check.")] = False,
    remove: Annotated[bool, _flag("--remove", "Forget the labels named.")] = False,
    rename: Annotated[bool, _flag("--rename", "Give the first label the second name.")] = False,
    merge: Annotated[bool, _flag("--merge", "Move the labels' takes to the last one named.")] = False,
    mark: Annotated[bool, _flag("--mark-not-person", "Make taught labels things or pets.")] = False,
    person: Annotated[bool, _flag("--mark-person", "Make them people again.")] = False,
    defaults: Annotated[bool, _flag("--defaults", "Bring back default classes that are gone.")] = False,
    reset: Annotated[bool, _flag("--reset", "Forget everything that was taught.")] = False,
    undo: Annotated[bool, _flag("--undo", "Take back the last change.")] = False,
    redo: Annotated[bool, _flag("--redo", "Make the last undone change again.")] = False,
    insist: Annotated[bool, _flag("--insist", "Save the change that was held back.")] = False,
    cancel: Annotated[bool, _flag("--cancel", "Stop a running calibration.")] = False,
    profile: Profile = None,
    room: RoomOption = None,
    sender: SenderOption = None,
    model: ModelOption = None,
    config: ConfigOption = None,
    state_dir: StateDirOption = None,
) -> None:
    """Teach the sensor your room and your activities.

    Records each LABEL live through the running daemon; without any, the default classes. Teaching adds:
    every other class and take stays. `csi-sense calibrate empty` alone tunes the defaults to your room.
    """
    with_labels = {"from": folder, "remove": remove, "rename": rename, "merge": merge}
    with_labels |= {"mark-not-person": mark, "mark-person": person}
    without = {"list": show, "defaults": defaults, "reset": reset, "undo": undo, "redo": redo}
    without |= {"insist": insist, "cancel": cancel}
    mode = only_one_of(with_labels | without)
    if labels and mode in without:
        raise CsiSenseError(f"--{mode} takes no labels")
    if mode in (None, "cancel") and profile:
        raise CsiSenseError("live calibration changes the daemon's own profile; --profile goes with --from")
    if (model and not profile) or (sender and not folder):
        raise CsiSenseError("--model goes with --profile and --sender with --from; the daemon has its config")
    if (replaces or not_person) and mode not in (None, "from"):
        raise CsiSenseError(f"--replace and --not-person go with teaching, not with --{mode}")
    if profile and not folder and not ProfileStore(profile).exists():
        raise CsiSenseError(f"there is no profile at {profile}")
    if profile and reset:
        ProfileStore(profile).refuse_another_kind_of_file()
    settings = (Config() if profile and not config else load_config(config)).with_values(
        {"model": model, "sensing.sender": sender, "state_dir": state_dir}
    )
    client = Client(settings.sockets, room)
    if cancel:
        say("Cancelled; the profile is as it was." if client.cancel() else "There is nothing to cancel.")
        return
    if show:
        _list(ProfileStore(profile or settings.room(room).profile))
        return
    action = cast(Action, ACTIONS.get(mode, mode))
    named = tuple(labels or (() if mode or not_person else guided_labels()))
    change = Change(action, named, seconds, delay, mode is None, replaces, not_person, yes).checked()
    apply: Apply = partial(_through_daemon, client)
    if profile or (mode and not client.running()):
        apply = partial(_on_file, ProfileStore(profile or settings.room(room).profile), settings)
    with ExitStack() as stack:
        offers = None
        if folder:
            recordings = recordings_in(folder, change.labels)
            progress = stack.enter_context(reading((each.path for each in recordings), "Reading"))
            pinned = settings.sensing.sender if sender or profile else _pinned(settings, room)
            offers = read_offers(recordings, pinned, alias_of(settings.state_dir), say, progress)
        outcome = apply(change, offers)
    _conclude(outcome, apply)


def _pinned(settings: Config, room: str | None) -> int | None:
    first, *others = settings.room(room).links
    return None if others else first.sender


def guide(client: Client, labels: Sequence[str], seconds: float, delay_s: float) -> None:
    """Record these labels live, with instructions on the terminal."""
    apply = partial(_through_daemon, client)
    _conclude(apply(Change("record", tuple(labels), seconds, delay_s, attended=True), None), apply)


def _conclude(outcome: Progress, apply: Apply) -> None:
    if outcome.report and (outcome.changed or outcome.phase == "held"):
        typer.echo("\n".join(outcome.report.lines))
    if outcome.phase == "done":
        typer.echo(outcome.message)
    elif outcome.phase != "held":
        raise CsiSenseError(outcome.message)
    elif sys.stdin.isatty() and typer.confirm(f"{outcome.message} Save it anyway?", err=True):
        typer.echo(apply(Change("insist"), None).message)
    else:
        raise CsiSenseError(f"{outcome.message} To save it anyway, run `csi-sense calibrate --insist`.")


def _on_file(
    store: ProfileStore, settings: Config, change: Change, offers: Iterable[Offer] | None
) -> Progress:
    alias = alias_of(settings.state_dir) or keyless_stand_in
    with store.changing():
        outcome = Calibrator(store, load_model(settings.model), alias).apply(change, offers or ())
    return replace(outcome, message=f"{outcome.message} Saved {store.path}") if outcome.changed else outcome


def _through_daemon(client: Client, change: Change, offers: Iterable[Offer] | None) -> Progress:
    job, shown = client.start(change, offers), None
    try:
        for progress in client.follow(job):
            if not progress.finished and (news := _headline(progress)) != shown:
                # The bell is for whoever is across the room.
                say(f"\r\033[K\a{news}" if sys.stderr.isatty() else news)
                shown = news
            show_seconds(progress.elapsed_s, progress.total_s)
    except KeyboardInterrupt:
        with suppress(CsiSenseError):
            if not client.cancel():
                raise typer.Abort from None
        raise CsiSenseError("cancelled; the profile is as it was") from None
    return progress


def _headline(progress: Progress) -> str:
    if progress.label is None:
        return progress.message
    doing = "Recording" if progress.phase == "recording" else "Next:"
    return f"[{progress.step}/{progress.steps}] {doing} {progress.label}. {progress.message}"


def _list(store: ProfileStore) -> None:
    manifest = store.manifest()
    contents = manifest.contents
    for label in contents.labels:
        kind = " (not a person)" if label in contents.not_people else ""
        typer.echo(f"{label}: {amount(contents.of(label))}{kind}")
        for take in contents.of(label):
            typer.echo(f"  {take.used_s:.0f} s, {take_name(take)}, on {link_name(take)}")
    if not contents.takes:
        typer.echo("No calibration: the default classes are in use.")
    if contents.removed_defaults or not contents.has_defaults:
        gone = ", ".join(contents.removed_defaults) if contents.has_defaults else "all"
        typer.echo(f"Default classes left out: {gone}")
    for line in manifest.check.lines if manifest.check else ():
        typer.echo(line)
    typer.echo(f"Steps to undo: {len(store.earlier())}")
    for option, change in {"undo": store.to_undo(), "redo": store.to_redo(), "insist": store.held()}.items():
        if change:
            typer.echo(f"--{option}: {change}")
