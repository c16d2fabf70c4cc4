"""What the config wants of this machine's Nexmon radio."""

from csi_sense.capture.channels import Channel
from csi_sense.capture.sources import Interface, Udp
from csi_sense.config.keys import Config
from csi_sense.config.rooms import own_radio
from csi_sense.pipeline.settings import LinkChoice
from csi_sense.radio.parameters import MAX_SENDERS


def nexmon_receiver(config: Config) -> str | None:
    """None where all frames come from elsewhere: boards, or another machine's datagrams."""
    name = own_radio(config.sources)
    source = config.sources[name]
    heard_as_udp = isinstance(source, Udp) and config.radio.channel is not None
    return name if isinstance(source, Interface) or heard_as_udp else None


def wanted_channel(config: Config) -> Channel | None:
    """None where no room listens through the radio."""
    return config.radio.channel if nexmon_links(config) else None


def nexmon_links(config: Config) -> list[LinkChoice]:
    receiver = nexmon_receiver(config)
    return [link for room in config.all_rooms for link in room.links if link.receiver == receiver]


def wanted_senders(config: Config) -> list[int]:
    """None of them where a room takes the best that is heard."""
    links = nexmon_links(config)
    pinned = [link.sender for link in links if link.sender is not None]
    return pinned if len(pinned) == len(links) else []


def sender_filter(config: Config) -> list[int]:
    """The chip is deaf while it reads out a frame's CSI, so it should read out nobody else's."""
    senders = wanted_senders(config)
    return senders if len(senders) <= MAX_SENDERS else []
