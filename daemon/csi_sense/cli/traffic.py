"""`csi-sense traffic`"""

from typing import Annotated

import typer

from csi_sense.config.keys import load_config
from csi_sense.errors import CsiSenseError
from csi_sense.radio.host import Host
from csi_sense.radio.listening import from_daemon_or_source
from csi_sense.radio.traffic import CHECK_S, check, keep_sending, traffic_for
from csi_sense.terminal import ConfigOption, say


def command(
    target: Annotated[
        str | None,
        typer.Argument(help="A mains-powered Wi-Fi device, or broadcast. Default: traffic.target."),
    ] = None,
    rate: Annotated[float | None, typer.Option(help="Packets a second. Default: traffic.rate_hz.")] = None,
    check_only: Annotated[bool, typer.Option("--check", help="End after the check.")] = False,
    service: Annotated[
        bool, typer.Option("--service", help="Skip the check, and end quietly if there is no target.")
    ] = False,
    config: ConfigOption = None,
) -> None:
    """Ping a Wi-Fi device or broadcast, check that usable frames from the router rise, and keep sending."""
    settings = load_config(config).with_values({"traffic.target": target, "traffic.rate_hz": rate})
    host = Host()
    if not (traffic := traffic_for(settings, host)):
        if service:
            return
        raise CsiSenseError(
            "name a mains-powered Wi-Fi device or `broadcast`: `csi-sense traffic 192.168.1.50`"
        )
    if not service:
        say(f"Listening for {CHECK_S:.0f} s without the traffic, then as long with it.")
        typer.echo(check(traffic, from_daemon_or_source(settings), settings.sensing.sender))
    if not check_only:
        say(f"{traffic} {traffic.rate_hz:g} times a second. {traffic.cost}")
        keep_sending(settings, host, say)
