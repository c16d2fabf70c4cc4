"""One room of the running daemon: its pipeline, what it keeps on disk, and its topics."""

from __future__ import annotations

import logging
import os
import time
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

from msgspec.structs import asdict, replace

from csi_sense.calibration.changes import release
from csi_sense.calibration.store import ProfileStore
from csi_sense.capture.frames import Frames
from csi_sense.config.keys import Config
from csi_sense.config.rooms import RoomConfig
from csi_sense.history.entries import CHANGED_ON_DISK
from csi_sense.ipc.client import Adjust, AskStatus, Client, RoomRequest
from csi_sense.ipc.history import HistoryRequest
from csi_sense.ipc.identity import Identity
from csi_sense.ipc.status import CaptureStatus, Health, MqttStatus, SensingStatus, Status
from csi_sense.ipc.tap import Outlet
from csi_sense.mqtt.publisher import Publisher
from csi_sense.names import format_address
from csi_sense.pipeline import Decision, Model, Pipeline
from csi_sense.pipeline.health import PipelineHealth
from csi_sense.pipeline.reasons import Reason
from csi_sense.service.chronicle import Chronicle, RoomChronicle
from csi_sense.service.empty_room_file import EmptyRoomFile
from csi_sense.service.jobs import Jobs
from csi_sense.service.profile_watch import ProfileWatch
from csi_sense.service.saved import SavedState
from csi_sense.service.supervisor import CaptureSupervisor
from csi_sense.teaching.worker import Worker

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Home:
    """What the rooms share."""

    config: Config
    identity: Identity
    model: Model
    model_problem: str | None
    capture: CaptureSupervisor
    outlet: Outlet
    chronicle: Chronicle
    wake: Callable[[], object]
    started: float


class LiveRoom:
    def __init__(self, config: RoomConfig, home: Home, saved: SavedState) -> None:
        self.config, self._home, self._saved = config, home, saved
        self.signal = self._changed = False
        self._decision: Decision | None = None
        self._receivers = {name: home.capture.receivers[name] for name in config.receivers}
        store = ProfileStore(config.profile)
        self._profile = ProfileWatch(store, home.model)
        self._profile.reload()
        self._empty_room = EmptyRoomFile(config.folder)
        self._pipeline = Pipeline(
            home.model,
            self._profile.classes,
            saved.sensing,
            home.identity.alias,
            self._empty_room.room,
            config.links,
        )
        self._chronicle = RoomChronicle(home.chronicle, config, self._pipeline)
        self.jobs = Jobs(
            Worker(store, home.model, home.identity.alias, Client(home.config.sockets, config.name))
        )
        self.mqtt: Publisher | None = None
        if home.config.mqtt.broker:
            device_id = home.identity.device_id(None if config.is_first else config.name)
            self.mqtt = Publisher(home.config.mqtt, config.name, device_id, self, home.wake)

    def hear(self, receiver: str, batches: Sequence[Frames]) -> None:
        for frames in batches:
            self._announce(self._pipeline.feed(frames, receiver))

    def tick(self) -> None:
        for name, receiver in self._receivers.items():
            self._announce(self._pipeline.tick(receiver.silent_s, name))
        self._chronicle.tick()
        self.jobs.attend()
        if self._follow_profile() and self.jobs.output is None:
            self._chronicle.note_calibration(CHANGED_ON_DISK)
        self._empty_room.save()

    def attend(self) -> None:
        """After each turn of the daemon's loop."""
        if self.mqtt:
            self.mqtt.attend(self._changed)
        self._changed = False

    def flush(self) -> None:
        self._saved.save(early=True)
        self._empty_room.save(early=True)

    def close(self) -> None:
        self.jobs.close()
        self._empty_room.save(early=True)
        if self.mqtt:
            self.mqtt.close()

    @property
    def news(self) -> str:
        link = self._pipeline.link
        news = f"Following {link.describe()}" if self.signal and link else "No usable CSI"
        return news if len(self._home.config.all_rooms) == 1 else f"{self.config.name}: {news}"

    def _announce(self, decisions: Iterable[Decision]) -> None:
        for self._decision in decisions:
            self._home.outlet.send_decision(self.config.name, self._decision)
            if self.mqtt:
                self.mqtt.report(self._pipeline.signal, self._decision)
            self._chronicle.note(self._decision)
        if self._pipeline.signal != self.signal:
            self.signal, self._changed = self._pipeline.signal, True
            log.info("%s", self.news)

    def take_progress(self) -> None:
        self.jobs.read()
        # Before anybody can be told that the job is done.
        self._follow_profile()
        if self.jobs.output is None:
            self._profile.forget_steps()
        if (job := self.jobs.latest) and job.changed:
            self._chronicle.note_calibration(job.message)
        self._changed = True

    def _follow_profile(self) -> bool:
        if changed := self._profile.reload(self.jobs.is_saving):
            self._pipeline.use(self._profile.classes)
            if self.mqtt:
                # Home Assistant ignores a label that it has not been told about.
                self.mqtt.attend(changed=True)
        return changed

    def refit_if_needed(self) -> None:
        if self._profile.needs_refit:
            self._profile.needs_refit = False
            self.jobs.refit()

    def answer(self, request: RoomRequest, attached: bytes = b"") -> object:
        """Every request, whether from the control socket or from Home Assistant."""
        if isinstance(request, AskStatus):
            return self.status()
        if isinstance(request, HistoryRequest):
            return self._chronicle.answer(request)
        self._changed = True
        if isinstance(request, Adjust):
            self._saved.adjust(request.values)
            before, self._pipeline.sensing = self._pipeline.sensing, self._saved.sensing
            self._chronicle.note_settings(before, request.by)
            return None
        return self.jobs.answer(request, attached)

    def status(self) -> Status:
        home, sensing, receivers = self._home, self._pipeline.sensing, self._receivers.values()
        pinned = [format_address(link.sender) for link in self.config.links if link.sender is not None]
        problem = "; ".join(receiver.problem for receiver in receivers if receiver.problem) or None
        line = self.mqtt and self.mqtt.connection
        return Status(
            name=self.config.name,
            rooms=[room.name for room in home.config.all_rooms],
            version=release(),
            pid=os.getpid(),
            uptime_s=round(time.monotonic() - home.started, 1),
            source=", ".join(str(receiver.source) for receiver in receivers),
            model=home.model.name,
            labels=list(self._pipeline.labels),
            signal=self.signal,
            decision=self._decision,
            sensing=SensingStatus(
                ", ".join(pinned) or None,
                sensing.sensitivity,
                sensing.motion_off_delay_s,
                sensing.presence_hold_s,
            ),
            health=self._health(problem),
            capture=CaptureStatus(home.capture.process.pid, home.capture.restarts, problem),
            mqtt=MqttStatus(str(line.broker), line.connected, line.problem) if line else MqttStatus(),
            profile=self._profile.status(),
            job=self.jobs.latest,
        )

    def _health(self, capture_problem: str | None) -> Health:
        checkup, receivers = self._pipeline.checkup(), self._receivers.values()
        stores = (
            self._profile.problem,
            self._saved.problem,
            self._empty_room.problem,
            *self._home.chronicle.problems,
        )
        problems = (capture_problem, *_link_problems(checkup), self._home.model_problem, *stores)
        skipped = sum((receiver.skipped for receiver in receivers), Counter(checkup.skipped))
        return Health(
            **asdict(replace(checkup, skipped=dict(skipped))),
            frames_received=sum(receiver.received for receiver in receivers),
            frames_dropped=sum(receiver.dropped for receiver in receivers),
            silent_s=round(min(receiver.silent_s for receiver in receivers), 1),
            problems=[problem for problem in problems if problem],
        )


def _link_problems(checkup: PipelineHealth) -> list[str]:
    """Without the rates, since Home Assistant stores every change of a problem."""
    if len(checkup.links) == 1:
        blind = checkup.blind
        return [f"{blind.reason}: {blind.fix}"] if blind and blind.fix else []
    # The room goes on without one of its links, so nothing else would show that it is gone.
    return [
        ": ".join(filter(None, (each.receiver, each.blind.reason, each.blind.fix)))
        for each in checkup.links
        if each.blind and each.blind.reason is not Reason.WARMING_UP
    ]
