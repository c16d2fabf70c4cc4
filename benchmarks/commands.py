"""The other commands, at a usual size and at ten times that."""

import json
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import ExitStack
from pathlib import Path
from statistics import median
from urllib.request import Request, urlopen

from benchmarks.live import running, send
from benchmarks.measures import Cost, Row, capture, cost, cpu_s, memory_mb
from csi_sense.dashboard.secret import TOKEN_HEADER
from support.processes import BIN, spawn

CLI = BIN / "csi-sense"
LABELS = ("one", "two", "three", "four", "five")
TRAINING_INPUT = """
import sys, pathlib, numpy
from csi_sense_train.data.clips import clips_of
from csi_sense_train.data.corpus import Corpus, real_takes
from csi_sense_train.data.sets import entries_in
rng = numpy.random.default_rng(0)
clips = clips_of(entries_in(pathlib.Path(sys.argv[1])))
takes = (take for clip in clips for take in real_takes(clip, 0, rng))
Corpus.of(take for take in takes if take.windows)
"""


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
            "Training input, five labels": [BIN / "python", "-c", TRAINING_INPUT, folder],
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
    """While they run beside the daemon. The dashboard has one page open."""
    found: dict[str, list[str]] = {"`record`": [], "`dashboard`": []}
    with running(scratch) as (daemon, _), ThreadPoolExecutor() as pool, ExitStack() as stack:
        recorder = spawn("record", "x", "--to", scratch, "--seconds", 999, *daemon.options)
        dashboard = spawn("dashboard", "--port", 0, *daemon.options)
        for client in (recorder, dashboard):
            stack.callback(client.kill)
        (url, token), seen = dashboard.stdout.readline().strip().split("#"), 0
        for rate_hz in (100, 1000):
            send([daemon.port], rate_hz, 2)
            before = [cpu_s(recorder.pid), cpu_s(dashboard.pid)]
            sending = pool.submit(send, [daemon.port], rate_hz, 10)
            while not wait([sending], timeout=0.25).done:
                with urlopen(Request(f"{url}api/live?seen={seen}", headers={TOKEN_HEADER: token})) as answer:
                    seen = json.load(answer)["waterfall"]["end"]
            for figures, client, spent in zip(found.values(), (recorder, dashboard), before, strict=True):
                ms_a_second = (cpu_s(client.pid) - spent) * 100
                figures.append(f"{ms_a_second:.1f} ms a second, {memory_mb(client.pid):.0f} MB")
    for work, figures in found.items():
        yield Row(f"{work}: 100/s; 1,000/s", "; ".join(figures))
