"""`csi-sense monitor`"""

import sys
import time
from collections import deque
from collections.abc import Iterable
from typing import Annotated, Any

import typer
from rich.bar import Bar
from rich.console import Group, RenderableType
from rich.live import Live
from rich.panel import Panel
from rich.table import Table
from rich.text import Text

from csi_sense.config.keys import load_config
from csi_sense.errors import CsiSenseError
from csi_sense.ipc.client import Client
from csi_sense.terminal import ConfigOption, StateDirOption, on_off

REFRESH_S = 0.25
BAR_WIDTH = 48
LEVELS = "▁▂▃▄▅▆▇█"


def command(
    seconds: Annotated[float | None, typer.Option(min=0, help="End after this long.")] = None,
    config: ConfigOption = None,
    state_dir: StateDirOption = None,
) -> None:
    """Watch the running daemon: activity, scores, movement and the link. Ctrl-C ends it."""
    client = Client(load_config(config, state_dir).sockets)
    client.status()
    if not sys.stdout.isatty():
        raise CsiSenseError(
            "monitor needs a terminal: use `ssh -t`, or `csi-sense status --json` in a script"
        )
    levels: deque[float | None] = deque(maxlen=BAR_WIDTH)
    end = time.monotonic() + (float("inf") if seconds is None else seconds)
    with Live(auto_refresh=False) as live:
        while time.monotonic() < end:
            try:
                status = client.status()
                levels.append(status["decision"] and status["decision"]["motion_level"])
                live.update(view(status, levels=levels), refresh=True)
            except CsiSenseError as error:  # It may only be restarting.
                live.update(Panel(Text(str(error), "red"), expand=False), refresh=True)
            time.sleep(REFRESH_S)


def view(status: dict[str, Any], title: str = "", levels: Iterable[float | None] = ()) -> RenderableType:
    """A picture of `Client.status()`. `levels` are the latest motion levels, oldest first."""
    decision, health, mqtt = status["decision"] or {}, status["health"], status["mqtt"]
    activity = decision.get("activity", "unknown")
    scores = Table.grid(padding=(0, 2))
    for label in status["labels"]:
        score = decision.get("scores", {}).get(label, 0)
        bar = Bar(1, 0, score, width=BAR_WIDTH, color="green" if label == activity else "blue")
        scores.add_row(Text(label, "bold" if label == activity else ""), bar, f"{score:4.0%}")

    link = health["link"] if status["signal"] else None
    facts = {
        "activity": activity,
        "motion": on_off(decision.get("motion")),
        "presence": on_off(decision.get("presence")),
        "reason": decision.get("reason"),
        "movement": "".join(" " if x is None else LEVELS[round(min(x, 1) * 7)] for x in levels),
        "link": f"{link['sender']}, {link['band']}" if link else "no usable packets: run `csi-sense doctor`",
        "packets": f"{health['packet_rate']:.0f} a second, {health['frames_dropped']:,} dropped",
        "calibration": health["calibration"]["state"].replace("_", " "),
        "mqtt": "connected" if mqtt["connected"] else mqtt["problem"] or "not connected",
    }
    table = Table.grid(padding=(0, 2))
    for name, value in facts.items():
        if value:
            table.add_row(Text(name, "dim"), Text(value, "bold green" if name == "activity" else ""))
    return Panel(Group(table, "", scores), title=Text(title or status["name"]), expand=False)
