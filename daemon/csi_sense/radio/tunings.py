"""The widths at which the radio may listen on one of a router's channels."""

from csi_sense.capture.channels import CHANNELS, PRIMARIES_2_GHZ, PRIMARIES_5_GHZ, Channel


def widest_first(channel: Channel) -> list[Channel]:
    """This tuning, and the narrower ones that the firmware may allow where it refuses this one."""
    narrower = (
        other
        for other in CHANNELS
        if other.primary == channel.primary and other.width_mhz < channel.width_mhz
    )
    return [channel, *sorted(narrower, key=lambda other: -other.width_mhz)]


def to_search(name: str) -> list[Channel]:
    """For `36/80`, or a bare `6`. At 2.4 GHz a router may have widened its channel either way."""
    channel = Channel.parse(name)
    if "/" in name or channel.is_5_ghz:
        return [channel]
    return [other for other in CHANNELS if other.primary == channel.primary]


# Each primary by itself: the radio hears a frame only if it covers the primary it is tuned to.
EVERY_TUNING = tuple(
    channel for primary in (*PRIMARIES_5_GHZ, *PRIMARIES_2_GHZ) for channel in to_search(str(primary))
)
