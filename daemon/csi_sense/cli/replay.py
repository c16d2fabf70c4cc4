"""`csi-sense replay`"""

from __future__ import annotations

import json
import math
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated

import typer

from csi_sense.calibration.changes import load_classes
from csi_sense.capture.files import read_csi
from csi_sense.capture.tally import Tally
from csi_sense.config.keys import Config, load_config
from csi_sense.errors import CsiSenseError
from csi_sense.ipc.identity import alias_of
from csi_sense.pipeline import Decision, Pipeline, load_model
from csi_sense.pipeline.coverage import FAULTS, Blindness
from csi_sense.pipeline.hops import HOP_S
from csi_sense.pipeline.reasons import Reason
from csi_sense.terminal import (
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


@dataclass
class _Summary:
    activities: Counter[str] = field(default_factory=Counter)
    blind: Counter[Reason] = field(default_factory=Counter)
    seconds: float = HOP_S
    last_time: float = math.inf

    def add(self, decision: Decision) -> None:
        self.seconds += max(decision.time - self.last_time, 0)
        self.last_time = decision.time
        if decision.motion is None:
            self.blind[decision.reason] += 1
        else:
            self.activities[decision.activity] += 1

    def shares(self) -> str:
        return ", ".join(
            f"{label} {n / self.activities.total():.0%}" for label, n in self.activities.most_common()
        )

    def why_unknown(self, frames: int, skipped: dict[str, int]) -> str | None:
        hops = self.activities.total() + self.blind.total()
        if fault := max(
            self.blind.keys() & FAULTS.keys(), key=lambda reason: self.blind[reason], default=None
        ):
            why = Blindness(fault, (frames - sum(skipped.values())) / self.seconds).explained()
            return f"unknown for {self.blind.total() / hops:.0%} of the time: {why}"
        if not self.activities:
            return f"no decision, as that takes 2 s of usable signal (frames skipped: {counted(skipped)})"
        return None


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
                summary = _Summary()
                for decision in (_printed_as_json if as_json else _printed_on_change)(path, decisions):
                    summary.add(decision)
            except CsiSenseError as error:
                say(f"csi-sense: {error}")
                failed = True
                continue
            if summary.activities and not as_json:
                print(f"{'in all':>10}  {summary.shares()}")
            if tally.cut_off:
                say(f"{path}: cut off inside a packet; its {tally.frames:,} whole frames were used")
            if remark := summary.why_unknown(tally.frames, pipeline.health()["skipped"]):
                say(f"{path}: {remark}")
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
            print(f"{path}\n{'time':>10}  {'motion':9}{'presence':10}{'activity':14}reason")
        if (state := (decision.motion, decision.presence, decision.activity, decision.reason)) != shown:
            shown = state
            switches = f"{on_off(decision.motion):9}{on_off(decision.presence):10}"
            print(f"{decision.time - start:8.2f} s  {switches}{decision.activity:13} {decision.reason}")
        yield decision
