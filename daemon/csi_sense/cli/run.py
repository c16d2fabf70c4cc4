"""`csi-sense run`, and `csi-sensed`"""

from __future__ import annotations

import os
from dataclasses import replace
from typing import Annotated

import typer

from csi_sense.config.keys import load_config
from csi_sense.errors import CsiSenseError
from csi_sense.service.daemon import run_daemon
from csi_sense.service.logs import start_logging
from csi_sense.terminal import ConfigOption, StateDirOption, only_one_of, say


def command(
    config: ConfigOption = None,
    interface: Annotated[
        str | None, typer.Option(metavar="NAME", help="Read CSI here. Default: wlan0.")
    ] = None,
    listen: Annotated[
        str | None, typer.Option(metavar="HOST:PORT", help="Receive CSI as UDP instead.")
    ] = None,
    capture: Annotated[
        str | None,
        typer.Option(
            "--input", metavar="FILE", help="Play a capture instead, or read one from - as it comes."
        ),
    ] = None,
    broker: Annotated[str | None, typer.Option(metavar="mqtt://HOST:PORT", help="Publish here.")] = None,
    name: Annotated[str | None, typer.Option("--name", metavar="NAME", help="Default: the host's.")] = None,
    state_dir: StateDirOption = None,
) -> None:
    """Run the daemon in this terminal. Options take precedence over the config file."""
    only_one_of({"interface": interface, "listen": listen, "input": capture})
    try:
        settings = load_config(config, state_dir).with_values(
            {"interface": interface, "listen": listen, "mqtt.broker": broker, "name": name}
        )
        if settings.receivers and (interface or listen):
            raise CsiSenseError("--interface and --listen do not go with a config that has `receivers`")
    except CsiSenseError as error:
        say(f"csi-sense: {error}")
        # Its own status, so that systemd need not keep restarting.
        raise typer.Exit(os.EX_CONFIG) from None
    start_logging()
    run_daemon(replace(settings, listen=None) if interface else settings, capture)
