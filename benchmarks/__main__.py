"""Prints the tables of docs/performance.md."""

import argparse
import os
import platform
import re
import tempfile
from pathlib import Path

import numpy as np

from benchmarks import commands, examples, files, history, live, load, teaching

QUICK = (
    load.steady,
    load.home,
    live.delay,
    live.idle,
    live.burst,
    files.amplitudes,
    files.card_logs,
    files.replay,
    examples.busy_machine,
    commands.start,
)
LONG = (
    files.huge,
    files.flat_memory,
    live.day,
    commands.sizes,
    commands.clients,
    teaching.calibrating,
    teaching.correcting,
    history.year,
    history.wear,
    history.overhead,
)
BY_NAME = {each.__name__: each for each in (*QUICK, *LONG)}


def machine() -> str:
    named = re.search("model name.*: (.*)", Path("/proc/cpuinfo").read_text())
    buffer_kb = int(Path("/proc/sys/net/core/rmem_max").read_text()) // 1024
    return (
        f"{named[1] if named else platform.machine()}, {os.cpu_count()} cores; "
        f"Python {platform.python_version()}, NumPy {np.__version__}; `net.core.rmem_max` {buffer_kb:,} kB."
    )


parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
parser.add_argument("names", nargs="*", metavar="NAME", help=f"only these, of: {', '.join(BY_NAME)}")
parser.add_argument("--long", action="store_true", help="the second table: 15 minutes, and 3 GB in TMPDIR")
options = parser.parse_args()
if unknown := set(options.names) - set(BY_NAME):
    parser.error(f"no benchmark {min(unknown)}")
print(f"{machine()}\n\n| Work | Measured | Target | Met |\n|---|---|---|---|")
for benchmark in [BY_NAME[name] for name in options.names] or (LONG if options.long else QUICK):
    with tempfile.TemporaryDirectory() as scratch:
        for row in benchmark(Path(scratch)):
            met = "" if row.met is None else "yes" if row.met else "**no**"
            print(f"| {row.work} | {row.measured} | {row.target} | {met} |", flush=True)
