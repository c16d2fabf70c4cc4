"""Hearing the radio for a few seconds: directly, which needs root, or through the daemon."""

import errno
import time
from collections.abc import Iterator

from csi_sense.capture.frames import Frames
from csi_sense.capture.listening import listen_for
from csi_sense.capture.sources import Interface, Udp
from csi_sense.capture.tally import Tally
from csi_sense.config.keys import Config
from csi_sense.config.rooms import own_radio
from csi_sense.errors import explained
from csi_sense.ipc.client import Client
from csi_sense.ipc.tap import Heard, Tap
from csi_sense.radio.senders import Listen


def countdown(seconds: float) -> Iterator[float]:
    """The seconds left, for as long as there are any."""
    end = time.monotonic() + seconds
    while (left := end - time.monotonic()) > 0:
        yield left


def from_source(config: Config) -> Listen:
    def listen(seconds: float) -> list[Frames]:
        end = time.time() + seconds
        with explained(f"cannot listen on {config.listen or config.interface}"):
            try:
                source = Udp(*config.listen[:2]) if config.listen else Interface(config.interface)
                heard = listen_for(seconds, source, Tally())
            except OSError as error:
                if error.errno not in (errno.ENETDOWN, errno.ENODEV):
                    raise
                return []  # A crashed chip takes its interface along: silence, which `radio watch` mends.
        # The last batch runs over, which would inflate the rates.
        return [frames[frames.time <= end] for frames in heard]

    return listen


def from_daemon(config: Config, receiver: str | None = None) -> Listen:
    receiver = own_radio(config.sources) if receiver is None else receiver

    def listen(seconds: float) -> list[Frames]:
        with Tap(config.sockets, decisions=False) as tap:
            heard = map(tap.get, countdown(seconds))
            return [each.frames for each in heard if isinstance(each, Heard) and each.receiver == receiver]

    return listen


def from_daemon_or_source(config: Config) -> Listen:
    return from_daemon(config) if Client(config.sockets).running() else from_source(config)
