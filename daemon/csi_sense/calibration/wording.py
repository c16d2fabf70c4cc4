"""Takes and labels in the user's words."""

import time
from collections.abc import Iterable, Sequence

from csi_sense.calibration.contents import Take

ORIGINS = {"live": "live take", "correction": "correction", "earlier release": "take"}


def listed(names: Iterable[str]) -> str:
    *others, last = names
    return f"{', '.join(others)} and {last}" if others else last


def amount(takes: Sequence[Take]) -> str:
    links = len({take.link for take in takes})
    on_links = f" on {links} links" if links > 1 else ""
    seconds = sum(take.used_s for take in takes)
    return f"{seconds:.0f} s in {len(takes)} take{'s' * (len(takes) != 1)}{on_links}"


def day(take: Take) -> str:
    return time.strftime("%Y-%m-%d %H:%M", time.localtime(take.taught_at))


def take_name(take: Take) -> str:
    """Such as "the correction of 2027-01-04 18:15"."""
    return (
        f"{take.source} of {day(take)}"
        if take.source
        else f"the {ORIGINS.get(take.origin, 'take')} of {day(take)}"
    )


def link_name(take: Take) -> str:
    if not take.link:
        return "an unknown link"
    return f"{take.link.receiver}, {take.link.described}" if take.link.receiver else take.link.described
