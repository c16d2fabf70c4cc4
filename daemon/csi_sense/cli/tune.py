"""`csi-sense tune`"""

import json
import sys
import time
from typing import Annotated

import msgspec
import typer

from csi_sense.config.keys import PARSERS, load_config
from csi_sense.errors import explained
from csi_sense.history import retuning
from csi_sense.history.times import parse_moment
from csi_sense.history.tuning import proposal_for
from csi_sense.ipc.client import Client
from csi_sense.terminal import ConfigOption, JsonOption, RoomOption, StateDirOption, only_one_of, say


def command(
    since: Annotated[str, typer.Option(metavar="TIME", help="Use the history from then on.")] = "30d",
    sensitivity: Annotated[
        str | None, typer.Option(metavar="0..1", help="Tell the price of this one instead.")
    ] = None,
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Apply it without asking.")] = False,
    undo: Annotated[bool, typer.Option("--undo", help="Take the last tuning back.")] = False,
    as_json: JsonOption = False,
    room: RoomOption = None,
    config: ConfigOption = None,
    state_dir: StateDirOption = None,
) -> None:
    """Replay the marked and the ordinary clips under other settings, and propose a change with its price."""
    only_one_of({"undo": undo, "sensitivity": sensitivity})
    settings = load_config(config, state_dir)
    client = Client(settings.sockets, room)
    if undo:
        say(retuning.undo(settings, client))
        return
    with explained("--since"):
        start = parse_moment(since, time.time())[0]
    with explained("--sensitivity"):
        wanted = None if sensitivity is None else PARSERS["sensing.sensitivity"](sensitivity)
    if sys.stderr.isatty():
        say("Replaying clips...")
    proposal = proposal_for(settings, client, start, wanted)
    typer.echo(json.dumps(msgspec.to_builtins(proposal)) if as_json else "\n".join(proposal.lines))
    if not proposal.settings:
        return
    asks = sys.stdin.isatty() and not as_json
    if yes or (asks and typer.confirm("Apply it?", err=True)):
        retuning.apply(client, proposal.settings)
        say("In use. `csi-sense tune --undo` takes it back.")
    else:
        say("Nothing was changed." + ("" if asks else " --yes applies it."))
