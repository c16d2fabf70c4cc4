"""`python -m benchmarks [NAME...]`: prints a Markdown table. Needs 20 minutes, and 3 GB in TMPDIR."""

import argparse
import tempfile
from pathlib import Path

from benchmarks import commands, files, live

BENCHMARKS = {
    each.__name__: each
    for each in (
        live.cpu,
        live.idle,
        live.burst,
        files.amplitudes,
        files.replay,
        files.huge,
        commands.start,
        commands.sizes,
        commands.clients,
        live.day,
    )
}

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("names", nargs="*", metavar="NAME", help=", ".join(BENCHMARKS))
names = parser.parse_args().names or list(BENCHMARKS)
if unknown := set(names) - set(BENCHMARKS):
    parser.error(f"no benchmark {min(unknown)}")
print("| Work | Measured | Target | Met |\n|---|---|---|---|")
for name in names:
    with tempfile.TemporaryDirectory() as scratch:
        for row in BENCHMARKS[name](Path(scratch)):
            met = "" if row.met is None else "yes" if row.met else "**no**"
            print(f"| {row.work} | {row.measured} | {row.target} | {met} |", flush=True)
