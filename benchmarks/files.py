"""Capture files, beside the other readers."""

import io
import subprocess
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from statistics import median
from typing import Any

import csiread
import numpy as np

from benchmarks.measures import MB, Row, capture, cost
from csi_sense.capture.files import read_capture
from csi_sense.simulation.esp32 import buffers, serial_lines
from support import boards, cards
from support.processes import BIN

CSIKIT = """
import sys, time
from CSIKit.reader import NEXBeamformReader
from CSIKit.util import csitools
start = time.process_time()
amplitudes, frames, _ = csitools.get_CSI(NEXBeamformReader().read_file(sys.argv[1]))
print(frames / (time.process_time() - start))
"""


def _beside_csiread(work: str, ours: Callable[[], int], theirs: Callable[[], int], least: float) -> Row:
    """Both return how many packets they read."""

    def rate(read: Callable[[], int]) -> float:
        start = time.process_time()
        return read() / (time.process_time() - start)

    assert ours() == theirs()
    our_rate, their_rate = map(median, zip(*((rate(ours), rate(theirs)) for _ in range(9)), strict=True))
    return Row(
        work,
        f"{our_rate:,.0f} packets/s; csiread {their_rate:,.0f}: {our_rate / their_rate:.1f}×",
        f"at least {least:.2g}×",
        our_rate >= least * their_rate,
    )


def _to_amplitudes(path: Path) -> int:
    """To one array, as csiread gives."""
    return len(np.concatenate([frames.amplitude() for frames in read_capture(path)]))


def _read_by(peer: Any) -> Any:
    peer.read()
    return peer


def amplitudes(scratch: Path) -> Iterator[Row]:
    path = capture(scratch / "capture.pcap", 1000, 40)
    yield _beside_csiread(
        "Capture file to amplitudes",
        partial(_to_amplitudes, path),
        lambda: len(np.abs(_read_by(csiread.Nexmon(str(path), "43455c0", 80, if_report=False)).csi)),
        least=2,
    )
    # csiread takes only ESP32-CSI-Tool's lines, with no header and nothing between them.
    log, header = scratch / "log.csv", boards.HEADERS["CSI Tool"]
    for values in (128, 384):
        rows = np.tile(buffers(boards.heard("walking")), values // 128)
        log.write_text("".join(boards.line(row, 10_000 * n, header) for n, row in enumerate(rows)) * 20)
        peer = partial(csiread.ESP32, str(log), if_report=False, maxlen=values)
        yield _beside_csiread(
            f"An ESP32 log to amplitudes, {values} values a line",
            partial(_to_amplitudes, log),
            lambda peer=peer: len(np.abs(_read_by(peer()).csi)),
            least=2,
        )


def _to_one_array(path: Path, packets: int, tones: int) -> int:
    csi, done = np.empty((6 * packets, tones), np.complex64), 0
    for frames in read_capture(path):
        csi[done : done + len(frames)] = frames.measured()
        done += len(frames)
    return done // 6


def card_logs(scratch: Path) -> Iterator[Row]:
    """Both readers fill one array of complex values, which is made beforehand from the log's shape."""
    path, narrow, full = scratch / "log", cards.random_csi(30, 3, 2, 100), cards.random_csi(56, 3, 2, 100)
    logs = {
        "Intel 5300": (cards.intel(narrow), partial(csiread.Intel, str(path), 3, 2)),
        "Atheros": (cards.atheros(full), partial(csiread.Atheros, str(path), 3, 2)),
        "PicoScenes": (
            cards.picoscenes(full, "QCA9300"),
            partial(csiread.Picoscenes, str(path), {"CSI": [56, 3, 2]}),
        ),
    }
    for name, (content, peer) in logs.items():
        path.write_bytes(content * 200)
        yield _beside_csiread(
            f"{name} log to complex values, 3 × 2",
            partial(_to_one_array, path, 200 * 100, 30 if "Intel" in name else 56),
            lambda peer=peer: _read_by(peer(if_report=False)).count,
            least=1 / 1.2,
        )


def flat_memory(scratch: Path) -> Iterator[Row]:
    """Five minutes at 100 a second, and ten times that."""
    told = "--layout time,subcarrier --subcarriers centred --values amplitude --rate 100 --band 5 --force"
    walk = boards.heard("walking", 30)

    def repeated(name: str, content: bytes) -> Callable[[int], list[object]]:
        def command(times: int) -> list[object]:
            (scratch / name).write_bytes(content * times)
            importing = ["import", *told.split(), "-o", scratch] if name.endswith(".csv") else ["replay"]
            return [*importing, scratch / name]

        return command

    def array(times: int) -> list[object]:
        np.save(scratch / "array.npy", np.tile(walk.amplitude(), (times, 1)))
        return ["import", scratch / "array.npy", *told.split(), "-o", scratch]

    np.savetxt(table := io.BytesIO(), walk.amplitude(), "%.1f", ",")
    commands = {
        "`import` of an .npy file": array,
        "`import` of a CSV file": repeated("table.csv", table.getvalue()),
        "`replay` of an ESP32 log": repeated("esp32.log", serial_lines(walk)),
        "`replay` of an Intel 5300 log": repeated("intel.dat", cards.intel(cards.random_csi(30, 3, 1, 3000))),
    }
    for work, command in commands.items():
        usual, long = (cost([BIN / "csi-sense", *command(times)]) for times in (10, 100))
        yield Row(
            f"{work}, 50 minutes",
            f"{long.cpu_s:.1f} s, peak RSS {long.peak_mb:.0f} MB ({usual.peak_mb:.0f} MB for 5 minutes)",
            "flat",
            long.peak_mb < 1.2 * usual.peak_mb,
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
