"""Run in the container's network: sends the stand-in's air to wlan0, wrapped as the firmware wraps it."""

import socket
import sys
from pathlib import Path

from csi_sense.capture.writer import wrapper
from pi.air import Air
from pi.standin import Pi

air = Air(Pi(Path(sys.argv[1])))
with socket.socket(socket.AF_PACKET, socket.SOCK_RAW) as wire:
    wire.bind(("air0", 0))
    air.start(lambda payload: wire.send(wrapper(len(payload)) + payload))
    for line in sys.stdin:
        air.activity = line.strip()
    air.stop()
