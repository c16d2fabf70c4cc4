"""Sorts frames into links and picks the one to follow. Two links never share a window."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

import numpy as np
from msgspec.structs import asdict
from numpy.typing import NDArray

from csi_sense.capture.frames import Frames, joined
from csi_sense.capture.grids import BAND_5_GHZ
from csi_sense.names import format_address
from csi_sense.pipeline.bands import shape_of, shapes
from csi_sense.pipeline.basis import Basis, basis_for
from csi_sense.pipeline.health import LinkName
from csi_sense.pipeline.hops import HOP_S, MAX_FRAMES_PER_HOP, Hop, all_hops
from csi_sense.pipeline.settings import FILE_MARK, UNNAMED, LinkChoice
from csi_sense.pipeline.tuning import LINKS

MAX_RATE_HZ = 128
"""Bodies put little above half this rate, so faster links are thinned."""
PICKED_RATE_HZ = 80
"""Enough where the packets are so many that even ones can be picked."""
MAX_SOURCES_PER_HOP = 8
FAINTEST = 1e-30
"""Taking the gain out of anything fainter would overflow."""
ANY_LINK = LinkChoice()


@dataclass(frozen=True, slots=True, order=True)
class Link:
    sender: int
    stream: int
    chanspec: int
    bins: int
    shape: int
    receiver: str = UNNAMED

    def matches(self, other: "Link") -> bool:
        """A link from a file, or from before the receivers had names, may be any receiver's."""
        receivers = self.receiver, other.receiver
        if UNNAMED in receivers or sum(name.startswith(FILE_MARK) for name in receivers) == 1:
            return self.numbers == other.numbers
        return self == other

    @property
    def numbers(self) -> tuple[int, int, int, int, int]:
        return self.sender, self.stream, self.chanspec, self.bins, self.shape

    @property
    def tuning(self) -> tuple[int, int, int]:
        """Links that share it have fingerprints that can be compared."""
        return self.chanspec, self.bins, self.shape

    @property
    def live(self) -> NDArray[np.bool_]:
        return shapes(self.bins)[self.shape].live

    @property
    def basis(self) -> Basis:
        return basis_for(self.bins, self.shape)

    @property
    def width_mhz(self) -> int:
        return 20 * len(shapes(self.bins)[self.shape].channels)

    @property
    def wavelength_m(self) -> float:
        return 0.057 if self.chanspec & BAND_5_GHZ else 0.123

    @property
    def band(self) -> str:
        return f"{self.width_mhz} MHz, {self.live.sum()} bins"

    def describe(self) -> str:
        stream = f" stream {self.stream}" if self.stream else ""
        receiver = f"{self.receiver}/" if self.receiver else ""
        return f"{receiver}{format_address(self.sender)}{stream} ({self.band})"

    def name(self) -> LinkName:
        return LinkName(format_address(self.sender), self.stream, self.chanspec, self.band)

    def as_dict(self) -> dict[str, str | int]:
        return asdict(self.name())


@dataclass(frozen=True, slots=True)
class LinkFrames:
    """One link's share of a hop."""

    frames: Frames
    amplitude: NDArray[np.float32]
    """Every bin of each frame, the dead ones too."""
    count: float
    """How many there were before thinning."""


def _merged(batches: list[Frames]) -> list[Frames]:
    return batches if len(batches) == 1 else list(joined(sorted(batches, key=lambda frames: frames.bins)))


def _groups(keys: NDArray[np.integer], first: NDArray[np.bool_] | None = None) -> list[NDArray[np.intp]]:
    """The rows of each of the commonest keys, led by the key of any row marked `first`."""
    if (keys == keys[0]).all():
        return [np.arange(len(keys))]
    values, counts = np.unique(keys, return_counts=True)
    if first is not None:
        counts += len(keys) * np.isin(values, keys[first])
    commonest = values[np.argsort(-counts, kind="stable")[:MAX_SOURCES_PER_HOP]]
    return [np.flatnonzero(keys == value) for value in commonest]


def _source_keys(
    sender: NDArray[np.uint64], stream: NDArray[np.uint8], chanspec: NDArray[np.uint16]
) -> NDArray[np.uint64]:
    """One number for the three. The stream's bits overlay the address's highest."""
    sender_and_channel = sender << np.uint64(16) | chanspec
    stream_on_top = stream.astype(np.uint64) << np.uint64(56)
    return np.asarray(sender_and_channel ^ stream_on_top)


def chosen(frames: Frames, choice: LinkChoice) -> Frames:
    """Those of a receiver's frames that may be this link's."""
    if choice.sender is not None:
        wanted = frames.sender == choice.sender
    elif choice.taken:
        wanted = ~np.isin(frames.sender, list(choice.taken))
    else:
        return frames
    return frames if wanted.all() else frames[wanted]


def split(
    hop: Hop, skipped: Counter[str], choice: LinkChoice = ANY_LINK, favoured: int | None = None
) -> dict[Link, LinkFrames]:
    """The hop's usable frames by link. In a crowd of senders, the `favoured` one is always looked at."""
    found: dict[Link, LinkFrames] = {}
    if hop.count > MAX_FRAMES_PER_HOP:
        skipped["over_rate_limit"] += hop.count - MAX_FRAMES_PER_HOP
    for frames in _merged(hop.batches):
        heard, frames = len(frames), chosen(frames, choice)
        if len(frames) < heard:
            skipped["other_sender"] += heard - len(frames)
        if not len(frames):
            continue
        sender, stream, chanspec = frames.sender, frames.stream, frames.chanspec
        keys = _source_keys(sender, stream, chanspec)
        sources = _groups(keys, None if favoured is None else sender == favoured)
        if crowded_out := len(frames) - sum(map(len, sources)):
            skipped["other_link"] += crowded_out
        for rows in sources:
            source = int(sender[rows[0]]), int(stream[rows[0]]), int(chanspec[rows[0]]), frames.bins
            for shape, packets in _by_shape(frames, rows, hop.end, skipped):
                found[Link(*source, shape, choice.receiver)] = packets
    return found


def _by_shape(
    frames: Frames, rows: NDArray[np.intp], end: float, skipped: Counter[str]
) -> Iterator[tuple[int, LinkFrames]]:
    rate_hz = PICKED_RATE_HZ if len(rows) > 2 * MAX_RATE_HZ * HOP_S else MAX_RATE_HZ
    cell = ((frames.time[rows] - end) * rate_hz) // 1
    frames = frames[rows[np.concatenate(([True], cell[1:] != cell[:-1]))][: int(MAX_RATE_HZ * HOP_S)]]
    stands_for = len(rows) / len(frames)
    amplitude = frames.amplitude()
    shape = shape_of(amplitude)
    for alike in _groups(shape):
        index = int(shape[alike[0]])
        live = amplitude[alike].compress(shapes(frames.bins)[index].live, axis=1)
        # All-zero and saturated frames are flat, which no real channel is.
        usable = alike[live.max(axis=1) > 1.001 * live.min(axis=1) + FAINTEST]
        if len(usable) < len(alike):
            skipped["flat"] += round((len(alike) - len(usable)) * stands_for)
        if len(usable) == len(frames):
            yield index, LinkFrames(frames, amplitude, len(rows))
        elif len(usable):
            yield index, LinkFrames(frames[usable], amplitude[usable], len(usable) * stands_for)


@dataclass(slots=True)
class _Record:
    """How a link has done lately."""

    rate_hz: float = 0.0
    steadiness: float = 0.0
    """The share of half hops that had a packet."""
    silent_s: float = 0.0
    unbroken_s: float = 0.0

    def update(self, heard: LinkFrames | None, weight: float) -> None:
        rate_hz = steadiness = 0.0
        self.silent_s += HOP_S
        self.unbroken_s = self.unbroken_s + HOP_S if heard else 0
        if heard:
            time = heard.frames.time
            # Capped for each hop, so that a burst cannot outvote a steady sender.
            rate_hz = min(len(time) / HOP_S, LINKS.enough_rate_hz)
            steadiness = 0.5 if time[0] // (HOP_S / 2) == time[-1] // (HOP_S / 2) else 1
            self.silent_s = 0
        self.rate_hz += weight * (rate_hz - self.rate_hz)
        self.steadiness += weight * (steadiness - self.steadiness)


class LinkTracker:
    """Follows the link that is steadiest and widest, and changes only for a clearly better one."""

    def __init__(self) -> None:
        self.link: Link | None = None
        self.is_preferred: Callable[[Link], bool] = lambda link: False
        self._records: dict[Link, _Record] = {}
        self._hops = 0

    def forget(self) -> None:
        self.link, self._records, self._hops = None, {}, 0

    def update(self, heard: dict[Link, LinkFrames]) -> Link | None:
        self._hops += 1
        weight = max(1 / self._hops, HOP_S / LINKS.memory_s)
        records = {link: record for link, record in self._records.items() if record.rate_hz > 0.01}
        self._records = {link: _Record() for link in heard} | records
        for link, record in self._records.items():
            record.update(heard.get(link), weight)
        self.link = max(self._records, key=self._merit, default=None)
        return self.link

    def _merit(self, link: Link) -> tuple[bool, bool, float]:
        """Whether it is sending counts first, then whether it is preferred, and then how good it is."""
        record = self._records[link]
        preferred = record.steadiness >= LINKS.steady_share and self.is_preferred(link)
        merit = record.rate_hz * record.steadiness**2 * float((link.width_mhz / 20) ** 0.25)
        if self._hops * HOP_S <= LINKS.dead_after_s:
            return True, preferred, merit
        if link == self.link:
            return record.silent_s < LINKS.dead_after_s, preferred, merit * LINKS.incumbent_lead
        return record.unbroken_s >= LINKS.dead_after_s - HOP_S, preferred, merit


def _split_all(batches: Iterable[Frames], sender: int | None) -> Iterator[dict[Link, LinkFrames]]:
    return (split(hop, Counter(), LinkChoice(sender=sender)) for hop in all_hops(batches))


def survey(batches: Iterable[Frames]) -> dict[Link, int]:
    """Usable frames by link, busiest first."""
    counts: dict[Link, float] = {}
    for heard in _split_all(batches, None):
        for link, packets in heard.items():
            counts[link] = counts.get(link, 0) + packets.count
    return {link: round(counts[link]) for link in sorted(counts, key=lambda link: -counts[link])}


def followed(batches: Iterable[Frames], sender: int | None = None) -> list[Frames]:
    """The frames that the pipeline would use of the link it follows longest: all a profile need keep."""
    tracker = LinkTracker()
    kept: dict[Link, list[Frames]] = {}
    votes: Counter[Link] = Counter()
    for heard in _split_all(batches, sender):
        for link, packets in heard.items():
            kept.setdefault(link, []).append(packets.frames)
        if (best := tracker.update(heard)) is not None:
            votes[best] += 1
    return _merged(kept[votes.most_common(1)[0][0]]) if votes else []
