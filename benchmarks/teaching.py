"""Calibration beside a running daemon."""

import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from operator import methodcaller
from pathlib import Path

import psutil

from benchmarks.live import running, send
from benchmarks.measures import Row, memory_mb, stream
from csi_sense.calibration.offers import Offer
from csi_sense.calibration.progress import MOST_LABELS, Change
from support.daemons import Daemon
from support.teaching import Pupil

FULL_LABEL_S = 138
"""With so many labels, at 80 MHz and 100 a second, that is all the bytes that a profile may have."""


def _watch(daemon: Daemon, job: int) -> tuple[float, float]:
    """When it came into use, and the peak of memory."""
    peak, in_use_at = 0.0, None
    while not (progress := daemon.client.progress(job)).finished:
        if progress.phase == "saving" and in_use_at is None:
            in_use_at = time.monotonic()
        with suppress(psutil.Error, OSError):  # The worker may end just then.
            peak = max(peak, memory_mb(daemon.process.pid))
        time.sleep(0.05)
    assert progress.changed, progress
    return in_use_at or time.monotonic(), peak


def calibrating(scratch: Path) -> Iterator[Row]:
    with running(scratch) as (daemon, _), ThreadPoolExecutor() as pool:
        pool.submit(send, [daemon.port], 100, 75)
        daemon.wait(lambda status: status["signal"])
        job = daemon.client.calibrate(["one", "two"], seconds=30, delay_s=0, attended=False)
        _, peak = _watch(daemon, job)
    yield Row(
        "Memory at its highest in a live calibration, 100/s", f"{peak:.0f} MB", "under 100 MB", peak < 100
    )


def correcting(scratch: Path) -> Iterator[Row]:
    for labels, seconds in (5, 30), (MOST_LABELS, FULL_LABEL_S):
        (folder := scratch / str(labels) / "state").mkdir(parents=True)
        # Shifted, since the same packets would be stored once.
        takes = {
            f"label {n}": map(methodcaller("shifted", 1e3 * n), stream(100, seconds)) for n in range(labels)
        }
        Pupil(folder / "profile.zip").teach(takes)
        size_mb = (folder / "profile.zip").stat().st_size / 1e6
        with running(folder.parent) as (daemon, _):
            offer = Offer("label 0", "correction", "", "", list(stream(100, 10)))
            began = time.monotonic()
            in_use_at, peak = _watch(daemon, daemon.client.start(Change("correct", insists=True), [offer]))
            in_use_s, saved_s = in_use_at - began, time.monotonic() - began
        yield Row(
            f"A correction of 10 s to a profile of {labels} labels and {size_mb:.0f} MB",
            f"in use after {in_use_s:.1f} s, saved after {saved_s:.1f} s; all processes {peak:.0f} MB",
            "in use within 2 s, under 100 MB",
            in_use_s <= 2 and peak < 100,
        )
