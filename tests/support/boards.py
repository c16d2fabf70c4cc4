"""What ESP32 firmware and its loggers write, from the buffers of simulated frames."""

import io
import json
import os
import select
import socket
import tty
from contextlib import nullcontext, suppress
from functools import cache
from pathlib import Path

import numpy as np

from csi_sense.capture.frames import joined
from csi_sense.demo.stage import free_port
from csi_sense.simulation import simulate
from csi_sense.simulation.esp32 import buffers, serial_lines
from support.captures import noise

BOOT_TEXT = "ets Jul 29 2019 12:21:46\r\n\r\n\x1b[0;32mI (31) boot: ESP-IDF v5.1 [2nd stage]\x1b[0m\r\n"
RADIO = (
    "mac,rssi,rate,sig_mode,mcs,bandwidth,smoothing,not_sounding,aggregation,stbc,fec_coding,sgi,noise_floor,"
    "ampdu_cnt,channel,secondary_channel,local_timestamp,ant,sig_len,rx_state"
)
HEADERS = {
    "esp-csi": f"type,id,{RADIO},len,first_word,data",
    "C5": "type,seq,mac,rssi,rate,noise_floor,fft_gain,agc_gain,channel,local_timestamp,sig_len,rx_state,len,"
    "first_word,data",
    "CSI Tool": f"type,role,{RADIO},real_time_set,real_timestamp,len,CSI_DATA",
}


@cache
def heard(activity, seconds=20):
    """One batch of simulated frames, as narrow as an ESP32's."""
    return next(joined(simulate([(activity, seconds)], bins=64)))


def line(values, stamp=0, header=HEADERS["esp-csi"], **fields):
    texts = list(map(str, values))
    given = {
        "type": "CSI_DATA",
        "role": "STA",
        "mac": "0A:0b:0c:0d:0e:0f",
        "rssi": -61,
        "channel": 6,
        "local_timestamp": stamp,
        "real_timestamp": 1.5,
        "len": len(texts),
        "data": f'"[{",".join(texts)}]"',
        "CSI_DATA": f"[{' '.join(texts)} ]",
    }
    return ",".join(str((given | fields).get(name, 0)) for name in header.split(",")) + "\n"


def log(frames, firmware="esp-csi"):
    header = HEADERS[firmware]
    return header + "\n" + "".join(line(row, 10_000 * n, header) for n, row in enumerate(buffers(frames)))


def ruview_recording(frames, stamp=lambda time: time):
    records = [{"timestamp": stamp(frames.time[0]), "node_id": 1, "type": "vitals"}]
    for time, row in zip(frames.time, buffers(frames), strict=True):
        records.append({"timestamp": stamp(time), "node_id": 2, "rssi": 1, "iq_hex": row.tobytes().hex()})
    return "".join(json.dumps(record) + "\n" for record in records)


def espectre(frames, **arrays):
    np.savez(file := io.BytesIO(), csi_data=buffers(frames), duration_ms=len(frames) * 10.0, **arrays)
    return file.getvalue()


def samples():
    frames = noise(3)
    logs = [log(frames, firmware) for firmware in HEADERS]
    return [*logs, BOOT_TEXT + serial_lines(frames).decode(), ruview_recording(frames)]


class Board:
    """A pseudo-terminal behind a link, as udev makes one. It prints only while somebody reads."""

    def __init__(self, folder):
        self.port, self._ends = str(folder / "ttyUSB0"), ()

    def plug_in(self):
        self._ends = self._master, terminal = os.openpty()
        tty.setraw(terminal)
        os.set_blocking(self._master, False)
        Path(self.port).symlink_to(os.ttyname(terminal))
        return self

    def unplug(self):
        Path(self.port).unlink(missing_ok=True)
        ends, self._ends = self._ends, ()
        for end in ends:
            os.close(end)

    def print(self, data):
        while data and self._ends and select.select([], [self._master], [], 1)[1]:
            data = data[os.write(self._master, data) :]


class Bridge:
    """A board behind a serial-to-TCP bridge on loopback."""

    def __init__(self, folder=None):
        self._number, self._server, self._client = free_port(socket.SOCK_STREAM), None, None
        self.port = f"socket://127.0.0.1:{self._number}"

    def plug_in(self):
        self._server = socket.create_server(("127.0.0.1", self._number))
        return self

    def unplug(self):
        for end in filter(None, (self._server, self._client)):
            end.close()
        self._server = self._client = None

    def print(self, data):
        if self._server and select.select([self._server], [], [], 0)[0]:
            with self._client or nullcontext():
                self._client = self._server.accept()[0]
        with suppress(ConnectionError):
            if self._client:
                self._client.sendall(data)
