"""Text from an ESP32, live or saved, as terminals, loggers and spreadsheets leave it."""

from __future__ import annotations

import re
from collections.abc import Iterator

from csi_sense.capture.formats import ruview
from csi_sense.capture.formats.esp32_lines import LONGEST_LINE_BYTES, MARK, LineDecoder
from csi_sense.capture.frames import Frames
from csi_sense.capture.streams import Stream
from csi_sense.capture.tally import DAMAGED_LINE, Tally
from csi_sense.errors import CsiSenseError

PIECE_BYTES = 2**19
"""The arrays for more would not stay in the processor's cache."""
LONGEST_PREAMBLE_BYTES = 2**22
"""A file without a record in so many bytes is no log."""
RUVIEW_MARK = b'"iq_hex"'
# UTF-16 has a zero beside each of these characters. The rest are byte order marks.
IGNORED = b"\0\xff\xfe\xef\xbb\xbf"
FORMATS_READ = "not a capture: pcap, ESP32, Intel 5300, Atheros, FeitCSI and PicoScenes files are read"


def _plain(data: bytes) -> bytes:
    return data if data.isascii() and b"\0" not in data else data.translate(None, IGNORED)


class LogDecoder:
    """Takes the text in pieces of any size."""

    def __init__(self, tally: Tally) -> None:
        self._tally, self._serial_lines = tally, LineDecoder(tally)
        self._unfinished, self._is_json = b"", False

    def feed(self, data: bytes) -> list[Frames]:
        pieces = (data[at : at + PIECE_BYTES] for at in range(0, len(data), PIECE_BYTES))
        return [frames for piece in pieces for frames in self._feed_piece(piece)]

    def _feed_piece(self, data: bytes) -> list[Frames]:
        data = self._unfinished + _plain(data)
        end = max(data.rfind(b"\n"), data.rfind(b"\r")) + 1
        data, self._unfinished = data[:end], data[end:]
        if len(self._unfinished) > LONGEST_LINE_BYTES:
            self._unfinished = MARK + b"["  # What is left of it will count as a damaged line.
        self._is_json = self._is_json or (MARK not in data and RUVIEW_MARK in data)
        if self._is_json:
            return ruview.decode_lines(data.splitlines(), self._tally)
        return self._serial_lines.decode(data)

    def finish(self) -> list[Frames]:
        """The last line may be whole without its line end."""
        damaged = self._tally.skipped[DAMAGED_LINE]
        frames = self.feed(b"\n")
        self._tally.cut_off |= self._tally.skipped[DAMAGED_LINE] > damaged
        return frames


def read(stream: Stream) -> Iterator[Frames]:
    beginning, decoder = _plain(stream.peek(200)), LogDecoder(stream.tally)
    preamble_bytes, is_log = 0, False
    while data := stream.read_chunk():
        yield from decoder.feed(data)
        if not is_log:
            text = _plain(data)
            is_log = stream.tally.whole_frames > 0 or MARK.rstrip(b",") in text or RUVIEW_MARK in text
            preamble_bytes += len(data)
        if not is_log and preamble_bytes >= LONGEST_PREAMBLE_BYTES:
            break
    if not is_log:
        raise CsiSenseError(_what_it_is(beginning))
    yield from decoder.finish()


def _what_it_is(beginning: bytes) -> str:
    if not re.fullmatch(rb"[\s\x1b!-~]+", beginning):
        return FORMATS_READ
    if re.search(rb"\d IP ", beginning):
        return "this is text, not a capture; save packets with tcpdump -w FILE, not with > FILE"
    return "this is text without an ESP32's CSI_DATA lines; for a table of numbers, use `csi-sense import`"
