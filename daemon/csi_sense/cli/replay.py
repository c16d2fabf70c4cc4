"""`csi-sense replay`"""

from __future__ import annotations

import json
import math
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Annotated

import typer

from csi_sense.calibration.changes import load_classes
from csi_sense.capture.files import read_csi
from csi_sense.capture.tally import Tally
from csi_sense.config.keys import PARSERS, Config, load_config
from csi_sense.config.rooms import MOST_LINKS_A_ROOM
from csi_sense.errors import CsiSenseError, explained
from csi_sense.ipc.identity import alias_of
from csi_sense.pipeline import Decision, Pipeline, load_model
from csi_sense.pipeline.coverage import FAULTS, Blindness
from csi_sense.pipeline.hops import HOP_S
from csi_sense.pipeline.reasons import Reason
from csi_sense.pipeline.together import Together, file_links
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

    def why_unknown(self, frames: int, skipped: dict[str, int], links: int) -> str | None:
        hops = self.activities.total() + self.blind.total()
        faults = Counter({reason: count for reason, count in self.blind.items() if reason in FAULTS})
        if faults:
            rate_hz = (frames - sum(skipped.values())) / self.seconds / links
            why = Blindness.on_the_whole(faults.most_common(1)[0][0], rate_hz).explained()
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
    sensitivity: Annotated[str | None, typer.Option(metavar="0..1", help="In place of the config's.")] = None,
    together: Annotated[
        bool, typer.Option("--together", help="The files are one room's receivers, recorded at once.")
    ] = False,
    room: Annotated[str | None, typer.Option(metavar="NAME", help="Use its settings in --config.")] = None,
    config: ConfigOption = None,
    state_dir: StateDirOption = None,
) -> None:
    """Label capture files as the daemon would, each from a cold start.

    Prints each change, or with --json every decision. The installed settings and profile are used only
    if you name them.
    """
    if together and len(files) > MOST_LINKS_A_ROOM:
        raise CsiSenseError(f"--together takes {MOST_LINKS_A_ROOM} files at most, as a room does links")
    if together and len({path.resolve() for path in files}) < len(files):
        raise CsiSenseError("--together names a file twice, which would count its evidence twice")
    settings = (load_config(config) if config else Config()).with_values(
        {"model": model, "sensing.sender": sender, "state_dir": state_dir}
    )
    sensing = settings.room(room).sensing if room else settings.sensing
    if sensitivity is not None:
        with explained("--sensitivity"):
            sensing = replace(sensing, sensitivity=PARSERS["sensing.sensitivity"](sensitivity))
    network = load_model(settings.model)
    alias = alias_of(settings.state_dir)
    classes = load_classes(profile, network) if profile else None
    failed = False
    with reading(files, "Replaying") as progress:
        for paths in [files] if together else [[path] for path in files]:
            links = file_links(len(paths), sensing.sender)
            pipeline = Pipeline(network, classes, sensing, alias, links=links)
            try:
                _replay(paths, pipeline, progress, as_json)
            except CsiSenseError as error:
                say(f"csi-sense: {error}")
                failed = True
    if failed:
        raise typer.Exit(1)


def _replay(
    paths: list[Path], pipeline: Pipeline, progress: Callable[[int], None] | None, as_json: bool
) -> None:
    source, summary = " + ".join(map(str, paths)), _Summary()
    tallies = {path: Tally() for path in paths}
    recordings = Together([read_csi(path, tally, progress) for path, tally in tallies.items()])
    printed = _printed_as_json if as_json else _printed_on_change
    for decision in printed(source, recordings.through(pipeline)):
        summary.add(decision)
    if summary.activities and not as_json:
        print(f"{'in all':>10}  {summary.shares()}")
    for place in recordings.shifted:
        say(f"{paths[place]}: its clock is not that of {paths[0]}, so the two were started together")
    for path, tally in tallies.items():
        if tally.cut_off:
            say(f"{path}: cut off inside a packet; its {tally.frames:,} whole frames were used")
    frames = sum(tally.frames for tally in tallies.values())
    if remark := summary.why_unknown(frames, pipeline.checkup().skipped, len(paths)):
        say(f"{source}: {remark}")


def _printed_as_json(source: str, decisions: Iterator[Decision]) -> Iterator[Decision]:
    for decision in decisions:
        print(json.dumps({"source": source, **decision.as_dict()}))
        yield decision


def _printed_on_change(source: str, decisions: Iterator[Decision]) -> Iterator[Decision]:
    start, shown = None, None
    for decision in decisions:
        if start is None:
            start = decision.time - HOP_S
            print(f"{source}\n{'time':>10}  {'motion':9}{'presence':10}{'activity':14}reason")
        if (state := (decision.motion, decision.presence, decision.activity, decision.reason)) != shown:
            shown = state
            switches = f"{on_off(decision.motion):9}{on_off(decision.presence):10}"
            print(f"{decision.time - start:8.2f} s  {switches}{decision.activity:13} {decision.reason}")
        yield decision
