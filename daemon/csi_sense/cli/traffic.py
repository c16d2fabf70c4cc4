"""`csi-sense traffic`"""

from typing import Annotated, NoReturn

import typer

from csi_sense.config.keys import load_config
from csi_sense.errors import CsiSenseError
from csi_sense.radio import network, traffic
from csi_sense.radio.host import Host
from csi_sense.radio.listening import from_daemon_or_source
from csi_sense.terminal import ConfigOption, say

ROUND_S = 30.0


def command(
    target: Annotated[
        str | None, typer.Argument(help="A mains-powered Wi-Fi device. Default: traffic.target.")
    ] = None,
    rate: Annotated[float | None, typer.Option(help="Pings a second. Default: traffic.rate_hz.")] = None,
    check_only: Annotated[bool, typer.Option("--check", help="End after the check.")] = False,
    service: Annotated[
        bool, typer.Option("--service", help="Skip the check, and end quietly if there is no target.")
    ] = False,
    config: ConfigOption = None,
) -> None:
    """Ping a Wi-Fi device, check that usable frames from the router rise, and keep pinging."""
    settings = load_config(config).with_values({"traffic.target": target, "traffic.rate_hz": rate})
    target, rate = settings.traffic.target, settings.traffic.rate_hz
    if not target:
        if service:
            return
        raise CsiSenseError("name a mains-powered Wi-Fi device, as in `csi-sense traffic 192.168.1.50`")
    router = network.gateway(Host())
    address = traffic.resolve(target, router)
    if not service:
        say(f"Listening for {traffic.CHECK_S:.0f} s without pings, then as long with them.")
        typer.echo(traffic.check(address, rate, from_daemon_or_source(settings), settings.sensing.sender))
    if not check_only:
        say(f"Pinging {address} {rate:g} times a second.")
        _keep_pinging(target, address, rate, router)


def _keep_pinging(target: str, address: str, rate_hz: float, router: str | None) -> NoReturn:
    answered = True
    while True:
        before, answered = answered, bool(traffic.ping(address, rate_hz, ROUND_S).round_trips_s)
        if answered != before:
            say(f"{address} answers again." if answered else f"{address} has stopped answering.")
        if not answered:  # It may have a new address.
            address = traffic.resolve(target, router)
