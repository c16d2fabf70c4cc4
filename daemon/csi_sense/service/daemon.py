"""The daemon: one loop that takes frames from the capture process, through the pipeline, to MQTT."""

from __future__ import annotations

import logging
import os
import signal
import time
from collections import Counter
from collections.abc import Callable, Iterable
from contextlib import ExitStack, closing
from dataclasses import asdict
from typing import Any

import zmq

from csi_sense.calibration.changes import release
from csi_sense.calibration.progress import Change
from csi_sense.capture.sources import BATCH_S
from csi_sense.config.keys import Config
from csi_sense.errors import CsiSenseError, explained
from csi_sense.ipc.identity import Identity
from csi_sense.ipc.tap import Outlet
from csi_sense.mqtt.publisher import Publisher
from csi_sense.names import format_address
from csi_sense.pipeline import Decision, Model, Pipeline, load_model
from csi_sense.service.control import ControlServer
from csi_sense.service.empty_room_file import EmptyRoomFile
from csi_sense.service.jobs import Jobs
from csi_sense.service.notify import Notifier
from csi_sense.service.profile_watch import ProfileWatch
from csi_sense.service.saved import SavedState
from csi_sense.service.supervisor import CaptureSupervisor
from csi_sense.storage import locked, make_folder

log = logging.getLogger(__name__)

TICK_S = 1.0


def run_daemon(config: Config, capture_file: str | None = None) -> None:
    """Until SIGTERM or Ctrl-C, or the end of `capture_file`."""
    os.umask(0o007)  # The sockets are for the service's group, and for nobody else.
    with ExitStack() as stack:
        for folder in {config.state_dir.resolve(), config.sockets.resolve()}:
            with explained(f"{folder}"):
                make_folder(folder)
                stack.enter_context(
                    locked(folder, "another daemon is using it; stop that, or give --state-dir")
                )
        try:
            daemon = Daemon(config, capture_file, stack)
        except zmq.ZMQError as error:
            raise CsiSenseError(f"cannot make sockets in {config.sockets}: {error}") from error
        daemon.run()


def _model_or_default(name: str | None) -> tuple[Model, str | None]:
    """The model, and what was wrong if the default had to stand in for it."""
    try:
        return load_model(name), None
    except CsiSenseError as error:
        if name is None:
            raise
        log.warning("Using the default model: %s", error)
        return load_model(), f"{error}; the default model serves instead"


class Daemon:
    def __init__(self, config: Config, capture_file: str | None, stack: ExitStack) -> None:
        """Everything opened here is closed by `stack`."""
        self._config, self._notifier, self._stopping = config, Notifier(), False
        self._started = self._last_frame = time.monotonic()
        self._decision: dict[str, Any] | None = None
        self._signal = self._changed = False
        # Lets signal handlers and the MQTT thread interrupt the loop's wait.
        self._alarm = os.eventfd(0)
        for number in (signal.SIGTERM, signal.SIGINT):
            signal.signal(number, self._stop)

        identity = Identity.establish(config.state_dir)
        self._model, self._model_problem = _model_or_default(config.model)
        self._saved = SavedState(config.state_dir, config.sensing)
        self._profile = ProfileWatch(config.profile, self._model)
        self._profile.reload()
        self._empty_room = EmptyRoomFile(config.state_dir)
        self._pipeline = Pipeline(
            self._model, self._profile.classes, self._saved.sensing, identity.alias, self._empty_room.room
        )

        context: zmq.Context[Any] = zmq.Context()
        stack.callback(context.destroy, linger=0)
        self._capture = stack.enter_context(closing(CaptureSupervisor(context, config, capture_file)))
        self._outlet = Outlet(context, config.sockets)
        self._control = ControlServer(context, config.sockets, self.answer)
        model = None if self._model_problem else config.model
        paths = {"profile": str(config.profile), "sockets": str(config.sockets)}
        self._jobs = Jobs({**paths, "model": model})
        stack.callback(self._jobs.cancel)
        self._mqtt: Publisher | None = None
        if config.mqtt.broker:
            self._mqtt = Publisher(config, identity.device_id, self._saved, self.answer, self._wake)
            stack.callback(self._mqtt.close)

    def _stop(self, *_: object) -> None:
        self._stopping = True
        self._wake()

    def _wake(self) -> None:
        os.eventfd_write(self._alarm, 1)

    def run(self) -> None:
        broker = self._config.mqtt.broker or "nowhere, as no broker is set"
        log.info("Sensing as %r on %s; publishing to %s", self._config.name, self._capture.source, broker)
        self._notifier.send("READY=1\nSTATUS=Waiting for CSI")
        tick_due = 0.0
        while not self._stopping and not self._capture.ended:
            # While frames come, the tick rides along with a batch, which saves a wake-up.
            self._serve_next(max(tick_due - time.monotonic(), 0) + 2 * BATCH_S * self._signal)
            if time.monotonic() >= tick_due:
                tick_due = time.monotonic() + TICK_S
                self._tick()
            if self._mqtt:
                self._mqtt.attend(self._changed)
            self._changed = False
        self._notifier.send("STOPPING=1")
        self._saved.save(early=True)
        self._empty_room.save(early=True)

    def _serve_next(self, timeout_s: float) -> None:
        """One turn for each source that is ready, so that a flood of frames starves nobody."""
        handlers: dict[Any, Callable[[], object]] = {
            self._capture.socket: self._take_frames,
            self._outlet.socket: self._outlet.note_listener,
            self._alarm: lambda: os.eventfd_read(self._alarm),
        }
        if self._jobs.output is not None:
            handlers[self._jobs.output] = self._take_progress
        handlers[self._control.socket] = self._control.serve
        ready = dict(zmq.zmq_poll([(source, zmq.POLLIN) for source in handlers], int(timeout_s * 1000) + 1))
        for source, handle in handlers.items():
            if source in ready:
                handle()

    def _take_frames(self) -> None:
        frames_before = self._capture.received
        if batches := self._capture.receive():
            self._outlet.send_frames(batches, frames_before)
            for frames in batches:
                self._announce(self._pipeline.feed(frames))
            self._last_frame = time.monotonic()

    def _announce(self, decisions: Iterable[Decision]) -> None:
        for decision in decisions:
            self._decision = decision.as_dict()
            self._outlet.send_decision(self._decision)
            if self._mqtt:
                self._mqtt.report(self._pipeline.signal, self._decision)
        if self._pipeline.signal != self._signal:
            self._signal, self._changed, link = self._pipeline.signal, True, self._pipeline.link
            news = f"Following {link.describe()}" if self._signal and link else "No usable CSI"
            log.info("%s", news)
            self._notifier.send(f"STATUS={news}")
            if self._mqtt:
                self._mqtt.report(self._signal, self._decision)

    def _take_progress(self) -> None:
        self._jobs.read()
        # Before anybody can be told that the job is done.
        self._follow_profile()
        self._changed = True

    def _follow_profile(self) -> None:
        if self._profile.reload():
            self._pipeline.use(self._profile.classes)
            if self._mqtt:
                # Home Assistant ignores a label that it has not been told about.
                self._mqtt.attend(changed=True)
        if self._profile.needs_refit and self._jobs.output is None:
            self._profile.needs_refit = False
            self._jobs.start(Change("refit"))

    def _tick(self) -> None:
        self._announce(self._pipeline.tick(time.monotonic() - self._last_frame))
        self._capture.attend()
        self._jobs.attend()
        self._follow_profile()
        self._saved.save()
        self._empty_room.save()
        self._notifier.ping()

    def answer(self, request: dict[str, Any], takes: bytes = b"") -> dict[str, Any]:
        """Every request, whether from the control socket or from Home Assistant."""
        match request.get("ask"):
            case "status":
                return self._status()
            case "progress":
                return self._jobs.progress(request.get("job")).as_dict()
            case "change":
                self._changed = True
                return {"job": self._jobs.start(Change.parse(request), takes)}
            case "cancel":
                self._changed = True
                return {"cancelled": self._jobs.cancel()}
            case "adjust":
                self._saved.adjust(request.get("values"))
                self._pipeline.sensing, self._changed = self._saved.sensing, True
                return {}
        raise CsiSenseError("the daemon does not know that request; restart it if you have just upgraded")

    def _status(self) -> dict[str, Any]:
        capture, sensing, job = self._capture, self._pipeline.sensing, self._jobs.latest
        line = self._mqtt and self._mqtt.connection
        return {
            "name": self._config.name,
            "version": release(),
            "pid": os.getpid(),
            "uptime_s": round(time.monotonic() - self._started, 1),
            "source": capture.source,
            "model": self._model.name,
            "labels": list(self._pipeline.labels),
            "signal": self._signal,
            "decision": self._decision,
            "sensing": {
                **asdict(sensing),
                "sender": None if sensing.sender is None else format_address(sensing.sender),
            },
            "health": self._health(),
            "capture": {"pid": capture.process.pid, "restarts": capture.restarts, "problem": capture.problem},
            "mqtt": {
                "broker": line and str(line.broker),
                "connected": bool(line and line.connected),
                "problem": line and line.problem,
            },
            "profile": self._profile.status(),
            "job": job and job.as_dict(),
        }

    def _health(self) -> dict[str, Any]:
        health, capture = self._pipeline.health(), self._capture
        blind = self._pipeline.blindness
        # Without the rate, since Home Assistant stores every change of a problem.
        timing = blind and blind.fix and f"{blind.reason}: {blind.fix}"
        stores = self._profile.problem, self._saved.problem, self._empty_room.problem
        problems = (capture.problem, timing, self._model_problem, *stores)
        return {
            "frames_received": capture.received,
            "frames_dropped": capture.dropped,
            **health,
            "skipped": capture.skipped + Counter(health["skipped"]),
            "silent_s": round(time.monotonic() - self._last_frame, 1),
            "problems": [problem for problem in problems if problem],
        }
