"""Listening on each channel in turn."""

from collections.abc import Iterable

from csi_sense.capture.channels import PRIMARIES_2_GHZ, PRIMARIES_5_GHZ, Channel
from csi_sense.radio.nexutil import ChannelRefusedError, Radio
from csi_sense.radio.senders import Listen, Sender, senders

# Each primary by itself: the radio hears a frame only if it covers the primary it is tuned to.
EVERY_CHANNEL = tuple(Channel.parse(str(primary)) for primary in (*PRIMARIES_5_GHZ, *PRIMARIES_2_GHZ))
DWELL_S = 0.5
"""Five beacons."""


def scan(radio: Radio, listen: Listen, channels: Iterable[Channel], dwell_s: float = DWELL_S) -> list[Sender]:
    """Each sender on the channel where it is heard best, busiest first. The radio must be awake."""
    heard: list[Sender] = []
    refusals: list[ChannelRefusedError] = []
    accepted = 0
    for channel in channels:
        try:
            radio.tune(channel)
        except ChannelRefusedError as refusal:  # Not every country allows every channel.
            refusals.append(refusal)
            continue
        accepted += 1
        batches = [frames[frames.chanspec == channel.chanspec] for frames in listen(dwell_s)]
        heard += senders(batches, dwell_s).values()
    # A radio that something else steers accepts only the channel that it is on anyway.
    if len(refusals) > accepted <= 1:
        raise refusals[0]
    best: dict[str, Sender] = {}
    for sender in sorted(heard, key=lambda sender: (-sender.rate_hz, -sender.rssi_dbm)):
        best.setdefault(sender.address, sender)
    return list(best.values())
