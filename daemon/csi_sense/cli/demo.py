"""`csi-sense demo`"""

from __future__ import annotations

import time
from collections.abc import Iterator
from importlib import import_module
from pathlib import Path
from typing import Annotated

import typer
from rich.live import Live

from csi_sense.cli.monitor import Screen
from csi_sense.demo.cast import played, radios
from csi_sense.demo.script import scene_at
from csi_sense.demo.stage import stage
from csi_sense.terminal import needing_extra, say

REDRAW_S = 0.25


def command(
    file: Annotated[Path | None, typer.Argument(metavar="FILE", help="Play this capture instead.")] = None,
    seconds: Annotated[float, typer.Option(min=1, help="End after this long at the latest.")] = 120,
) -> None:
    """Watch a simulated person go, as UDP packets, through the real daemon and an MQTT broker.

    One room has a Pi and the other an ESP32. It takes about a minute, and touches no installed config,
    profile or broker.
    """
    with needing_extra("demo"):
        import_module("amqtt")
    cast = radios(file, seconds)
    say("Starting a daemon and a broker, on this machine only.")
    screen = Screen()
    with stage(cast) as running, Live(auto_refresh=False, transient=True) as live:
        start, shown, redraw_due = time.monotonic(), "", 0.0
        for elapsed_s in _to_the_end(played(cast, running.udp_ports)):
            scene = f"playing {file.name}" if file else f"simulated: {scene_at(elapsed_s)}"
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


def _to_the_end(elapsed: Iterator[float]) -> Iterator[float]:
    elapsed_s = 0.0
    for elapsed_s in elapsed:
        yield elapsed_s
    # The last decision is still on its way through the broker.
    time.sleep(0.5)
    yield elapsed_s
