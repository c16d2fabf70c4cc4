"""`csi-sense replay`"""

from __future__ import annotations

import json
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

import typer

from csi_sense.calibration.changes import load_classes
from csi_sense.capture.files import read_csi
from csi_sense.capture.packets import Tally
from csi_sense.cli.common import (
    ConfigOption,
    JsonOption,
    ModelOption,
    SenderOption,
    StateDirOption,
    counted,
    on_off,
    reading,
    say,
)
from csi_sense.errors import CsiSenseError
from csi_sense.pipeline import Decision, Pipeline, load_model
from csi_sense.pipeline.hops import HOP_S
from csi_sense.service.config import Config, load_config
from csi_sense.service.identity import alias_of


def command(
    files: Annotated[list[Path], typer.Argument(metavar="FILE...", help="Captures; - is standard input.")],
    as_json: JsonOption = False,
    profile: Annotated[Path | None, typer.Option(metavar="PATH", help="Use this calibration.")] = None,
    model: ModelOption = None,
    sender: SenderOption = None,
    config: ConfigOption = None,
    state_dir: StateDirOption = None,
) -> None:
    """Label capture files as the daemon would, each from a cold start.

    Prints each change, or with --json every decision. The installed settings and profile are used only
    if you name them.
    """
    settings = (load_config(config) if config else Config()).with_values(
        {"model": model, "sensing.sender": sender, "state_dir": state_dir}
    )
    network = load_model(settings.model)
    alias = alias_of(settings.state_dir)
    classes = load_classes(profile, network, alias) if profile else None
    failed = False
    with reading(files, "Replaying") as progress:
        for path in files:
            pipeline, tally = Pipeline(network, classes, settings.sensing, alias), Tally()
            decisions = (d for frames in read_csi(path, tally, progress) for d in pipeline.feed(frames))
            try:
                shown = (_printed_as_json if as_json else _printed_on_change)(path, decisions)
                activities = Counter(decision.activity for decision in shown if decision.motion is not None)
            except CsiSenseError as error:
                say(f"csi-sense: {error}")
                failed = True
                continue
            if activities and not as_json:
                shares = (f"{label} {n / activities.total():.0%}" for label, n in activities.most_common())
                print(f"{'in all':>10}  {', '.join(shares)}")
            if tally.cut_off:
                say(f"{path}: cut off inside a packet; its {tally.frames:,} whole frames were used")
            if not activities:
                skipped = counted(pipeline.health()["skipped"])
                say(f"{path}: no decision, as that takes 2 s of usable signal (frames skipped: {skipped})")
    if failed:
        raise typer.Exit(1)


def _printed_as_json(path: Path, decisions: Iterator[Decision]) -> Iterator[Decision]:
    for decision in decisions:
        print(json.dumps({"source": str(path), **decision.as_dict()}))
        yield decision


def _printed_on_change(path: Path, decisions: Iterator[Decision]) -> Iterator[Decision]:
    start, shown = None, None
    for decision in decisions:
        if start is None:
            start = decision.time - HOP_S
            print(f"{path}\n{'time':>10}  {'motion':9}{'presence':10}activity")
        if (state := (decision.motion, decision.presence, decision.activity)) != shown:
            shown = state
            print(f"{decision.time - start:8.2f} s  {on_off(state[0]):9}{on_off(state[1]):10}{state[2]}")
        yield decision
