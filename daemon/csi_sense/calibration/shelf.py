"""The takes of a profile that is being changed: the old ones in its file, and new ones in a scratch file.

Packets pass through in pieces, so a change needs little memory however long the takes are.
"""

import hashlib
import tempfile
import zipfile
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from shutil import copyfileobj
from typing import IO, cast

from msgspec import structs

from csi_sense.calibration.contents import Take, TakeLink
from csi_sense.calibration.examples import SeenTake, seen_in
from csi_sense.calibration.packing import packed, unpacked
from csi_sense.calibration.profile import ProfileReader, packets_name, seen_name, stored_frames
from csi_sense.capture.channels import Channel
from csi_sense.capture.frames import Frames, SignalClock
from csi_sense.capture.writer import pcap_pieces
from csi_sense.pipeline.links import survey
from csi_sense.pipeline.model import Model
from csi_sense.pipeline.ring import SPAN_S
from csi_sense.pipeline.stand_ins import Alias


class Shelf:
    def __init__(self, old: ProfileReader | None, folder: Path | None, model: Model, stamp: str) -> None:
        self._old, self._folder, self._model = old, folder, model
        self._old_is_seen = old is not None and old.manifest.fitted_with == stamp
        self._file = tempfile.TemporaryFile(dir=folder)  # noqa: SIM115 (until `close`)
        self._scratch = zipfile.ZipFile(self._file, "w")

    def close(self) -> None:
        # On a full disk, the last bytes of scratch that nobody wants cannot be written either.
        with suppress(OSError), self._file:
            self._scratch.close()

    def _is_new(self, name: str) -> bool:
        return name in self._scratch.NameToInfo

    def put(self, take: Take, batches: Iterable[Frames], receiver: str, alias: Alias) -> Take:
        """Keep these frames under stand-in addresses. The answer is `take`, with all that they tell."""
        clock, digest = SignalClock(), hashlib.sha256(receiver.encode())
        ends: list[float] = []

        def counted() -> Iterator[Frames]:
            for frames in filter(len, batches):
                clock.advance(frames)
                ends.extend(frames.time[[0, -1]].tolist())
                yield frames.renamed(alias)

        with tempfile.TemporaryFile(dir=self._folder) as file:
            for piece in pcap_pieces(counted()):
                digest.update(piece)
                file.write(piece)
            take = structs.replace(
                take,
                id=digest.hexdigest()[:16],
                start=max(min(ends, default=0), 0),
                end=max(max(ends, default=0), 0),
                seconds=round(clock.seconds, 2),
            )
            if not self._is_new(packets_name(take)):
                file.seek(0)
                with self._scratch.open(packets_name(take), "w") as member:
                    copyfileobj(file, member)
        return structs.replace(take, link=take.link or self._link(take, receiver))

    def _link(self, take: Take, receiver: str) -> TakeLink | None:
        if not (link := next(iter(survey(self.frames(take))), None)):
            return None
        channel = Channel.from_chanspec(link.chanspec)
        described = (
            f"{f'channel {channel.primary}' if channel else 'an unknown channel'} at {link.width_mhz} MHz"
        )
        return TakeLink(receiver, *link.numbers, described)  # type: ignore[arg-type]

    def shortened(self, take: Take, by_s: float) -> Take:
        """Without its first seconds."""
        clock = SignalClock()
        rest = (frames[clock.advance(frames) >= by_s] for frames in self.frames(take))
        short = self.put(take, rest, take.link.receiver if take.link else "", alias=int)
        # Its windows are known already, and seeing them again would take seconds.
        if (seen := self.seen(take)) and not self._is_new(seen_name(short)):
            kept = seen.examples[seen.examples.time >= short.start + SPAN_S]
            self._keep_seen(short, replace(seen, examples=kept) if len(kept) > 1 else None)
        return short

    def frames(self, take: Take) -> Iterator[Frames]:
        if self._old and not self._is_new(packets_name(take)):
            yield from self._old.frames(take)
            return
        with self._scratch.open(packets_name(take)) as member:
            yield from stored_frames(member)

    def seen(self, take: Take) -> SeenTake | None:
        if self._is_new(seen_name(take)):
            return cast(SeenTake | None, unpacked(self._scratch.read(seen_name(take)), SeenTake | None))
        if self._old and self._old_is_seen and not self._is_new(packets_name(take)):
            return self._old.seen(take, self._model)
        seen = seen_in(self.frames(take), self._model)
        if seen and take.link:
            seen = replace(seen, link=replace(seen.link, receiver=take.link.receiver))
        self._keep_seen(take, seen)
        return seen

    def _keep_seen(self, take: Take, seen: SeenTake | None) -> None:
        self._scratch.writestr(seen_name(take), packed(seen))

    def size(self, take: Take) -> int:
        name = packets_name(take)
        return (
            self._old.size(name)
            if self._old and not self._is_new(name)
            else self._scratch.getinfo(name).file_size
        )

    def holding(self, take: Take) -> Iterator[tuple[str, IO[bytes]]]:
        for name in packets_name(take), seen_name(take):
            if self._is_new(name):
                yield name, self._scratch.open(name)
            elif self._old and (self._old_is_seen or name == packets_name(take)):
                yield name, self._old.open(name)
