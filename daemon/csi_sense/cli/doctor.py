"""`csi-sense doctor`"""

import json
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Annotated

import typer

from csi_sense.config.keys import Config, load_config
from csi_sense.doctor.capture import Capture
from csi_sense.doctor.findings import Step, walk
from csi_sense.doctor.hardware import Hardware
from csi_sense.doctor.service import LISTEN_S, Service
from csi_sense.errors import CsiSenseError
from csi_sense.ipc.client import Client
from csi_sense.radio.host import Host
from csi_sense.terminal import ConfigOption, JsonOption, SenderOption, StateDirOption

COLOURS = {"ok": "green", "note": "yellow", "skipped": "yellow", "BROKEN": "red"}


def command(
    file: Annotated[Path | None, typer.Argument(help="Judge this capture, not the live sensor.")] = None,
    seconds: Annotated[float, typer.Option(min=0.5, max=60, help="How long to listen.")] = LISTEN_S,
    sender: SenderOption = None,
    as_json: JsonOption = False,
    config: ConfigOption = None,
    state_dir: StateDirOption = None,
) -> None:
    """Walk from board to broker, and print the first broken step with its fix. It changes nothing."""
    settings = Config() if file and not config else load_config(config, state_dir)
    settings = settings.with_values({"sensing.sender": sender})
    report(Capture(file, settings).steps() if file else live_steps(Host(), settings, seconds), as_json)


def live_steps(host: Host, config: Config, seconds: float = LISTEN_S) -> list[Step]:
    client = Client(config.sockets)
    hardware = Hardware(host, config).steps() if uses_own_radio(config) else []
    with suppress(CsiSenseError):  # The daemon's own step reports it.
        # A daemon started with --input or --listen has its frames from elsewhere, whatever the config says.
        if not config.radio.channel and client.status().source != config.interface:
            hardware = []
    return [*hardware, *Service(host, config, seconds).steps()]


def uses_own_radio(config: Config) -> bool:
    """With `listen` and no channel, the frames come from another machine."""
    return config.listen is None or config.radio.channel is not None


def report(steps: Iterable[Step], as_json: bool = False) -> None:
    for finding in walk(steps):
        verdict = typer.style(f"{finding.verdict:9}", COLOURS[finding.verdict])
        typer.echo(json.dumps(vars(finding)) if as_json else f"{verdict}{finding.step:13}{finding.detail}")
        if finding.verdict == "BROKEN":
            raise typer.Exit(1)
