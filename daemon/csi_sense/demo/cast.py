"""The radios of the demo: what each one hears, and how it sends that."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from heapq import merge
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from csi_sense.capture.files import read_csi
from csi_sense.capture.frames import Frames, first_seconds
from csi_sense.capture.playback import paced, sent_as_udp
from csi_sense.capture.writer import datagrams
from csi_sense.demo.script import ESP32_ROOM, ESP32_SCRIPT, PI_ROOM, SCRIPT
from csi_sense.simulation import simulate
from csi_sense.simulation.esp32 import ruview_datagrams

STEP_S = 0.01
"""The daemon stamps packets as they arrive, so they go in small pieces."""


@dataclass(frozen=True)
class Radio:
    batches: list[Frames]
    encode: Callable[[Frames], NDArray[np.uint8]] = datagrams


def radios(file: Path | None, seconds: float) -> dict[str, Radio]:
    """By room. Made beforehand, so that a bad file fails at once and a slow machine keeps the pace."""
    if file:
        return {PI_ROOM: Radio(list(first_seconds(read_csi(file), seconds)))}
    return {
        PI_ROOM: Radio(list(first_seconds(simulate(SCRIPT), seconds))),
        ESP32_ROOM: Radio(list(first_seconds(simulate(ESP32_SCRIPT, 5, bins=64), seconds)), ruview_datagrams),
    }


def played(cast: Mapping[str, Radio], ports: Mapping[str, int]) -> Iterator[float]:
    """Sends every room's frames in real time, and says how far it has got."""
    start = cast[PI_ROOM].batches[0].time[0]
    streams = [
        sent_as_udp(paced(radio.batches, STEP_S), ports[room], radio.encode) for room, radio in cast.items()
    ]
    return (float(frames.time[-1] - start) for frames in merge(*streams, key=lambda frames: frames.time[-1]))
