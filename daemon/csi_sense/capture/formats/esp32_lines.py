"""The CSI_DATA lines of esp-csi and ESP32-CSI-Tool, among whatever else a board or its logger printed."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from functools import lru_cache
from operator import itemgetter
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from csi_sense.capture.clocks import RadioClock
from csi_sense.capture.formats import esp32
from csi_sense.capture.formats.numbers import parse_lists
from csi_sense.capture.formats.records import counted, kinds_of
from csi_sense.capture.frames import Frames, Placed
from csi_sense.capture.tally import DAMAGED_LINE, IN_ERROR, OTHER_TEXT, UNKNOWN_LAYOUT, Tally

MARK = b"CSI_DATA"
# Loggers add columns at both ends, so a record is read from the address to the brackets.
ADDRESS = re.compile(rb", ?((?:[0-9a-fA-F]{2}:){5}[0-9a-fA-F]{2}),")
HEADER = re.compile(rb"(?:^|,) ?mac,(.{0,600}?), ?(?:csi_)?data\b", re.IGNORECASE)
_RADIO = (
    "rssi,rate,sig_mode,mcs,bandwidth,smoothing,not_sounding,aggregation,stbc,fec_coding,sgi,noise_floor,"
    "ampdu_cnt,channel,secondary_channel,local_timestamp,ant,sig_len"
)
USUAL_HEADERS = (
    f"{_RADIO},rx_format,len,first_word",
    f"{_RADIO},rx_state,real_time_set,real_timestamp,len",
    "rssi,rate,noise_floor,fft_gain,agc_gain,channel,local_timestamp,sig_len,rx_format,len,first_word",
)
"""From the address to the data. A board prints its own only once, when it starts."""
COLUMNS = ("local_timestamp", "rssi", "channel", "secondary_channel", "first_word", "len", "rx_state")
LOWEST_ERROR_CODE = 16
"""esp-csi has printed both the error code and the frame's format in one column. Formats lie below."""
ONLY_FIRST_FIELD = 128
"""ESP32-CSI-Tool may print so many values, whatever `len` says."""


class _Columns(NamedTuple):
    pick: Callable[[list[bytes]], tuple[bytes, ...]]
    """From a line's fields with a 0 after them, the `COLUMNS`."""
    lowest_error: int


def _columns_of(header: str) -> dict[int, _Columns]:
    """By the number of fields. Nothing for a header that names no clock."""
    names = [name.strip().lower() for name in header.split(",")]
    places = {name: place for place, name in enumerate(names)}
    if "local_timestamp" not in places:
        return {}
    lowest_error = 1 if "rx_state" in places else LOWEST_ERROR_CODE
    places.setdefault("rx_state", places.get("rx_format", -1))
    return {len(names): _Columns(itemgetter(*(places.get(name, -1) for name in COLUMNS)), lowest_error)}


@lru_cache(256)
def _address(text: bytes) -> int:
    return int(text.replace(b":", b""), 16)


class LineDecoder:
    """Times are by the board's clock, since lines arrive in bunches, and count from the first."""

    def __init__(self, tally: Tally) -> None:
        self._tally, self._clock = tally, RadioClock()
        self._columns: dict[int, _Columns] = {}
        for header in USUAL_HEADERS:
            self._columns |= _columns_of(header)

    def decode(self, lines: Sequence[bytes]) -> list[Frames]:
        """The lines are without quotes, and parted by commas."""
        numbers: list[int] = []
        lists: list[bytes] = []
        begun = 0
        for line in lines:
            # What was cut off by a restart may stand before a whole record.
            pieces = line.split(MARK)
            if len(pieces) == 1 or b",rssi," in pieces[0]:
                self._note_text(line)
                continue
            for piece in pieces[1:]:
                begun += 1
                if record := self._split(piece):
                    numbers += record[0]
                    lists.append(record[1])
        frames, whole = self._frames(np.array(numbers).reshape(len(lists), -1), lists) if lists else ([], 0)
        self._tally.skip(DAMAGED_LINE, begun - whole)
        return frames

    def _note_text(self, line: bytes) -> None:
        if line.strip(b", "):
            self._tally.skip(OTHER_TEXT)
        if header := HEADER.search(line):
            self._columns |= _columns_of(header[1].decode("latin-1"))

    def _split(self, record: bytes) -> tuple[list[int], bytes] | None:
        """The `COLUMNS`, the lowest error code and the sender; and the list of values."""
        head, _, rest = record.partition(b"[")
        values, closed, _ = rest.partition(b"]")
        if not (closed and (address := ADDRESS.search(head))):
            return None
        fields = (head[address.end() :] + b"0").split(b",")
        if not (columns := self._columns.get(len(fields) - 1)):
            return None
        try:
            numbers = list(map(int, columns.pick(fields)))
        except ValueError:
            return None
        if max(numbers) >= 2**62 or min(numbers) < -(2**31):
            return None
        return [*numbers, columns.lowest_error, _address(address[1])], values

    def _frames(self, numbers: NDArray[Any], lists: Sequence[bytes]) -> tuple[list[Frames], int]:
        """Also how many of the records are whole."""
        values, start, length, sound = parse_lists(lists)
        stamp, rssi, channel, secondary, first_word, stated, state, lowest_error, sender = numbers.T
        as_stated = (length == stated) | (stated == 0) | ((length == ONLY_FIRST_FIELD) & (stated > length))
        whole = sound & as_stated & (length > 0)
        in_error = whole & (state >= lowest_error)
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
