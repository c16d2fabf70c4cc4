"""Wi-Fi channels, as people write them (36/80) and as Broadcom firmware does (a chanspec)."""

from __future__ import annotations

import re
from dataclasses import dataclass

from csi_sense.errors import CsiSenseError

PRIMARIES_5_GHZ = (*range(36, 65, 4), *range(100, 145, 4), *range(149, 166, 4))
PRIMARIES_2_GHZ = tuple(range(1, 14))
_CENTRES_5_GHZ = {
    20: PRIMARIES_5_GHZ,
    40: (38, 46, 54, 62, *range(102, 143, 8), 151, 159),
    80: (42, 58, 106, 122, 138, 155),
}
_WIDTH_CODES = {20: 2, 40: 3, 80: 4}
_BAND_5_GHZ = 0xC000


@dataclass(frozen=True)
class Channel:
    primary: int
    """The number that a router's settings page shows."""
    width_mhz: int
    centre: int

    @classmethod
    def parse(cls, text: str) -> Channel:
        """Read `36/80`, `6/20`, `6/40u` or a bare `36`, which means the widest tuning."""
        name = re.sub(r"\s|mhz", "", text.lower())
        if name in _BY_NAME:
            return _BY_NAME[name]
        primary = name.partition("/")[0]
        if choices := [str(channel) for channel in CHANNELS if str(channel.primary) == primary]:
            raise CsiSenseError(f"there is no Wi-Fi channel {text!r}: use {' or '.join(choices)}")
        raise CsiSenseError(
            f"there is no Wi-Fi channel {text!r}: give the router's channel and width, such as 36/80 or 6/20"
        )

    @classmethod
    def from_chanspec(cls, chanspec: int) -> Channel | None:
        return _BY_CHANSPEC.get(chanspec)

    @property
    def is_5_ghz(self) -> bool:
        return self.primary in PRIMARIES_5_GHZ

    @property
    def chanspec(self) -> int:
        position = (self.primary - self.centre + _reach(self.width_mhz)) // 4
        return self.centre | position << 8 | _WIDTH_CODES[self.width_mhz] << 11 | _BAND_5_GHZ * self.is_5_ghz

    def widest(self) -> Channel:
        """The tuning to sense on. It hears narrower frames too, so the router's own width does not matter."""
        return _BY_NAME[str(self.primary)]

    def __str__(self) -> str:
        # 2.4 GHz channels overlap, so a 40 MHz one must say whether its primary is the upper or lower half.
        ambiguous = not self.is_5_ghz and self.width_mhz == 40
        side = "" if not ambiguous else "u" if self.primary > self.centre else "l"
        return f"{self.primary}/{self.width_mhz}{side}"


def _reach(width_mhz: int) -> int:
    """Channel numbers from a channel's centre to its outermost 20 MHz part."""
    return width_mhz // 10 - 2


CHANNELS = (
    *(
        Channel(primary, width, centre)
        for width, centres in _CENTRES_5_GHZ.items()
        for centre in centres
        for primary in range(centre - _reach(width), centre + _reach(width) + 1, 4)
    ),
    *(Channel(centre + side, 40, centre) for centre in range(3, 12) for side in (-2, 2)),
    *(Channel(primary, 20, primary) for primary in PRIMARIES_2_GHZ),
)
# A bare number names the last entry above: the widest at 5 GHz, and 20 MHz at 2.4 GHz, where 40 is rare.
_BY_NAME = {name: channel for channel in CHANNELS for name in (str(channel), str(channel.primary))}
_BY_CHANSPEC = {channel.chanspec: channel for channel in CHANNELS}
