"""Hearing receivers for a few seconds: directly, which may need root, or through the daemon."""

import errno
import time
from collections.abc import Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor

from csi_sense.capture.frames import Frames
from csi_sense.capture.listening import listen_for
from csi_sense.capture.sources import CaptureFile, Interface, Serial, Source
from csi_sense.capture.tally import Tally
from csi_sense.config.keys import Config
from csi_sense.config.rooms import own_radio
from csi_sense.errors import CsiSenseError, explained
from csi_sense.ipc.client import Client
from csi_sense.ipc.tap import Heard, Tap
from csi_sense.radio.senders import Listen
from csi_sense.terminal import say


def countdown(seconds: float) -> Iterator[float]:
    """The seconds left, for as long as there are any."""
    end = time.monotonic() + seconds
    while (left := end - time.monotonic()) > 0:
        yield left


def directly(source: Source) -> Listen:
    assert not isinstance(source, CaptureFile)  # No config names one.

    def listen(seconds: float) -> list[Frames]:
        end, tally = time.time() + seconds, Tally()
        with explained(f"cannot listen on {source}"):
            try:
                heard = listen_for(seconds, source, tally)
            except OSError as error:
                if not isinstance(source, Interface) or error.errno not in (errno.ENETDOWN, errno.ENODEV):
                    raise
                return []  # A crashed chip takes its interface along: silence, which `radio watch` mends.
            if isinstance(source, Serial) and tally.skipped and not heard:
                raise CsiSenseError(tally.why_no_frames())
        # The last batch runs over, which would inflate the rates.
        return [kept for frames in heard if len(kept := frames[frames.time <= end])]

    return listen


def from_source(config: Config) -> Listen:
    return directly(config.sources[own_radio(config.sources)])


def all_from_daemon(config: Config, seconds: float) -> dict[str, list[Frames]]:
    """By receiver."""
    heard: dict[str, list[Frames]] = {}
    with Tap(config.sockets, decisions=False) as tap:
        for each in map(tap.get, countdown(seconds)):
            if isinstance(each, Heard):
                heard.setdefault(each.receiver, []).append(each.frames)
    return heard


def from_daemon(config: Config, receiver: str | None = None) -> Listen:
    name = own_radio(config.sources) if receiver is None else receiver
    return lambda seconds: all_from_daemon(config, seconds).get(name, [])


def from_daemon_or_source(config: Config) -> Listen:
    return from_daemon(config) if Client(config.sockets).running() else from_source(config)


def hear(receivers: Mapping[str, Listen], seconds: float) -> dict[str, list[Frames]]:
    """All at once. One that fails is named, and heard as silent."""

    def hear_one(name: str) -> list[Frames]:
        try:
            return receivers[name](seconds)
        except CsiSenseError as error:
            say(f"  {error}")
            return []

    with ThreadPoolExecutor(len(receivers) or 1) as pool:
        return dict(zip(receivers, pool.map(hear_one, receivers), strict=True))
