"""The running daemon, with a real broker."""

import itertools
import math
import random
import socket
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from statistics import median

import psutil

from benchmarks.measures import Row, cpu_s, memory_mb, stream
from csi_sense.capture.playback import paced, sent_as_udp
from csi_sense.capture.writer import datagrams, pcap_records
from csi_sense.simulation import simulate
from support.brokers import Broker
from support.daemons import TOPICS, Daemon
from support.processes import wait_for

WALKS = 20


@contextmanager
def running(scratch: Path, udp: bool = True, settings: dict | None = None) -> Iterator[tuple[Daemon, Broker]]:
    scratch.mkdir(exist_ok=True)
    with ExitStack() as stack:
        stack.callback((broker := Broker(scratch).start()).stop)
        stack.callback((daemon := Daemon(scratch, broker, udp, settings).start()).stop)
        wait_for(lambda: all(status.mqtt.connected for status in daemon.client.statuses()))
        time.sleep(2)
        yield daemon, broker


def send(ports: Sequence[int], rate_hz: int, seconds: float, payloads: Iterator[bytes] | None = None) -> int:
    """To each port, evenly spaced, as a router's packets are. Returns how many."""
    payloads = payloads or itertools.cycle(
        [bytes(row) for each in stream(1000, 30) for row in datagrams(each)]
    )
    total, start = round(rate_hz * seconds), time.monotonic()
    with socket.socket(type=socket.SOCK_DGRAM) as line:
        for number, payload in enumerate(itertools.islice(payloads, total)):
            if (early_s := start + number / rate_hz - time.monotonic()) > 0:
                time.sleep(early_s)
            for port in ports:
                line.sendto(payload, ("127.0.0.1", port))
    assert time.monotonic() - start < seconds * 1.05, "this machine could not send that fast"
    return total


def _walk_delays(scratch: Path, rooms: range) -> list[float]:
    """A walk that is missed, or that finds motion on already, counts as never noticed."""
    scripts = {seed: [("standing", 7 + random.Random(seed).random()), ("walking", 2)] for seed in rooms}
    scenes = [(list(simulate(script, seed, start=0)), script[0][1]) for seed, script in scripts.items()]
    delays, turned_on = [], []
    with running(scratch) as (daemon, broker):
        broker.watch().client.message_callback_add(
            f"{TOPICS}/motion", lambda *sent: sent[-1].payload == b"ON" and turned_on.append(time.monotonic())
        )
        for batches, standing_s in scenes:
            sent = sent_as_udp(paced(batches, step_s=0.001), daemon.port)
            began = min(time.monotonic() - frames.time[-1] for frames in sent) + standing_s
            delays.append(min((at - began for at in turned_on if at > began), default=math.inf))
    return delays


def delay(scratch: Path) -> Iterator[Row]:
    """Four daemons side by side, to save time."""
    with ThreadPoolExecutor() as pool:
        shares = pool.map(lambda n: _walk_delays(scratch / str(n), range(n, WALKS, 4)), range(4))
        delays = sorted(itertools.chain(*shares))
    yield Row(
        f"A simulated walk's start to `motion` at a subscriber, 100/s, {WALKS} rooms",
        f"median {median(delays):.2f} s by the clock ({delays[0]:.2f} to {delays[-1]:.2f})",
        "at most 0.5 s",
        median(delays) <= 0.5,
    )


def idle(scratch: Path) -> Iterator[Row]:
    with running(scratch) as (daemon, _):
        before = cpu_s(daemon.process.pid)
        time.sleep(20)
        share = (cpu_s(daemon.process.pid) - before) / 20
    yield Row("No packets arriving", f"{share:.2%} of a core", "under 0.3%", share < 0.003)


def burst(scratch: Path) -> Iterator[Row]:
    """Two takes of 10 s and their fit all fall inside the 30 s."""
    with running(scratch) as (daemon, _), ThreadPoolExecutor() as pool:
        job = daemon.client.calibrate(["one", "two"], seconds=10, delay_s=0, attended=False)
        sending, peak = pool.submit(send, [daemon.port], 10_000, 30), 0.0
        while not wait([sending], timeout=0.5).done:
            with suppress(psutil.Error, OSError):  # The worker may end just then.
                peak = max(peak, memory_mb(daemon.process.pid))
        time.sleep(2)
        lost = sending.result() - daemon.status()["health"]["frames_received"]
        assert (outcome := daemon.client.progress(job)).phase == "done", outcome
    yield Row(
        "10,000/s for 30 s, during a calibration", f"{lost:,} of {sending.result():,} lost", "none", not lost
    )
    yield Row("Memory at its highest in that calibration", f"{peak:.0f} MB", "under 100 MB", peak < 100)


def day(scratch: Path) -> Iterator[Row]:
    """Through standard input, as fast as the daemon takes it."""
    sizes: list[float] = []
    with running(scratch, udp=False) as (daemon, _):
        start = None
        for frames in stream(100, 24 * 3600 + 10):
            daemon.process.stdin.write(pcap_records(frames))
            start = start or frames.time[0]
            if frames.time[-1] - start >= 3600 * (len(sizes) + 1):
                sizes.append(memory_mb(daemon.process.pid))
    early, late = median(sizes[:4]), median(sizes[-4:])
    yield Row(
        "Memory over 24 hours of stream time, 100/s",
        f"{early:.1f} MB in the first 4 hours, {late:.1f} in the last, {max(sizes):.1f} at most",
        "flat (2 MB), under 100 MB",
        late - early < 2 and max(sizes) < 100,
    )
