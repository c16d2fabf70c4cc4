"""The steps from the daemon to the broker, as the daemon itself sees them."""

import shlex
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from csi_sense.capture.frames import Frames
from csi_sense.config.keys import Config
from csi_sense.config.rooms import RoomConfig, link_text
from csi_sense.doctor.findings import Place, Remark, Step
from csi_sense.doctor.receivers import fixes_for, why_silent
from csi_sense.doctor.reception import Reception
from csi_sense.errors import CsiSenseError
from csi_sense.ipc.client import Client
from csi_sense.ipc.status import Status
from csi_sense.pipeline import load_model
from csi_sense.pipeline.links import chosen
from csi_sense.pipeline.settings import LinkChoice
from csi_sense.radio.host import Host
from csi_sense.radio.listening import all_from_daemon

LISTEN_S = 3.0


class Sample(NamedTuple):
    """A few seconds of the daemon's life."""

    frames: dict[str, list[Frames]]
    """By receiver."""
    before: dict[str, Status]
    after: dict[str, Status]
    """By room."""


class Service:
    def __init__(
        self, host: Host, config: Config, listen_s: float = LISTEN_S, rooms: Sequence[RoomConfig] = ()
    ) -> None:
        self.host, self.config, self.listen_s = host, config, listen_s
        self._rooms = rooms or config.all_rooms

    def steps(self) -> Iterator[Step | Place]:
        several = len(self.config.all_rooms) > 1
        yield from (Place(""), self.daemon)
        for room in self._rooms:
            for link in room.links:
                yield Place(f"{room.name}, {link_text(link)}" if several or len(room.links) > 1 else "")
                yield from LiveLink(self, room.name, link).steps()
        yield from (Place(""), self.model)
        for room in self._rooms:
            yield Place(room.name if several else "")
            yield LiveProfile(self.sample.after[room.name]).profile
        yield from (Place(""), self.mqtt)

    def _statuses(self) -> dict[str, Status]:
        running, names = Client(self.config.sockets).statuses(), [room.name for room in self.config.all_rooms]
        if len(running) == len(names) == 1:  # `run --name` may have renamed it.
            return {names[0]: running[0]}
        if {status.name for status in running} != set(names):
            raise CsiSenseError(
                f"the daemon senses {', '.join(running[0].rooms)}, but the config has {', '.join(names)}: "
                "run `sudo systemctl restart csi-sensed`"
            )
        return {status.name: status for status in running}

    @cached_property
    def sample(self) -> Sample:
        before = self._statuses()
        return Sample(all_from_daemon(self.config, self.listen_s), before, self._statuses())

    def daemon(self) -> str | Remark:
        try:
            every = self._statuses()
        except CsiSenseError:
            load_model(self.config.model)  # A model that does not load is why, if so.
            raise
        statuses = [every[room.name] for room in self._rooms]
        for status in statuses:
            if status.capture.problem:
                raise CsiSenseError(status.capture.problem)
        if problems := dict.fromkeys(problem for status in statuses for problem in status.health.problems):
            return Remark("; ".join(problems))
        sources = dict.fromkeys(status.source for status in statuses)
        return f"version {statuses[0].version}, reading {', '.join(sources)}"

    def model(self) -> str | Remark:
        status, configured = self.sample.after[self._rooms[0].name], load_model(self.config.model).name
        if status.model != configured:
            return Remark(f"the daemon runs {status.model}, but the config names {configured}: restart it")
        return f"{status.model}: {', '.join(status.labels)}" if len(self._rooms) == 1 else status.model

    def mqtt(self) -> str | Remark:
        for mqtt in (self.sample.after[room.name].mqtt for room in self._rooms):
            if not mqtt.broker:
                return Remark("no broker is set, so nothing is published: run `sudo csi-sense setup`")
            if not mqtt.connected:
                cause = mqtt.problem or f"{mqtt.broker} has not answered yet"
                raise CsiSenseError(
                    f"{cause}; `sudo csi-sense setup` tests and saves another address or login"
                )
        return f"connected to {mqtt.broker}"


class LiveLink(Reception):
    def __init__(self, service: Service, room: str, link: LinkChoice) -> None:
        super().__init__(link.sender, fixes_for(service.config, link.receiver))
        self._service, self._room, self._link = service, room, link

    def steps(self) -> list[Step]:
        return [self.packets, *self.reception_steps()]

    def packets(self) -> str | Remark:
        sample, seconds = self._service.sample, self._service.listen_s
        before, after = sample.before[self._room], sample.after[self._room]
        batches = sample.frames.get(self._link.receiver, [])
        if not batches:
            raise CsiSenseError(f"none in {seconds:g} s: {self._why_silent(after)}")
        if self._link.sender is None:
            batches = [own for frames in batches if len(own := chosen(frames, self._link))]
        if not batches:
            raise CsiSenseError("only senders that belong to other rooms are heard: give this room its own")
        self.hear(batches, seconds)
        found = f"{sum(map(len, batches)):,} in {seconds:g} s"
        if lost := after.health.frames_dropped - before.health.frames_dropped:
            return Remark(f"{found}, and {lost:,} dropped by an overloaded machine: lower traffic.rate_hz")
        return found

    def _why_silent(self, after: Status) -> str:
        host, config, receiver = self._service.host, self._service.config, self._link.receiver
        if str(config.sources[receiver]) not in after.source:
            return f"check whatever feeds {after.source}"
        return after.capture.problem or why_silent(host, config, receiver)


class LiveProfile:
    def __init__(self, status: Status) -> None:
        self._status = status

    def profile(self) -> str | Remark:
        status = self._status
        profile, state = status.profile, status.health.calibration.state
        room = f" --room {shlex.quote(status.name)}" if len(status.rooms) > 1 else ""
        recalibrate = f"run `csi-sense calibrate empty{room}`"
        if profile.problem:
            raise CsiSenseError(profile.problem)
        if not profile.seconds:
            return Remark(f"not calibrated: {recalibrate}")
        if state == "other_link":
            return Remark(f"made for another sender, channel or width: {recalibrate}")
        if state == "aged":
            return Remark(f"the room looks different from when it was calibrated: {recalibrate}")
        return ", ".join(profile.seconds)
