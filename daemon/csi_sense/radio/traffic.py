"""Steady traffic for the radio to hear, and the check that it does."""

import math
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from threading import Event
from typing import Protocol

import numpy as np

from csi_sense.capture.frames import Frames
from csi_sense.config.keys import Config
from csi_sense.errors import CsiSenseError
from csi_sense.pipeline.coverage import usual_interval
from csi_sense.radio import network
from csi_sense.radio.broadcasts import Broadcasts
from csi_sense.radio.host import Host
from csi_sense.radio.pings import Pings, resolve
from csi_sense.radio.senders import Listen, senders

BROADCAST = "broadcast"
CHECK_S = 3.0
ROUND_S = 30.0
# Routers merge frames, and the Pi misses those sent on several streams.
ENOUGH_OF_THE_PACKETS = 0.25
BUNCHED_FROM_S = 0.08
"""Between packets. A router holds them back until its next beacon, which comes every 0.1 s."""


class Traffic(Protocol):
    @property
    def rate_hz(self) -> float: ...

    @property
    def cost(self) -> str:
        """What it takes of the user's network."""

    def send(self, seconds: float, stop: Event) -> str:
        """Returns the likeliest reason why it would not be heard."""


def is_broadcast(target: str) -> bool:
    return target.lower() == BROADCAST


def traffic_for(config: Config, host: Host) -> Traffic | None:
    target, rate_hz = config.traffic.target, config.traffic.rate_hz
    if not target:
        return None
    if is_broadcast(target):
        return Broadcasts.on_local_subnet(host, rate_hz)
    return Pings(resolve(target, network.gateway(host)), rate_hz)


def keep_sending(config: Config, host: Host, log: Callable[[str], None]) -> None:
    """Addresses are looked up again now and then, since the target or this machine may get a new one."""
    answered = True
    while traffic := traffic_for(config, host):
        if not isinstance(traffic, Pings):
            traffic.send(ROUND_S, Event())
            continue
        while traffic.are_answered(ROUND_S):
            if not answered:
                log(f"{traffic.address} answers again.")
            answered = True
        if answered:
            log(f"{traffic.address} has stopped answering.")
        answered = False


@contextmanager
def flowing(traffic: Traffic) -> Iterator[Future[str]]:
    """Sends it meanwhile. Afterwards, the future has what `send` returned or raised."""
    stop = Event()
    with ThreadPoolExecutor(1) as pool:
        try:
            yield pool.submit(traffic.send, math.inf, stop)
        finally:
            stop.set()


def check(traffic: Traffic, listen: Listen, sender: int | None, seconds: float = CHECK_S) -> str:
    """Compare the sender's usable frames without and with it. Unpinned, any sender's rise will do."""
    before = {address: each.rate_hz for address, each in senders(listen(seconds), seconds).items()}
    with flowing(traffic) as sending:
        batches = listen(seconds)
    cause = sending.result()
    during = {address: each.rate_hz for address, each in senders(batches, seconds).items()}
    candidates = list(during) if sender is None else [sender]
    risen = max(candidates, key=lambda each: during.get(each, 0) - before.get(each, 0), default=0)
    without, with_it = before.get(risen, 0), during.get(risen, 0)
    change = f"from {without:.0f} to {with_it:.0f} a second"
    if with_it - without < ENOUGH_OF_THE_PACKETS * min(traffic.rate_hz, 100):
        silent = "" if with_it else "; `csi-sense doctor` says why the router is not heard at all"
        raise CsiSenseError(f"usable frames went only {change}: {cause}{silent}")
    if _interval_s(batches, risen) > max(BUNCHED_FROM_S, 2 / traffic.rate_hz):
        raise CsiSenseError(
            f"usable frames went {change}, but in bunches: the router holds them back for a device that "
            "sleeps; ping one that stays awake"
        )
    return f"{traffic} raises usable frames {change}."


def _interval_s(batches: Sequence[Frames], sender: int) -> float:
    times = np.concatenate([frames.time[frames.sender == sender] for frames in batches])
    return usual_interval((times - times[0]).astype(np.float32))
