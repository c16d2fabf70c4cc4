"""`csi-sense demo`"""

from __future__ import annotations

import time
from collections.abc import Iterator
from importlib import import_module
from itertools import accumulate
from pathlib import Path
from typing import Annotated

import typer
from rich.live import Live

from csi_sense.capture.files import read_csi
from csi_sense.capture.frames import Frames, first_seconds
from csi_sense.capture.playback import paced, sent_as_udp
from csi_sense.cli.monitor import Screen
from csi_sense.demo.script import SCRIPT
from csi_sense.demo.stage import stage
from csi_sense.simulation import simulate
from csi_sense.terminal import needing_extra, say

REDRAW_S = 0.25


def command(
    file: Annotated[Path | None, typer.Argument(metavar="FILE", help="Play this capture instead.")] = None,
    seconds: Annotated[float, typer.Option(min=1, help="End after this long at the latest.")] = 120,
) -> None:
    """Watch a simulated person go, as UDP packets, through the real daemon and an MQTT broker.

    It takes about a minute, and touches no installed config, profile or broker.
    """
    with needing_extra("demo"):
        import_module("amqtt")
    # Made beforehand, so that a bad file fails at once and a slow machine keeps the pace.
    batches = list(first_seconds(read_csi(file) if file else simulate(SCRIPT), seconds))
    say("Starting a daemon and a broker, on this machine only.")
    screen = Screen()
    with stage() as running, Live(auto_refresh=False, transient=True) as live:
        start, shown, redraw_due = time.monotonic(), "", 0.0
        for frames in _played(batches, running.udp_port):
            scene = f"playing {file.name}" if file else f"simulated: {_scripted(frames, batches[0])}"
            lines = [] if scene == shown else [scene]
            while running.subscriber.inbox:
                lines.append("  MQTT {} {}".format(*running.subscriber.inbox.popleft()))
            for line in lines:
                live.console.print(
                    f"{time.monotonic() - start:5.1f} s  {line}", markup=False, highlight=False
                )
            shown = scene
            if live.console.is_terminal and time.monotonic() >= redraw_due:
                redraw_due = time.monotonic() + REDRAW_S
                live.update(screen.draw(running.client.statuses(), scene), refresh=True)
    say("That was the real daemon. The README says how to put it on a Pi.")


def _played(batches: list[Frames], port: int) -> Iterator[Frames]:
    """The daemon stamps packets as they arrive, so they go in small pieces."""
    yield from sent_as_udp(paced(batches, step_s=0.01), port)
    # The last decision is still on its way through the broker.
    time.sleep(0.5)
    yield batches[-1][-1:]


def _scripted(frames: Frames, first: Frames) -> str:
    ends = accumulate(seconds for _, seconds in SCRIPT)
    elapsed_s = frames.time[-1] - first.time[0]
    return next((step[0] for step, end in zip(SCRIPT, ends, strict=True) if elapsed_s < end), SCRIPT[-1][0])
