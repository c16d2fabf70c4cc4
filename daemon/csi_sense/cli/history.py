"""`csi-sense history`"""

import json
import math
import sys
import time
from collections.abc import Iterator
from itertools import chain, islice
from typing import Annotated

import msgspec
import typer

from csi_sense.config.keys import choose_room, load_config
from csi_sense.config.receivers import find_name
from csi_sense.errors import CsiSenseError, explained
from csi_sense.history.archive import Archive
from csi_sense.history.listing import as_line, write_csv
from csi_sense.history.marking import erase_everything, mark
from csi_sense.history.review import Reviewed, ask_recent, by_the_week
from csi_sense.history.times import parse_moment
from csi_sense.ipc.client import Client
from csi_sense.ipc.history import SENSED, VERDICTS, Kind
from csi_sense.terminal import ConfigOption, JsonOption, RoomOption, StateDirOption, only_one_of, say

WHEN = "last, 03:12, 09:00..17:30, or 10m for the last ten minutes"


def command(
    since: Annotated[
        str, typer.Option(metavar="TIME", help="Such as 12h, 7d, 03:00, yesterday or 2027-01-05.")
    ] = "24h",
    until: Annotated[str | None, typer.Option(metavar="TIME", help="Default: now.")] = None,
    kind: Annotated[
        list[Kind] | None, typer.Option(case_sensitive=False, help="Only this kind. May be repeated.")
    ] = None,
    changes: Annotated[
        bool, typer.Option("--changes", help="Also settings, calibrations and marks.")
    ] = False,
    as_json: JsonOption = False,
    as_csv: Annotated[bool, typer.Option("--csv", help="Print CSV.")] = False,
    nobody: Annotated[str | None, typer.Option(metavar="WHEN", help=f"That was nobody: {WHEN}.")] = None,
    missed: Annotated[str | None, typer.Option(metavar="WHEN", help="Somebody was there unnoticed.")] = None,
    unmark: Annotated[str | None, typer.Option(metavar="WHEN", help="Take marks back.")] = None,
    erase: Annotated[bool, typer.Option("--erase", help="Delete every room's history and clips.")] = False,
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Erase without asking.")] = False,
    room: RoomOption = None,
    config: ConfigOption = None,
    state_dir: StateDirOption = None,
) -> None:
    """List what the sensor has reported, and why. Mark what was wrong, for `csi-sense tune`."""
    marks = {"nobody": nobody, "missed": missed, "unmark": unmark}
    given = {name: when is not None for name, when in marks.items()}
    action = only_one_of({"json": as_json, "csv": as_csv, "erase": erase, **given})
    settings = load_config(config, state_dir)
    archive, client = Archive(settings.state_dir), Client(settings.sockets, room)
    if action == "erase":
        only_one_of({"erase": True, "room": room, "since": since != "24h", "until": until, "kind": kind})
        _confirm_erasing(yes)
        erase_everything(settings.state_dir, client)
        say("History and clips are erased. Backups, and copies that `restore` kept, still have theirs.")
    elif action in marks:
        say(mark(archive, client, VERDICTS.get(action), marks[action] or ""))
        if action in VERDICTS:
            say("`csi-sense tune` proposes settings from the marks.")
    else:
        with explained("--since"):
            start = parse_moment(since, time.time())[0]
        with explained("--until"):
            end = parse_moment(until, time.time())[1] if until else math.inf
            if end < start:
                raise CsiSenseError(f"it is before --since {since}")
        rooms = [each.name for each in settings.all_rooms]
        name = room and (find_name(room, rooms) or choose_room(room, sorted({*rooms, *archive.rooms()})))
        kinds = kind or (tuple(Kind) if changes else SENSED)
        episodes = by_the_week(archive, start, end, name, kinds, ask_recent(Client(settings.sockets)))
        if not _printed(episodes, action, max(map(len, rooms))):
            say(
                "Nothing in that time."
                if archive.folder.exists()
                else f"No history is kept in {archive.folder}."
            )


def _printed(episodes: Iterator[Reviewed], form: str | None, room_width: int) -> bool:
    """Whether there were any."""
    first = list(islice(episodes, 1))
    if form == "csv":
        write_csv(chain(first, episodes), sys.stdout)
    else:
        for episode in chain(first, episodes):
            print(json.dumps(msgspec.to_builtins(episode)) if form else as_line(episode, room_width))
    return bool(first)


def _confirm_erasing(yes: bool) -> None:
    if yes:
        return
    if not sys.stdin.isatty():
        raise CsiSenseError("erasing cannot be undone: add --yes")
    typer.confirm("Erase every room's history, clips and marks?", abort=True, err=True)
