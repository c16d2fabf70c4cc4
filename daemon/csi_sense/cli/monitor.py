"""`csi-sense monitor`"""

import sys
import time
from collections import defaultdict, deque
from collections.abc import Sequence
from typing import Annotated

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
from csi_sense.ipc.status import Status
from csi_sense.pipeline.decisions import Decision
from csi_sense.pipeline.reasons import Reason
from csi_sense.terminal import ConfigOption, RoomOption, StateDirOption, on_off

REFRESH_S = 0.25
BAR_WIDTH = 48
GLANCE_WIDTH = 20
LEVELS = "▁▂▃▄▅▆▇█"


def command(
    seconds: Annotated[float | None, typer.Option(min=0, help="End after this long.")] = None,
    room: RoomOption = None,
    config: ConfigOption = None,
    state_dir: StateDirOption = None,
) -> None:
    """Watch the running daemon: activity, scores, movement and the links. Ctrl-C ends it."""
    client = Client(load_config(config, state_dir).sockets, room)
    client.statuses()
    if not sys.stdout.isatty():
        raise CsiSenseError(
            "monitor needs a terminal: use `ssh -t`, or `csi-sense status --json` in a script"
        )
    screen = Screen()
    end = time.monotonic() + (float("inf") if seconds is None else seconds)
    with Live(auto_refresh=False) as live:
        while time.monotonic() < end:
            try:
                live.update(screen.draw(client.statuses()), refresh=True)
            except CsiSenseError as error:  # It may only be restarting.
                live.update(Panel(Text(str(error), "red"), expand=False), refresh=True)
            time.sleep(REFRESH_S)


class Screen:
    def __init__(self) -> None:
        self._levels: defaultdict[str, deque[float | None]] = defaultdict(lambda: deque(maxlen=BAR_WIDTH))

    def draw(self, statuses: Sequence[Status], title: str = "") -> RenderableType:
        """One room in full, or several at a glance."""
        for status in statuses:
            self._levels[status.name].append(status.decision.motion_level if status.decision else None)
        if len(statuses) == 1:
            return Panel(self._room(statuses[0]), title=Text(title or statuses[0].name), expand=False)
        table = Table("room", "activity", "motion", "presence", "reason", "movement", box=None)
        for status in statuses:
            cells = [status.name, *_sensed(status).values(), self._movement(status)[-GLANCE_WIDTH:]]
            table.add_row(*map(Text, cells))
        return Panel(table, title=Text(title or "`--room NAME` shows one in full"), expand=False)

    def _movement(self, status: Status) -> str:
        levels = self._levels[status.name]
        return "".join(" " if level is None else LEVELS[round(min(level, 1) * 7)] for level in levels)

    def _room(self, status: Status) -> RenderableType:
        health, mqtt, sensed = status.health, status.mqtt, _sensed(status)
        scores = Table.grid(padding=(0, 2))
        for label in status.labels:
            score = status.decision.scores.get(label, 0) if status.decision else 0
            named = label == sensed["activity"]
            bar = Bar(1, 0, score, width=BAR_WIDTH, color="green" if named else "blue")
            scores.add_row(Text(label, "bold" if named else ""), bar, f"{score:4.0%}")

        links = "\n".join(each.describe() for each in health.links)
        facts = {
            **sensed,
            "movement": self._movement(status),
            "link": links if status.signal else "no usable packets: run `csi-sense doctor`",
            "packets": f"{health.packet_rate:.0f} a second, {health.frames_dropped:,} dropped",
            "calibration": health.calibration.state.replace("_", " "),
            "mqtt": "connected" if mqtt.connected else mqtt.problem or "not connected",
        }
        table = Table.grid(padding=(0, 2))
        for name, value in facts.items():
            table.add_row(Text(name, "dim"), Text(value, "bold green" if name == "activity" else ""))
        return Group(table, "", scores)


def _sensed(status: Status) -> dict[str, str]:
    decision = status.decision or Decision.unknown(0, (), Reason.NO_PACKETS)
    return {
        "activity": decision.activity,
        "motion": on_off(decision.motion),
        "presence": on_off(decision.presence),
        "reason": decision.reason,
    }
