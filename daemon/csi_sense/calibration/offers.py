"""Recordings that are offered to a profile, and the file in which they travel to the daemon."""

import tempfile
import weakref
import zipfile
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, NamedTuple

import msgspec

from csi_sense.calibration.contents import MOST_TAKES, Origin
from csi_sense.calibration.profile import FAULTS, WRONG_CONTENTS, stored_frames
from csi_sense.capture.frames import Frames, SignalClock
from csi_sense.capture.writer import FILE_HEADER, pcap_pieces, pcap_records
from csi_sense.errors import CsiSenseError
from csi_sense.names import parse_label
from csi_sense.pipeline.hops import Hop, HopCutter
from csi_sense.pipeline.links import Link, LinkTracker, split
from csi_sense.pipeline.settings import LinkChoice

INDEX = "offers.json"
IN_MEMORY_BYTES = 2**16
MOST_CANDIDATES = 64


class Offer(NamedTuple):
    label: str
    origin: Origin
    source: str
    """The file's name, if it is one."""
    receiver: str
    frames: Iterable[Frames]
    """Of one link."""


class Spool:
    """Frames that wait in a scratch file, and can be read any number of times."""

    def __init__(self, folder: Path | None) -> None:
        self._clock = SignalClock()
        self._file = tempfile.SpooledTemporaryFile(IN_MEMORY_BYTES, dir=str(folder) if folder else None)  # noqa: SIM115
        weakref.finalize(self, self._file.close)
        self._file.write(FILE_HEADER)

    @property
    def seconds(self) -> float:
        return self._clock.seconds

    def add(self, frames: Frames) -> None:
        self._file.write(pcap_records(frames))
        self._clock.advance(frames)

    def __iter__(self) -> Iterator[Frames]:
        self._file.rollover()
        self._file.seek(0)
        with open(self._file.fileno(), "rb", closefd=False) as reader:
            reader.seek(0)
            yield from stored_frames(reader)


class Follower:
    """Keeps what the pipeline would use of the link that it follows longest: all a profile needs."""

    def __init__(self, choice: LinkChoice, folder: Path | None = None) -> None:
        self._choice, self._folder = choice, folder
        self._cutter, self._tracker = HopCutter(), LinkTracker()
        self._kept: dict[Link, Spool] = {}
        self._votes: Counter[Link] = Counter()

    def add(self, frames: Frames) -> None:
        for hop in self._cutter.feed(frames):
            self._take(hop)

    def _take(self, hop: Hop) -> None:
        heard = split(hop, Counter(), self._choice)
        if (best := self._tracker.update(heard)) is not None:
            self._votes[best] += 1
        for link, packets in heard.items():
            if link not in self._kept and (len(self._kept) < MOST_CANDIDATES or link == best):
                self._kept[link] = Spool(self._folder)
            if link in self._kept:
                self._kept[link].add(packets.frames)

    def finish(self) -> Spool:
        for hop in self._cutter.interrupt():
            self._take(hop)
        best = max(self._kept, key=self._votes.__getitem__, default=None)
        return Spool(self._folder) if best is None else self._kept[best]


def followed_in(batches: Iterable[Frames], sender: int | None = None) -> Spool:
    follower = Follower(LinkChoice(sender=sender))
    for frames in batches:
        follower.add(frames)
    return follower.finish()


def pack_offers(offers: Iterable[Offer], file: IO[bytes]) -> None:
    index = []
    with zipfile.ZipFile(file, "w") as archive:
        for number, (*about, frames) in enumerate(offers):
            index.append(about)
            # A date of its own would make the same offers two different files.
            with archive.open(zipfile.ZipInfo(f"{number}.pcap"), "w") as member:
                member.writelines(pcap_pieces(frames))
        archive.writestr(zipfile.ZipInfo(INDEX), msgspec.json.encode(index))


def unpack_offers(file: IO[bytes]) -> Iterator[Offer]:
    with _as_sent():
        archive = zipfile.ZipFile(file)
        if any(member.compress_type != zipfile.ZIP_STORED for member in archive.infolist()):
            raise ValueError("repacked")
        index = msgspec.json.decode(archive.read(INDEX), type=list[tuple[str, Origin, str, str]])
    for number, (label, origin, source, receiver) in enumerate(index[:MOST_TAKES]):
        yield Offer(parse_label(label), origin, source, receiver, _sent_frames(archive, f"{number}.pcap"))


def _sent_frames(archive: zipfile.ZipFile, name: str) -> Iterator[Frames]:
    with _as_sent(), archive.open(name) as member:
        yield from stored_frames(member)


@contextmanager
def _as_sent() -> Iterator[None]:
    try:
        yield
    except (*FAULTS, *WRONG_CONTENTS) as error:
        raise CsiSenseError("the takes sent to the daemon are missing or damaged") from error
