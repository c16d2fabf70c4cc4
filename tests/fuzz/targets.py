"""Each parser as a function of bytes, with valid inputs to mutate. Only CsiSenseError may come out."""

import gzip
import io
import json
import struct
import tempfile
import zipfile
from contextlib import suppress
from functools import cache
from pathlib import Path
from types import SimpleNamespace

import msgspec
import numpy as np

from csi_sense.calibration.profile import open_profile
from csi_sense.capture.arrays.description import Band, Description, Values
from csi_sense.capture.arrays.reading import read_array
from csi_sense.capture.files import read_stream
from csi_sense.capture.frames import Frames
from csi_sense.capture.packets import RAW_IP, Packets, find_frames
from csi_sense.capture.tally import Tally
from csi_sense.capture.writer import datagrams
from csi_sense.config.file import config_text, parse_values
from csi_sense.config.keys import Config
from csi_sense.errors import CsiSenseError
from csi_sense.export.summary import summarise
from csi_sense.history.times import parse_stretch
from csi_sense.ipc.changes import StartChange
from csi_sense.ipc.client import Adjust
from csi_sense.mqtt.controls import Controls
from csi_sense.pipeline import Pipeline, load_model
from csi_sense.service.control import parse_request
from csi_sense.service.saved import parse_adjustments
from csi_sense.simulation import simulate
from csi_sense.simulation.esp32 import ruview_datagrams
from support import boards, cards
from support.captures import START, noise, packets_of, pcap, pcapng, read
from support.teaching import Pupil

model = cache(load_model)
PACKETS = packets_of(noise(3))
PAUSES_S = (0.01, 0, 0.3, 1.5, 4.9, 6, -0.1, -3)
STEPS_S = (0.02, 0.001, 0, 0.05)


def valid_json(value):
    json.dumps(value, allow_nan=False)


@np.errstate(invalid="raise", divide="raise", over="raise")
def sense(batches):
    pipeline = Pipeline(model())
    for frames in batches:
        valid_json([[decision.as_dict() for decision in pipeline.feed(frames)], pipeline.health()])


def packet(data):
    """Its first byte chooses the link; the packet is repeated until there are decisions."""
    link_type, count = [None, RAW_IP, 1][data[0] % 3 if data else 0], 40
    starts, sizes, tally = np.ones(count, np.int64), np.full(count, max(len(data) - 1, 0)), Tally()
    packets = Packets(np.frombuffer(data, np.uint8), starts, sizes, np.arange(count) / 20, link_type)
    sense(find_frames(packets, tally))
    assert tally.frames + tally.skipped.total() == count


def bursts(data):
    """Each four bytes make some frames: their pause, number and pace, link, and which channels are lit."""
    now, rng, batches = START, np.random.default_rng(0), []
    for pause, pace, link, lit in struct.iter_unpack("4B", data[: min(len(data) // 4, 8) * 4]):
        bins, count = 64 << link % 3, 1 + pace % 64
        time = now + PAUSES_S[pause % len(PAUSES_S)] + np.arange(count) * STEPS_S[pace // 64]
        levels = np.repeat(lit >> np.arange(bins // 64) & 1, 64) * 4.0 ** (lit >> 4 & 7)
        csi = levels * (rng.normal(size=bins) + rng.normal(size=(count, bins)) * (lit >> 7) + 0j)
        batches.append(Frames.from_csi(time, csi, sender=link // 64))
        now = time[-1]
    sense(batches)


def capture(data):
    with suppress(CsiSenseError):
        tally = Tally()
        valid_json(summarise(read_stream(io.BufferedReader(io.BytesIO(data)), tally), tally))


def card_log(data):
    """The capture target again, with time of its own for these seeds."""
    capture(data)


def esp32_log(data):
    with suppress(CsiSenseError):
        sense(read(data))


def array(data):
    told = Description("time,subcarrier", "-9,1,9", Values.AMPLITUDE, Band.HIGH, rate_hz=100)
    with suppress(CsiSenseError), tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, "array")).write_bytes(data)
        list(read_array(path, told, path.parent))


def _saved(save):
    save(file := io.BytesIO(), np.eye(3))
    return file.getvalue()


def profile(data):
    with suppress(CsiSenseError), tempfile.NamedTemporaryFile() as file:
        file.write(data)
        file.flush()
        with open_profile(Path(file.name)) as opened:
            valid_json(msgspec.to_builtins(opened.manifest))
            for take in opened.manifest.contents.takes:
                list(opened.frames(take))
                opened.seen(take, model())
            opened.taught(model())


def profile_member(data):
    """Checksums stop most mutations of a whole profile, so this one is zipped after the mutation."""
    with zipfile.ZipFile(io.BytesIO(PROFILE)) as source, zipfile.ZipFile(file := io.BytesIO(), "w") as target:
        chosen = source.namelist()[data[0] % len(source.namelist()) if data else 0]
        for name in source.namelist():
            target.writestr(name, data[1:] if name == chosen else source.read(name))
    profile(file.getvalue())


def config(data):
    with suppress(CsiSenseError):
        assert Config().with_values(parse_values(data)).all_rooms


def _answer(request):
    if isinstance(request, Adjust):
        valid_json(parse_adjustments(request.values))
    elif isinstance(request, StartChange):
        valid_json(vars(request.change.checked()))


def request(data):
    with suppress(CsiSenseError):
        _answer(parse_request([b"", data, b""])[1])


def mqtt_command(data):
    controls = Controls(_answer)
    status = SimpleNamespace(labels=["sitting"], profile=SimpleNamespace(undo="it", redo=None, held=None))
    for line in data.decode(errors="replace").splitlines():
        key, _, text = line.partition(" ")
        controls.obey(key, text, status)


def stretch(data):
    with suppress(CsiSenseError):
        start, end = parse_stretch(data.decode(errors="replace"), START)
        assert start <= end <= START


def _profile():
    with tempfile.TemporaryDirectory() as folder:
        pupil = Pupil(Path(folder, "profile.zip"))
        pupil.teach({"a": simulate([("waving", 3)], rate_hz=10, bins=64)})
        return pupil.path.read_bytes()


def _members(content):
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        return [bytes([n]) + archive.read(name) for n, name in enumerate(archive.namelist())]


PROFILE = _profile()
SEEDS = {
    packet: [
        b"\0" + PACKETS[0][42:],
        b"\1" + PACKETS[0][14:],
        b"\2" + PACKETS[0],
        b"\0" + bytes(ruview_datagrams(noise(1))[0]),
        b"\0" + bytes(datagrams(Frames.from_csi(np.zeros(1), np.eye(1, 3), subcarriers=[-9, 0.5, 9]))[0]),
    ],
    bursts: [bytes([0, 63, 2, 0xDF] * 2), bytes([0, 20, 0, 0xC1, 0, 63, 65, 0xD3, 2, 200, 2, 0x54])],
    capture: [
        pcap(PACKETS),
        pcap(PACKETS, ">", True),
        pcapng(PACKETS),
        gzip.compress(pcap(PACKETS), mtime=0),
    ],
    card_log: cards.samples(),
    esp32_log: [*(each.encode() for each in boards.samples()), boards.espectre(noise(3))],
    array: [b"a;b;c\r\n1,5;2;3\r\n4;5;6\r\n", *map(_saved, (np.savetxt, np.save, np.savez))],
    profile: [PROFILE],
    profile_member: _members(PROFILE),
    config: [
        b"name: hall\nlisten: '[::1]:5500'\nstate_dir: ~/x\nradio: {channel: 36/80}",
        b"receivers: {a: {listen: '0.0.0.0:5', from: 10.0.0.2}, b: {serial: /dev/x, baud: 9600}}\n"
        b"rooms: {hall: {links: [a/0a:0a:0a:0a:0a:0a]}, den: {links: [a, b], sensitivity: 1}}",
        config_text(
            {"mqtt.broker": "mqtts://hub:1", "sensing.sender": "0a" * 6, "sensing.sensitivity": 1}
        ).encode(),
    ],
    request: [
        b'{"type": "StartChange", "change": {"action": "record", "labels": ["a", "b"], "delay_s": 1e1}}',
        b'{"type": "Adjust", "values": {"sensitivity": 0.5}}',
    ],
    stretch: [b"1.5 hours ago..5m", b"yesterday 9:00..17:30:05", b"2023-01-05T21:00+01:00..1699999999"],
    mqtt_command: [b"sensitivity 0.4\naction Calibrate: sitting\nconfirm PRESS\ncancel PRESS"],
}
