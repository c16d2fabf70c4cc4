"""`csi-sense doctor`"""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated

import typer

from csi_sense.config.file import read_values
from csi_sense.config.keys import SYSTEM_CONFIG, Config, load_config
from csi_sense.doctor.capture import Capture
from csi_sense.doctor.findings import Finding, is_broken, walk
from csi_sense.doctor.live import live_steps
from csi_sense.doctor.report import CONTENTS, is_report, write_report
from csi_sense.doctor.service import LISTEN_S
from csi_sense.errors import CsiSenseError
from csi_sense.radio.host import Host
from csi_sense.terminal import ConfigOption, JsonOption, RoomOption, SenderOption, StateDirOption, say

COLOURS = {"ok": "green", "note": "yellow", "skipped": "yellow", "BROKEN": "red"}


def command(
    file: Annotated[Path | None, typer.Argument(help="Judge this capture, not the live sensor.")] = None,
    seconds: Annotated[float, typer.Option(min=0.5, max=60, help="How long to listen.")] = LISTEN_S,
    report: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Also write a zip file for a bug report.")
    ] = None,
    room: RoomOption = None,
    sender: SenderOption = None,
    as_json: JsonOption = False,
    config: ConfigOption = None,
    state_dir: StateDirOption = None,
) -> None:
    """Walk from board to broker, and print the first broken step with its fix. It changes nothing."""
    if report and file:
        raise CsiSenseError("--report describes the live sensor, so it takes no capture")
    if report and report.exists() and not is_report(report):
        raise CsiSenseError(f"{report} exists, and is no earlier report: name another file")
    settings = Config() if file and not config else load_config(config, state_dir)
    settings, host = settings.with_values({"sensing.sender": sender}), Host()
    steps = Capture(file, settings).steps() if file else live_steps(host, settings, seconds, room)
    findings = print_findings(walk(steps), as_json)
    if report:
        path = config or SYSTEM_CONFIG
        write_report(report, host, settings, read_values(path) if path.exists() else {}, findings)
        say(f"\nWrote {report}, which holds:\n{CONTENTS}")
    if is_broken(findings):
        raise typer.Exit(1)


def print_findings(findings: Iterable[Finding], as_json: bool = False) -> list[Finding]:
    """Each as it comes."""
    printed = []
    for finding in findings:
        coloured = typer.style(finding.verdict, COLOURS[finding.verdict])
        typer.echo(
            json.dumps(vars(finding)) if as_json else finding.line().replace(finding.verdict, coloured, 1)
        )
        printed.append(finding)
    return printed
