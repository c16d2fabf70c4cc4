"""The other commands, at a usual size and at ten times that."""

from collections.abc import Iterator
from pathlib import Path
from statistics import median

from benchmarks.live import running
from benchmarks.measures import Cost, Row, capture, cost
from support.processes import BIN

CLI = BIN / "csi-sense"
LABELS = ("one", "two", "three", "four", "five")


def start(scratch: Path) -> Iterator[Row]:
    with running(scratch) as (daemon, _):
        for words in (["--help"], ["status", *daemon.options]):
            wall_s = median(cost([CLI, *words]).wall_s for _ in range(9))
            yield Row(f"`csi-sense {words[0]}`", f"{wall_s:.2f} s by the clock", "under 0.3 s", wall_s < 0.3)


def _both(usual: Cost, large: Cost) -> str:
    return "; ".join(f"{each.cpu_s:.1f} s, {each.peak_mb:.0f} MB" for each in (usual, large))


def sizes(scratch: Path) -> Iterator[Row]:
    costs: dict[str, list[Cost]] = {}
    for seconds in (30, 300):
        folder = scratch / str(seconds)
        takes = [capture(folder / label / "take.pcap", 100, seconds) for label in LABELS]
        profile = ["--profile", scratch / f"{seconds}.zip"]
        commands = {
            "`calibrate --from`, five labels": [CLI, "calibrate", "--from", folder, *profile],
            "`replay --profile`": [CLI, "replay", takes[0], *profile],
            "`inspect`": [CLI, "inspect", takes[0]],
            "`inspect --plot`": [CLI, "inspect", takes[0], "--plot", scratch / "plot.png"],
            "`export`": [CLI, "export", takes[0], "--force", "-o", scratch / "export.npz"],
        }
        for work, command in commands.items():
            costs.setdefault(work, []).append(cost(command))
    for work, pair in costs.items():
        yield Row(f"{work}: 30 s; 300 s", _both(*pair))


def clients(scratch: Path) -> Iterator[Row]:
    yield from ()
