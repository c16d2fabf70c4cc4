"""`csi-sense radio`"""

from __future__ import annotations

import json
import sys
import time
from pathlib import Path
from typing import Annotated

import typer

from csi_sense.capture.channels import Channel
from csi_sense.config.keys import Config, load_config
from csi_sense.errors import CsiSenseError
from csi_sense.names import format_address
from csi_sense.radio import network
from csi_sense.radio.host import Host
from csi_sense.radio.listening import from_source
from csi_sense.radio.nexutil import Radio
from csi_sense.radio.scan import DWELL_S, SLOW_BEACONS, borrowed, scan
from csi_sense.radio.senders import sender_table
from csi_sense.radio.tunings import EVERY_TUNING, to_search
from csi_sense.radio.wanted import sender_filter, wanted_channel
from csi_sense.radio.watch import Watch
from csi_sense.terminal import ConfigOption, JsonOption, on_off, print_fields, say

app = typer.Typer(help="Tune, scan and arm the Nexmon radio. Needs root.", no_args_is_help=True)

DryRunOption = Annotated[bool, typer.Option("--dry-run", help="Print the changes without making them.")]
IfConfiguredOption = Annotated[
    bool, typer.Option("--if-configured", help="End quietly if the config names no channel.")
]


def _open(config: Path | None, dry_run: bool = False) -> tuple[Config, Radio]:
    settings = load_config(config)
    return settings, Radio(Host(dry_run=True, log=say) if dry_run else Host(), settings.interface)


def _configured_channel(settings: Config, quietly: bool) -> Channel:
    if channel := wanted_channel(settings):
        return channel
    if quietly:
        raise typer.Exit
    raise CsiSenseError("the config has no radio.channel, or no room uses it: run `sudo csi-sense setup`")


@app.command()
def arm(
    channel: Annotated[str | None, typer.Argument(help="Such as 36/80. Default: radio.channel.")] = None,
    every_sender: Annotated[bool, typer.Option("--every-sender", help="Not only the rooms' own.")] = False,
    dry_run: DryRunOption = False,
    if_configured: IfConfiguredOption = False,
    config: ConfigOption = None,
) -> None:
    """Start collecting CSI on a channel.

    Each setting is read back. Where the firmware refuses the width, the next narrower one is taken.
    """
    settings, radio = _open(config, dry_run)
    chosen = Channel.parse(channel) if channel else _configured_channel(settings, if_configured)
    senders = [] if every_sender else sender_filter(settings)
    with radio.held():
        tuned = radio.arm(chosen, senders)
    if tuned != chosen:
        say(f"The firmware refuses {chosen}. Wider frames will be missed; channel 36 works at every width.")
    if not dry_run:
        only = f" from {', '.join(map(format_address, senders))}" if senders else ""
        typer.echo(f"Collecting CSI on {tuned}{only}.")


@app.command()
def status(config: ConfigOption = None) -> None:
    """Show what the firmware says it is doing."""
    _, radio = _open(config)
    with radio.held():
        radio.require_usable()
        state = radio.state()
    print_fields(
        {
            "channel": state.channel,
            "collecting": on_off(state.collecting),
            "monitor": on_off(state.monitoring),
        }
    )


@app.command("scan")
def scan_command(
    channels: Annotated[list[str] | None, typer.Argument(help="Default: all of them.")] = None,
    seconds: Annotated[float, typer.Option(min=0.01, max=60, help="On each channel.")] = DWELL_S,
    as_json: JsonOption = False,
    config: ConfigOption = None,
) -> None:
    """List senders and their channels by usable frames.

    Sensing pauses meanwhile; then the radio goes back to radio.channel.
    """
    settings, radio = _open(config)
    tunings = [tuning for name in channels or () for tuning in to_search(name)] or EVERY_TUNING
    with borrowed(radio, settings), typer.progressbar(tunings, label="Listening", file=sys.stderr) as shown:
        heard = scan(radio, from_source(settings), shown, seconds)
    if not heard:
        raise CsiSenseError(
            f"no sender was heard: {SLOW_BEACONS}; play a video on a Wi-Fi device and try again, "
            "or run `sudo csi-sense radio reload`"
        )
    if not as_json:
        typer.echo(sender_table(heard, network.gateway_hardware_address(radio.host)))
        return
    for sender in heard:
        numbers = {"rate_hz": round(sender.rate_hz, 1), "rssi_dbm": sender.rssi_dbm}
        print(json.dumps({**sender.link.as_dict(), "channel": str(sender.channel), **numbers}))


@app.command()
def reload(dry_run: DryRunOption = False, config: ConfigOption = None) -> None:
    """Restart a crashed or stalled Wi-Fi chip, and arm it again."""
    settings, radio = _open(config, dry_run)
    with radio.held():
        radio.reload()
        if settings.radio.channel:
            radio.arm(settings.radio.channel, sender_filter(settings))
    if not dry_run:
        typer.echo("Reloaded.")


@app.command()
def watch(if_configured: IfConfiguredOption = False, config: ConfigOption = None) -> None:
    """Follow the router's channel and recover a stalled chip."""
    settings, radio = _open(config)
    channel = _configured_channel(settings, if_configured)
    watcher = Watch(radio, from_source(settings), channel, settings, say)
    while True:
        time.sleep(watcher.check())
