"""`csi-sense room`"""

import json
import shlex
from typing import Annotated

import typer

from csi_sense.config.keys import load_config
from csi_sense.config.rooms import link_text
from csi_sense.ipc.client import Client
from csi_sense.radio.host import Host
from csi_sense.setup.draft import Draft
from csi_sense.setup.new_room import NewRoom, RoomFlags
from csi_sense.setup.questions import Questions
from csi_sense.setup.rooms import remove_room
from csi_sense.setup.walk import WALK_DELAY_S, WALK_S, walk_test
from csi_sense.terminal import ConfigOption, JsonOption, RoomOption, StateDirOption, say

app = typer.Typer(help="Add, list, test and remove rooms.", no_args_is_help=True)

NameArgument = Annotated[str, typer.Argument(metavar="NAME", help="The room, as Home Assistant shows it.")]
SecondsOption = Annotated[float, typer.Option("--seconds", min=5, max=120, help="Length of the walk.")]
DelayOption = Annotated[float, typer.Option("--delay", min=0, max=600, help="Seconds to get to the room.")]


@app.command()
def add(
    name: NameArgument,
    serial: Annotated[
        list[str] | None, typer.Option(metavar="PORT", help="Try only this board; repeatable.")
    ] = None,
    baud: Annotated[int | None, typer.Option(metavar="RATE", help="For new boards. Default: 921600.")] = None,
    listen: Annotated[
        str | None, typer.Option(metavar="HOST:PORT", help="Try only the board that sends here.")
    ] = None,
    only_from: Annotated[
        str | None, typer.Option("--from", metavar="IP", help="That board's address.")
    ] = None,
    seconds: SecondsOption = WALK_S,
    delay: DelayOption = WALK_DELAY_S,
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Take the proposed links.")] = False,
    config: ConfigOption = None,
) -> None:
    """Walk in a room, and give it the links that notice. A room that exists gains them.

    It tries the config's receivers, and looks for new ESP32 boards on USB and on the network.
    """
    draft = Draft(Host(), config)
    flags = RoomFlags(serial or (), baud, listen, only_from, seconds, delay)
    NewRoom(draft, Questions(asks=not yes), flags, name).add()
    draft.save()
    draft.restart_service()
    say(f"Next, from outside the room: csi-sense calibrate empty --room {shlex.quote(name)}")


@app.command("list")
def list_command(as_json: JsonOption = False, config: ConfigOption = None) -> None:
    """Show each room's links, and where their receivers are."""
    settings = load_config(config)
    for room in settings.all_rooms:
        links = [
            {"link": link_text(link).lstrip("/"), "source": str(settings.sources[link.receiver])}
            for link in room.links
        ]
        if as_json:
            print(json.dumps({"name": room.name, "links": links, "folder": str(room.folder)}))
        else:
            shown = (f"{each['link'] or 'the best sender'} on {each['source']}" for each in links)
            typer.echo(f"{room.name}: {', '.join(shown)}")


@app.command()
def walk(
    name: Annotated[str | None, typer.Argument(metavar="NAME", help="Where there are several.")] = None,
    seconds: SecondsOption = WALK_S,
    delay: DelayOption = WALK_DELAY_S,
    room: RoomOption = None,
    config: ConfigOption = None,
    state_dir: StateDirOption = None,
) -> None:
    """Walk in a room, and learn whether the running daemon saw it, and by what margin."""
    walk_test(Client(load_config(config, state_dir).sockets, name or room), seconds, delay)


@app.command()
def remove(name: NameArgument, config: ConfigOption = None) -> None:
    """Stop sensing a room. Its calibration stays, and comes back with its name."""
    draft = Draft(Host(), config)
    freed = remove_room(draft, name)
    draft.save()
    draft.restart_service()
    if freed:
        say(f"These receivers went with it: {', '.join(freed)}.")
