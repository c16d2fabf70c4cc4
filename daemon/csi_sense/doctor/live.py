"""The steps of a running sensor: its own radio, its boards' ports, the daemon, each link and the broker."""

from collections.abc import Iterator
from contextlib import suppress

from csi_sense.capture.sources import Serial
from csi_sense.config.keys import Config
from csi_sense.doctor.findings import Place, Step
from csi_sense.doctor.hardware import Hardware
from csi_sense.doctor.receivers import SerialPort
from csi_sense.doctor.service import LISTEN_S, Service
from csi_sense.errors import CsiSenseError
from csi_sense.ipc.client import Client
from csi_sense.radio.host import Host
from csi_sense.radio.wanted import nexmon_receiver


def live_steps(
    host: Host, config: Config, seconds: float = LISTEN_S, room: str | None = None
) -> Iterator[Step | Place]:
    rooms = [config.room(room)] if room else config.all_rooms
    for receiver, source in config.sources.items():
        if not any(receiver in each.receivers for each in rooms):
            continue
        yield Place(receiver if len(config.sources) > 1 else "")
        if receiver == nexmon_receiver(config) and not _is_fed_from_elsewhere(config):
            yield from Hardware(host, config).steps()
        elif isinstance(source, Serial):
            yield SerialPort(host, source).port
    yield from Service(host, config, seconds, rooms).steps()


def _is_fed_from_elsewhere(config: Config) -> bool:
    """A daemon started with --input or --listen is, whatever the config says."""
    if config.radio.channel or config.receivers:
        return False
    with suppress(CsiSenseError):  # The daemon's own step reports it.
        return all(status.source != config.interface for status in Client(config.sockets).statuses())
    return False
