"""What the running daemon costs, beside a peer that gets the same packets at the same time."""

import itertools
import socket
import subprocess
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from pathlib import Path
from statistics import median

from benchmarks.live import running, send
from benchmarks.measures import Row, cpu_s, memory_mb
from csi_sense.capture.writer import datagrams
from csi_sense.demo.stage import free_port
from csi_sense.simulation import simulate

ROUNDS, ROUND_S = 5, 4
UNTIL_CLEAR_S = 52
ROOMS, LINKS_A_ROOM = 4, 4
BARE_LOOP = """
import socket, sys
line = socket.socket(type=socket.SOCK_DGRAM)
line.bind(("127.0.0.1", int(sys.argv[1])))
while True:
    line.recv(2048)
"""


def _endless(activity: str, rate_hz: int) -> Iterator[bytes]:
    """Forwards and then backwards, so that there is no seam."""
    payloads = [bytes(row) for each in simulate([(activity, 30)], rate_hz=rate_hz) for row in datagrams(each)]
    return itertools.cycle(payloads + payloads[::-1])


def _side_by_side(pids: Sequence[int], play: Callable[[float], object]) -> tuple[float, float, list[float]]:
    """The medians of two processes' ms of CPU a second, and each round's ratio."""
    rounds = []
    for _ in range(ROUNDS):
        before = [cpu_s(pid) for pid in pids]
        play(ROUND_S)
        rounds.append(
            [(cpu_s(pid) - spent) / ROUND_S * 1000 for pid, spent in zip(pids, before, strict=True)]
        )
    ours, peer = map(median, zip(*rounds, strict=True))
    return ours, peer, sorted(mine / theirs for mine, theirs in rounds)


def _row(work: str, peer: str, most: float, measured: tuple[float, float, list[float]]) -> Row:
    ours, theirs, ratios = measured
    return Row(
        work,
        f"{ours:.1f} ms of CPU a second; {peer} {theirs:.1f}: "
        f"{median(ratios):.2f}× (rounds {ratios[0]:.2f} to {ratios[-1]:.2f})",
        f"at most {most}×",
        median(ratios) <= most,
    )


def _scenes(ports: Sequence[int], rate_hz: int) -> Iterator[tuple[bool, Callable[[float], object]]]:
    """Whether somebody walks, and what plays that on for so many seconds."""
    for activity, settling_s in (("empty", UNTIL_CLEAR_S), ("walking", 3)):
        payloads = _endless(activity, rate_hz)

        def play(seconds: float, payloads: Iterator[bytes] = payloads) -> None:
            send(ports, rate_hz, seconds, payloads)

        play(settling_s)
        yield activity == "walking", play


def steady(scratch: Path) -> Iterator[Row]:
    port = free_port(socket.SOCK_DGRAM)
    with running(scratch) as (daemon, _), ExitStack() as stack:
        stack.callback((peer := subprocess.Popen([sys.executable, "-c", BARE_LOOP, str(port)])).kill)
        for walks, play in _scenes([daemon.port, port], 1000):
            measured = _side_by_side([daemon.process.pid, peer.pid], play)
            status = daemon.status()
            assert (status["decision"]["presence"], status["health"]["frames_dropped"]) == (walks, 0), status
            work = f"Packets to MQTT, 1,000/s, {'a walker' if walks else 'an empty room'}"
            yield _row(work, "a bare `recv` loop", 1.5 if walks else 1.0, measured)
        pss = memory_mb(daemon.process.pid)
    yield Row("Memory, all processes, 1,000/s", f"{pss:.0f} MB", "under 100 MB", pss < 100)


def home(scratch: Path) -> Iterator[Row]:
    """Each link has a receiver of its own."""
    ports = {f"board{number}": free_port(socket.SOCK_DGRAM) for number in range(ROOMS * LINKS_A_ROOM)}
    settings = {
        "receivers": {name: {"listen": f"127.0.0.1:{port}"} for name, port in ports.items()},
        "rooms": {f"room{number}": {"links": list(ports)[number::ROOMS]} for number in range(ROOMS)},
    }
    work = f"{len(ports)} links at 100/s in {ROOMS} rooms"
    with running(scratch / "home", False, settings) as (large, _), running(scratch / "one") as (small, _):
        for walks, play in _scenes([small.port, *ports.values()], 100):
            measured = _side_by_side([large.process.pid, small.process.pid], play)
            for status in large.client.statuses():
                assert status.decision.presence is walks, status
                assert not any(link.blind for link in status.health.links), status
            yield _row(f"{work}, {'a walker in each' if walks else 'all empty'}", "one link", 4, measured)
        pss = memory_mb(large.process.pid)
    yield Row(f"Memory, all processes, {work}", f"{pss:.0f} MB", "under 120 MB", pss < 120)
