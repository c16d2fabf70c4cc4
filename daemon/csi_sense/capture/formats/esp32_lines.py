"""The CSI_DATA lines of esp-csi and ESP32-CSI-Tool, among whatever else a board or its logger printed."""

from __future__ import annotations

import re
from collections.abc import Sequence
from functools import lru_cache
from itertools import repeat

import numpy as np
from numpy.typing import NDArray

from csi_sense.capture.clocks import RadioClock
from csi_sense.capture.formats import esp32
from csi_sense.capture.formats.numbers import parse_lists
from csi_sense.capture.formats.records import counted, kinds_of
from csi_sense.capture.frames import Frames, Placed
from csi_sense.capture.tally import DAMAGED_LINE, IN_ERROR, OTHER_TEXT, UNKNOWN_LAYOUT, Tally

MARK = b"CSI_DATA,"
LONGEST_LINE_BYTES = 2**14
ADDRESS = b":".join([2 * b"[0-9a-fA-F]"] * 6)
# Loggers add columns at both ends, so a record is read from the address to the brackets.
RECORD = re.compile(
    rb"%b(?:[^,]{0,40},){0,6}? ?(%b),([^\[]{0,400})\[([^\]]{0,%d})\]" % (MARK, ADDRESS, LONGEST_LINE_BYTES)
)
STOP = b"[x]"
"""Put before each mark where they outnumber the records. It ends a record that was cut short."""
DECIMAL_COMMA = re.compile(rb"(;\d+),(?=\d+;)")
HEADER = re.compile(rb"\bmac,([\w, ]{0,600}?), ?(?:csi_)?data\b[\w, ]{0,600}", re.IGNORECASE)
_RADIO = (
    "rssi,rate,sig_mode,mcs,bandwidth,smoothing,not_sounding,aggregation,stbc,fec_coding,sgi,noise_floor,"
    "ampdu_cnt,channel,secondary_channel,local_timestamp,ant,sig_len"
)
USUAL_HEADERS = (
    f"{_RADIO},rx_state,len,first_word",
    f"{_RADIO},rx_state,agc_gain,fft_gain,len,first_word",
    f"{_RADIO},rx_state,real_time_set,real_timestamp,len",
    "rssi,rate,noise_floor,fft_gain,agc_gain,channel,local_timestamp,sig_len,rx_state,len,first_word",
)
"""From the address to the data. A board prints its own only once, when it starts."""
COLUMNS = (
    "local_timestamp",
    "rssi",
    "channel",
    "secondary_channel",
    "first_word",
    "len",
    "rx_state",
    "sig_mode",
)
OTHER_NAMES = {
    "channel_primary": "channel",
    "channel_secondary": "secondary_channel",
    "first_word_invalid": "first_word",
    "rx_format": "rx_state",
}
LOWEST_ERROR_CODE = 16
"""Later esp-csi prints the frame's format in place of the error code: `sig_mode`, or one below this."""
UNREADABLE = -(2**63)
ONLY_FIRST_FIELD = 128
"""ESP32-CSI-Tool may print so many values, whatever `len` says."""


def _columns_of(header: str) -> dict[int, dict[str, int]]:
    """The places of those `COLUMNS` that there are, by the number of fields. The clock must be among them."""
    names = [OTHER_NAMES.get(name, name) for name in header.lower().replace(" ", "").split(",")]
    places = {name: place for place, name in enumerate(names) if name in COLUMNS}
    return {len(names): places} if "local_timestamp" in places else {}


def _integers(rows: Sequence[bytes], places: Sequence[int]) -> NDArray[np.int64]:
    """These columns of each row. A row with anything else there is all `UNREADABLE`."""
    try:
        return np.loadtxt(rows, np.int64, None, ",", usecols=places, ndmin=2, encoding="latin-1")
    except ValueError:
        if len(rows) == 1:
            return np.full((1, len(places)), UNREADABLE)
    half = len(rows) // 2
    return np.concatenate([_integers(rows[:half], places), _integers(rows[half:], places)])


def _count(text: bytes, character: str) -> int:
    """Several times faster than `bytes.count`."""
    return int(np.count_nonzero(np.frombuffer(text, np.uint8) == ord(character)))


@lru_cache(256)
def _address(text: bytes) -> int:
    return int(text.replace(b":", b""), 16)


class LineDecoder:
    """Times are by the board's clock, since lines arrive in bunches, and count from the first."""

    def __init__(self, tally: Tally) -> None:
        self._tally, self._clock = tally, RadioClock()
        self._columns: dict[int, dict[str, int]] = {}
        for header in USUAL_HEADERS:
            self._columns |= _columns_of(header)

    def decode(self, text: bytes) -> list[Frames]:
        """The text is of whole lines."""
        text = text.replace(b'"', b"").replace(b"\t", b";")
        if b";" in text:
            text = DECIMAL_COMMA.sub(rb"\1.", text).replace(b";", b",")
        batches, done = [], 0
        # Records have no m, and looking for one letter costs next to nothing.
        for header in HEADER.finditer(text) if b"m" in text and b"_timestamp" in text else ():
            batches += self._decode_records(text[done : header.start()] + b"header")
            self._columns |= _columns_of(header[1].decode())
            done = header.end()
        return batches + self._decode_records(text[done:])

    def _decode_records(self, text: bytes) -> list[Frames]:
        records = RECORD.findall(text)
        begun = _count(text, "_")
        if begun != len(records):
            records, begun = RECORD.findall(text.replace(MARK, STOP + MARK)), text.count(MARK)
        frames, whole = self._frames(*zip(*records, strict=True)) if records else ([], 0)
        self._tally.skip(DAMAGED_LINE, begun - whole)
        if not 0 < whole == begun == _count(text, "\n"):
            others = (line for line in text.splitlines() if MARK not in line and line.strip(b", "))
            self._tally.skip(OTHER_TEXT, sum(1 for _ in others))
        return frames

    def _numbers(self, fields: Sequence[bytes]) -> NDArray[np.int64]:
        """A row for each of `COLUMNS`. A missing one is 0, but `UNREADABLE` for the first and the last."""
        numbers = np.zeros((len(COLUMNS), len(fields)), np.int64)
        numbers[[0, -1]] = UNREADABLE
        for count, rows in kinds_of(np.array(list(map(bytes.count, fields, repeat(b","))))):
            if places := self._columns.get(count):
                alike = fields if len(rows) == len(fields) else [fields[row] for row in rows]
                present = np.array([COLUMNS.index(name) for name in places])
                numbers[present[:, None], rows] = _integers(alike, list(places.values())).T
        return numbers

    def _frames(
        self, addresses: Sequence[bytes], fields: Sequence[bytes], lists: Sequence[bytes]
    ) -> tuple[list[Frames], int]:
        """Also how many of the records are whole."""
        values, start, length, sound = parse_lists(lists)
        stamp, rssi, channel, secondary, first_word, stated, state, mode = self._numbers(fields)
        sender = np.array(list(map(_address, addresses)))
        as_stated = (length == stated) | (stated == 0) | ((length == ONLY_FIRST_FIELD) & (stated > length))
        whole = sound & (stamp != UNREADABLE) & as_stated & (length > 0)
        is_format = np.where(mode == UNREADABLE, state < LOWEST_ERROR_CODE, state == mode)
        in_error = whole & (state != 0) & ~is_format
        self._tally.skip(IN_ERROR, np.count_nonzero(in_error))
        usable = np.flatnonzero(whole & ~in_error)
        time = self._clock.times(stamp[usable])
        parts: list[Placed] = []
        for kind, among in kinds_of(2 * length[usable] + (secondary[usable] != 0)):
            rows, (count, has_secondary) = usable[among], divmod(kind, 2)
            decoded = esp32.decode(
                np.lib.stride_tricks.sliding_window_view(values, count)[start[rows]],
                channel[rows],
                bool(has_secondary),
                first_word[rows] != 0,
                time=time[among],
                sender=sender[rows],
                rssi=rssi[rows],
            )
            parts += [(rows[alike], frames) for alike, frames in decoded]
        self._tally.skip(UNKNOWN_LAYOUT, len(usable) - sum(len(rows) for rows, _ in parts))
        return counted(parts, self._tally), int(whole.sum())
