"""Run in the container by the installed Python: an ESP32 on a port that only the group dialout may open."""

import itertools
import os
import shutil
import time
import tty
from contextlib import suppress
from pathlib import Path

from csi_sense.capture.frames import joined
from csi_sense.simulation import simulate
from csi_sense.simulation.esp32 import serial_lines

PORT, WALKING = Path("/dev/board"), Path("/run/walking")

line, terminal = os.openpty()
tty.setraw(terminal)
os.set_blocking(line, False)
shutil.chown(os.ttyname(terminal), "root", "dialout")
os.fchmod(terminal, 0o660)
still, walk = (next(joined(simulate([(each, 20)], bins=64))) for each in ("empty", "walking"))
PORT.symlink_to(os.ttyname(terminal))
start = time.monotonic()
for number in itertools.count():
    frames = walk if WALKING.exists() else still
    row = number % len(frames)
    time.sleep(max(start + number / 100 - time.monotonic(), 0))
    with suppress(BlockingIOError):
        os.write(line, serial_lines(frames[row : row + 1].shifted(number / 100 - frames.time[row])))
