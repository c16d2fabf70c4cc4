"""Capture files, beside the other readers."""

import subprocess
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from statistics import median

import csiread
import numpy as np

from benchmarks.measures import MB, Row, capture, cost
from csi_sense.capture.files import read_capture
from support.processes import BIN

CSIKIT = """
import sys, time
from CSIKit.reader import NEXBeamformReader
from CSIKit.util import csitools
start = time.process_time()
amplitudes, frames, _ = csitools.get_CSI(NEXBeamformReader().read_file(sys.argv[1]))
print(frames / (time.process_time() - start))
"""


def amplitudes(scratch: Path) -> Iterator[Row]:
    path = capture(scratch / "capture.pcap", 1000, 40)

    def ours() -> int:
        """To one array, as csiread gives."""
        return len(np.concatenate([frames.amplitude() for frames in read_capture(path)]))

    def theirs() -> int:
        peer = csiread.Nexmon(str(path), "43455c0", 80, if_report=False)
        peer.read()
        return len(np.abs(peer.csi))

    def rate(read: Callable[[], int]) -> float:
        start = time.process_time()
        return read() / (time.process_time() - start)

    assert ours() == theirs()
    our_rate, their_rate = map(median, zip(*((rate(ours), rate(theirs)) for _ in range(9)), strict=True))
    yield Row(
        "Capture file to amplitudes",
        f"{our_rate:,.0f} frames/s; csiread {their_rate:,.0f}: {our_rate / their_rate:.1f}×",
        "at least 2×",
        our_rate >= 2 * their_rate,
    )


def replay(scratch: Path) -> Iterator[Row]:
    """CSIKit holds a whole file in memory, so it gets the first 20 s. It also needs an older numpy."""
    seconds, venv = 300, scratch / "csikit"
    subprocess.run([BIN / "uv", "venv", "-q", "--python", BIN / "python", venv], check=True)
    subprocess.run(
        [BIN / "uv", "pip", "install", "-q", "--python", venv, "CSIKit==2.5", "numpy<2.4"], check=True
    )
    short, long = capture(scratch / "short.pcap", 1000, 20), capture(scratch / "long.pcap", 1000, seconds)
    their_rate = float(subprocess.check_output([venv / "bin/python", "-c", CSIKIT, short]).split()[-1])
    our_s = median(cost([BIN / "csi-sense", "replay", "--json", long]).cpu_s for _ in range(3))
    our_rate = sum(map(len, read_capture(long))) / our_s
    yield Row(
        "`replay --json`, 5 minutes at 1,000/s",
        f"{our_rate:,.0f} frames/s; CSIKit only reading {their_rate:,.0f}: {our_rate / their_rate:.0f}×",
        "at least 40×",
        our_rate >= 40 * their_rate,
    )
    yield Row(
        "The same, beside real time", f"{seconds / our_s:.0f}×", "at least 100×", seconds >= 100 * our_s
    )


def huge(scratch: Path) -> Iterator[Row]:
    small = cost([BIN / "csi-sense", "replay", capture(scratch / "small.pcap", 1000, 60)])
    large = cost([BIN / "csi-sense", "replay", path := capture(scratch / "large.pcap", 1000, 1850)])
    yield Row(
        f"`replay` of {path.stat().st_size / MB / 1000:.1f} GB",
        f"{large.cpu_s:.0f} s, peak RSS {large.peak_mb:.0f} MB ({small.peak_mb:.0f} MB for one minute of it)",
        "bounded memory",
        large.peak_mb < 1.2 * small.peak_mb,
    )
