"""The examples of docs/python.md, in a program that sets nothing up."""

import os
import re
import subprocess
import sys
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from statistics import median

import numpy as np

from benchmarks.measures import Row, capture
from support.boards import heard

PAGE = Path(__file__).parents[1] / "docs/python.md"
ROUNDS = 5
TIMED = """
import sys, time, numpy, threadpoolctl
threads = threadpoolctl.threadpool_info()[0]["num_threads"]
start = time.perf_counter()
exec(sys.argv[1], {})
assert threadpoolctl.threadpool_info()[0]["num_threads"] == threads
print(time.perf_counter() - start)
"""


def busy_machine(scratch: Path) -> Iterator[Row]:
    """All cores but one are busy with something else."""
    code = "\n".join(re.findall(r"```python\n(.*?)```", PAGE.read_text(), re.DOTALL))
    for name in ("capture.pcap", "recordings/one/take.pcap", "recordings/two/take.pcap"):
        capture(scratch / name, 100, 60)
    np.save(scratch / "csi.npy", heard("walking").csi()[:, [*range(6, 32), *range(33, 59)]])
    plain = {name: value for name, value in os.environ.items() if not name.endswith("_NUM_THREADS")}

    def wall_s(**more: str) -> float:
        command = [sys.executable, "-c", TIMED, code]
        return float(subprocess.check_output(command, cwd=scratch, env=plain | more).split()[-1])

    with ExitStack() as stack:
        for _ in range(os.cpu_count() - 1):
            stack.callback(subprocess.Popen([sys.executable, "-c", "while True: pass"]).kill)
        rounds = [(wall_s(), wall_s(OPENBLAS_NUM_THREADS="1")) for _ in range(ROUNDS)]
    ours, best = map(median, zip(*rounds, strict=True))
    yield Row(
        "The Python examples while the other cores are busy",
        f"{ours:.1f} s by the clock; with one BLAS thread {best:.1f}: {ours / best:.2f}×",
        "at most 1.5×",
        ours <= 1.5 * best,
    )
