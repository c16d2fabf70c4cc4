"""Frames of 20 MHz, as an ESP32 would pass them on."""

import struct

import numpy as np
from numpy.typing import NDArray

from csi_sense.capture.frames import Frames
from csi_sense.errors import CsiSenseError
from csi_sense.names import format_address

USUAL_AMPLITUDE = 30
CHANNEL, CHANNEL_MHZ = 6, 2437
RSSI_DBM, NOISE_DBM = -50, -96
RUVIEW_HEADER = struct.Struct("<IBBHIIbb2x")


def buffers(frames: Frames) -> NDArray[np.int8]:
    """A row a frame: the legacy field in eight bits, upper half first and imaginary part first."""
    if frames.bins != 64:
        raise CsiSenseError("a simulated ESP32 hears 20 MHz: simulate with bins=64")
    csi = np.fft.ifftshift(frames.csi(), axes=1)
    csi[:, 0] = csi[:, 27:38] = 0
    csi *= USUAL_AMPLITUDE / (np.abs(csi).mean(axis=1, keepdims=True) + 1e-9)
    pairs = np.stack([csi.imag, csi.real], axis=2).reshape(len(frames), -1)
    return np.asarray(np.clip(np.rint(pairs), -128, 127), np.int8)


def serial_lines(frames: Frames) -> bytes:
    """What esp-csi prints. The board's clock shows the frames' times, and wraps as a real one does."""
    stamps = np.rint(frames.time * 1e6).astype(np.int64).astype(np.int32)
    lines = (
        f"CSI_DATA,{number},{format_address(sender)},{RSSI_DBM},11,1,0,0,1,1,0,0,0,0,"
        f"{NOISE_DBM},0,{CHANNEL},0,"
        f'{stamp},0,83,0,{len(values)},0,"[{",".join(map(str, values))}]"\r\n'
        for number, (sender, stamp, values) in enumerate(
            zip(frames.sender.tolist(), stamps.tolist(), buffers(frames).tolist(), strict=True)
        )
    )
    return "".join(lines).encode()


def ruview_datagrams(frames: Frames, node: int = 1) -> NDArray[np.uint8]:
    """What RuView sends, one a row."""
    header = RUVIEW_HEADER.pack(0xC5110001, node, 1, frames.bins, CHANNEL_MHZ, 0, RSSI_DBM, NOISE_DBM)
    headers = np.tile(np.frombuffer(header, np.uint8), (len(frames), 1))
    return np.hstack([headers, buffers(frames).view(np.uint8)])
