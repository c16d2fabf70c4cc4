"""Which of a calibration's links a heard link is: by its address, or else by its fingerprint.

The fingerprint finds it after a move to a new install, whose stand-ins differ, and under a new name.
"""

from dataclasses import replace

from csi_sense.pipeline.basis import squared_lengths
from csi_sense.pipeline.links import Link
from csi_sense.pipeline.sensor import Evidence
from csi_sense.pipeline.stand_ins import Alias, keyless_stand_in
from csi_sense.pipeline.stillness import BandShape
from csi_sense.pipeline.taught import BandCues, Taught, TaughtLink
from csi_sense.pipeline.tuning import TEACHING

MOST_LINKS = 256


class KnownLinks:
    def __init__(self, taught: Taught | None, alias: Alias | None, one_receiver: bool) -> None:
        """Among several receivers, a take that names none could be any one's."""
        self._taught, self._alias, self._one_receiver = taught, alias or keyless_stand_in, one_receiver
        self._found: dict[Link, list[TaughtLink]] = {}

    def band_of(self, link: Link) -> BandCues | None:
        return self._taught.band_of(link) if self._taught and self.taught_as(link) else None

    def taught_as(self, link: Link) -> list[TaughtLink]:
        if link not in self._found:
            if len(self._found) >= MOST_LINKS:
                del self._found[next(iter(self._found))]
            self._found[link] = [each for each in self._candidates(link) if self._is_named(each.link, link)]
        return self._found[link]

    def recognise(self, seen: Evidence) -> None:
        found = self.taught_as(seen.link)
        for each in self._candidates(seen.link):
            if each in found:
                continue
            if squared_lengths(each.landmarks - seen.fingerprint).min() < TEACHING.same_link**2:
                found.append(each)

    def threshold(self, link: Link) -> float:
        return min((each.threshold for each in self.taught_as(link) if each.empty_shapes), default=1.0)

    def empty_shapes(self, link: Link) -> list[BandShape]:
        return [shape for each in self.taught_as(link) for shape in each.empty_shapes]

    def _candidates(self, link: Link) -> list[TaughtLink]:
        band = self._taught.band_of(link) if self._taught else None
        return band.links if band else []

    def _is_named(self, taught: Link, heard: Link) -> bool:
        if taught.sender not in (heard.sender, self._alias(heard.sender), keyless_stand_in(heard.sender)):
            return False
        heard = replace(heard, sender=taught.sender)
        return heard.matches(taught) if self._one_receiver else heard == taught
