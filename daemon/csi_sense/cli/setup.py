"""`csi-sense setup`"""

from __future__ import annotations

from pathlib import Path
from typing import Annotated

import typer

from csi_sense.calibration.progress import DEFAULT_DELAY_S, DEFAULT_SECONDS, Change
from csi_sense.cli.calibrate import guide
from csi_sense.cli.doctor import print_findings
from csi_sense.doctor.findings import is_broken
from csi_sense.doctor.findings import walk as walk_steps
from csi_sense.doctor.live import live_steps
from csi_sense.errors import CsiSenseError
from csi_sense.ipc.client import Client
from csi_sense.pipeline.labels import EMPTY
from csi_sense.radio.host import Host
from csi_sense.setup.broker import BrokerFlags
from csi_sense.setup.draft import Draft
from csi_sense.setup.new_room import RoomFlags
from csi_sense.setup.questions import Questions
from csi_sense.setup.router import RouterFlags
from csi_sense.setup.walk import WALK_S, offer_walk_test
from csi_sense.setup.wizard import Wizard
from csi_sense.terminal import say


def _option(metavar: str, help: str) -> typer.models.OptionInfo:
    option: typer.models.OptionInfo = typer.Option(metavar=metavar, help=help, show_default=False)
    return option


def command(
    name: Annotated[str | None, _option("NAME", "The room, as Home Assistant will show it.")] = None,
    broker: Annotated[str | None, _option("URL", "mqtt://HOST:PORT, mqtts://HOST:PORT or none.")] = None,
    username: Annotated[str | None, _option("NAME", "The broker login, or none.")] = None,
    password_file: Annotated[Path | None, _option("FILE", "Holds its password; /dev/stdin works.")] = None,
    ca_file: Annotated[str | None, _option("FILE", "For mqtts, the authority to trust.")] = None,
    country: Annotated[str | None, _option("CODE", "The Wi-Fi country, such as GB.")] = None,
    router: Annotated[str | None, _option("ADDRESS", "Your router's address in `radio scan`.")] = None,
    channel: Annotated[str | None, _option("CHANNEL", "Look for it only here, such as 36/80.")] = None,
    traffic_target: Annotated[str | None, _option("HOST", "A device to ping, broadcast or none.")] = None,
    open_dashboard: Annotated[
        bool | None, typer.Option(help="Let phones on your network use it.", show_default=False)
    ] = None,
    calibrate: Annotated[bool | None, typer.Option(help="Record the empty room.", show_default=False)] = None,
    seconds: Annotated[float, typer.Option(help="Length of that recording.")] = DEFAULT_SECONDS,
    delay: Annotated[float, typer.Option(help="Seconds to leave or reach a room.")] = DEFAULT_DELAY_S,
    walk: Annotated[bool | None, typer.Option(help="End with a walk test.", show_default=False)] = None,
    walk_seconds: Annotated[float, typer.Option(min=5, max=120, help="Length of each walk.")] = WALK_S,
    no_input: Annotated[bool, typer.Option("--no-input", help="Keep what no flag answers.")] = False,
) -> None:
    """Set up the installed service: broker, router or boards, traffic and rooms. Needs root.

    Each answer is tested before anything is saved. Run it again to change one; Enter keeps the others.
    """
    draft, questions = Draft(Host()), Questions(asks=not no_input)
    Change("record", (EMPTY,), seconds, delay).checked()
    Wizard(
        draft,
        questions,
        name,
        BrokerFlags(broker, username, password_file, ca_file),
        RouterFlags(country, router, channel, traffic_target),
        RoomFlags(seconds=walk_seconds, delay_s=delay),
        open_dashboard,
    ).run()

    config, calibrated = draft.config, True
    rooms = [Client(config.sockets, room.name) for room in config.all_rooms]
    for client in rooms:
        question = f"Record {client.room} empty? You get {delay:g} s to leave, and stay out {seconds:g} s"
        try:
            if questions.confirm(question, calibrate, EMPTY not in client.status().profile.seconds):
                guide(client, [EMPTY], seconds, delay)
        except CsiSenseError as error:  # Just when doctor is needed most.
            say(f"Not calibrated: {error}")
            calibrated = False
            break
    if is_broken(print_findings(walk_steps(live_steps(draft.host, config)))) or not calibrated:
        raise typer.Exit(1)
    seen = [offer_walk_test(questions, walk, client, walk_seconds, delay) for client in rooms]
    if draft.has_dashboard:
        say("`csi-sense dashboard` prints the link to the live page.")
    if not all(seen):
        raise typer.Exit(1)
