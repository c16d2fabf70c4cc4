"""`csi-sense radio`"""

from __future__ import annotations

import json
import sys
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Annotated

import typer

from csi_sense.capture.channels import Channel
from csi_sense.config.keys import Config, load_config
from csi_sense.errors import CsiSenseError
from csi_sense.radio import network
from csi_sense.radio.host import Host
from csi_sense.radio.listening import from_source
from csi_sense.radio.nexutil import Radio
from csi_sense.radio.scan import DWELL_S, EVERY_CHANNEL, scan
from csi_sense.radio.senders import Sender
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
    if settings.radio.channel:
        return settings.radio.channel
    if quietly:
        raise typer.Exit
    raise CsiSenseError("the config has no radio.channel: run `sudo csi-sense setup`")


@app.command()
def arm(
    channel: Annotated[str | None, typer.Argument(help="Such as 36/80. Default: radio.channel.")] = None,
    dry_run: DryRunOption = False,
    if_configured: IfConfiguredOption = False,
    config: ConfigOption = None,
) -> None:
    """Start collecting CSI on a channel.

    It covers every sender, and each setting is read back.
    """
    settings, radio = _open(config, dry_run)
    chosen = Channel.parse(channel) if channel else _configured_channel(settings, if_configured)
    with radio.held():
        radio.arm(chosen)
    if not dry_run:
        typer.echo(f"Collecting CSI on {chosen}.")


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
    heard = scan_and_return(settings, radio, [Channel.parse(text) for text in channels or ()], seconds)
    if not as_json:
        print_senders(heard, network.gateway_hardware_address(radio.host))
        return
    for sender in heard:
        numbers = {"rate_hz": round(sender.rate_hz, 1), "rssi_dbm": sender.rssi_dbm}
        print(json.dumps({**sender.link.as_dict(), "channel": str(sender.channel), **numbers}))


def scan_and_return(
    settings: Config, radio: Radio, channels: Sequence[Channel], seconds: float = DWELL_S
) -> list[Sender]:
    progress = typer.progressbar(channels or EVERY_CHANNEL, label="Listening", file=sys.stderr)
    with radio.held():
        radio.wake()
        try:
            with progress as shown:
                heard = scan(radio, from_source(settings), shown, seconds)
        finally:
            if settings.radio.channel:
                with suppress(CsiSenseError):  # It would hide the scan's own failure, and `watch` retries.
                    radio.tune(settings.radio.channel)
    if not heard:
        raise CsiSenseError(
            "no sender was heard: play a video on a Wi-Fi device and try again (old 2.4 GHz beacons give "
            "no CSI), or run `sudo csi-sense radio reload`"
        )
    return heard


def print_senders(heard: Sequence[Sender], gateway: int | None) -> None:
    typer.echo(f"{'':4}{'sender':19}{'channel':9}{'frames/s':>8}{'dBm':>6}  band")
    for number, sender in enumerate(heard, 1):
        figures = f"{sender.channel!s:9}{sender.rate_hz:8.0f}{sender.rssi_dbm or '':6}"
        hint = "  (looks like your router)" if sender.resembles(gateway) else ""
        typer.echo(f"{number:2}  {sender.address:19}{figures}  {sender.link.band}{hint}")


@app.command()
def reload(dry_run: DryRunOption = False, config: ConfigOption = None) -> None:
    """Restart a crashed or stalled Wi-Fi chip, and arm it again."""
    settings, radio = _open(config, dry_run)
    with radio.held():
        radio.reload()
        if settings.radio.channel:
            radio.arm(settings.radio.channel)
    if not dry_run:
        typer.echo("Reloaded.")


@app.command()
def watch(if_configured: IfConfiguredOption = False, config: ConfigOption = None) -> None:
    """Follow the router's channel and recover a stalled chip."""
    settings, radio = _open(config)
    channel = _configured_channel(settings, if_configured)
    watcher = Watch(radio, from_source(settings), channel, settings.sensing.sender, say)
    while True:
        time.sleep(watcher.check())
