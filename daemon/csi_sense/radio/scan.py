"""Listening on each channel in turn."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress

from csi_sense.capture.channels import Channel
from csi_sense.config.keys import Config
from csi_sense.errors import CsiSenseError
from csi_sense.radio.nexutil import ChannelRefusedError, Radio
from csi_sense.radio.senders import Listen, Sender, senders
from csi_sense.radio.wanted import sender_filter

DWELL_S = 0.5
"""Five beacons."""
SLOW_BEACONS = "old 2.4 GHz beacons give no CSI, so such a router is silent until it has traffic"


def scan(radio: Radio, listen: Listen, channels: Iterable[Channel], dwell_s: float = DWELL_S) -> list[Sender]:
    """Each sender on the channel where it is heard best, busiest first. The radio must be awake."""
    heard: list[Sender] = []
    refusals: list[ChannelRefusedError] = []
    accepted: set[int] = set()
    for channel in channels:
        try:
            tuned = radio.tune(channel)
        except ChannelRefusedError as refusal:  # Not every country allows every channel.
            refusals.append(refusal)
            continue
        accepted.add(tuned.primary)
        batches = [frames[frames.chanspec == tuned.chanspec] for frames in listen(dwell_s)]
        heard += senders(batches, dwell_s).values()
    # A radio that something else steers accepts only the channel that it is on anyway.
    if len(refusals) > len(accepted) <= 1:
        raise refusals[0]
    best: dict[str, Sender] = {}
    for sender in sorted(heard, key=_rank):
        best.setdefault(sender.address, sender)
    return sorted(best.values(), key=lambda sender: -sender.rate_hz)


def _rank(sender: Sender) -> tuple[bool, float, int]:
    """At 2.4 GHz, 40 MHz is only for senders that fill it."""
    channel = sender.channel
    too_wide = channel is not None and not channel.is_5_ghz and sender.link.width_mhz < channel.width_mhz
    return too_wide, -sender.rate_hz, -sender.rssi_dbm


@contextmanager
def borrowed(radio: Radio, config: Config) -> Iterator[None]:
    """The radio, awake and held, to tune at will. Afterwards it is as the config wants it."""
    with radio.held():
        radio.wake()
        try:
            yield
        finally:
            if config.radio.channel:
                with suppress(CsiSenseError):  # It would hide the first failure, and `watch` retries.
                    radio.tune(config.radio.channel, sender_filter(config))
