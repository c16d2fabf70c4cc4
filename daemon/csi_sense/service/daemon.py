"""The daemon: one loop that takes frames from the capture process to each room."""

from __future__ import annotations

import logging
import os
import signal
import time
from collections.abc import Callable, Mapping
from contextlib import ExitStack, closing, suppress
from pathlib import Path
from typing import Any

import zmq

from csi_sense.capture.sources import BATCH_S, CaptureFile, Source
from csi_sense.config.first_room import FirstRoom, record_first_room
from csi_sense.config.keys import Config, choose_room
from csi_sense.errors import CsiSenseError, explained
from csi_sense.ipc.client import AskHome, Flush
from csi_sense.ipc.history import Erase
from csi_sense.ipc.identity import Identity
from csi_sense.ipc.tap import Outlet
from csi_sense.mqtt.publisher import Publisher
from csi_sense.pipeline import Model, load_model
from csi_sense.service.chronicle import Chronicle
from csi_sense.service.control import AnyRequest, ControlServer
from csi_sense.service.notify import Notifier
from csi_sense.service.room import Home, LiveRoom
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
            daemon = Daemon(config, _sources(config, capture_file), stack)
        except zmq.ZMQError as error:
            raise CsiSenseError(f"cannot make sockets in {config.sockets}: {error}") from error
        daemon.run()


def _sources(config: Config, capture_file: str | None) -> Mapping[str, Source]:
    if capture_file and len(config.sources) > 1:
        raise CsiSenseError("--input stands in for one receiver, and the config has several")
    return dict.fromkeys(config.sources, CaptureFile(capture_file)) if capture_file else config.sources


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
    def __init__(self, config: Config, sources: Mapping[str, Source], stack: ExitStack) -> None:
        """Everything opened here is closed by `stack`."""
        self._config, self._notifier, self._stopping = config, Notifier(), False
        self._signals: list[bool] = []
        # Lets signal handlers and the MQTT threads interrupt the loop's wait.
        self._alarm = os.eventfd(0)
        for number in (signal.SIGTERM, signal.SIGINT):
            signal.signal(number, self._stop)

        identity = Identity.establish(config.state_dir)
        model, model_problem = _model_or_default(config.model)
        self._saved = _saved_states(config)
        for saved in self._saved.values():
            stack.callback(saved.save, early=True)

        context: zmq.Context[Any] = zmq.Context()
        stack.callback(context.destroy, linger=0)
        self._capture = stack.enter_context(closing(CaptureSupervisor(context, config.sockets, sources)))
        self._outlet = Outlet(context, config.sockets)
        self._control = ControlServer(context, config.sockets, self._answer)
        self._chronicle = stack.enter_context(closing(Chronicle(config, identity.alias)))
        home = Home(
            config,
            identity,
            model,
            model_problem,
            self._capture,
            self._outlet,
            self._chronicle,
            self._wake,
            time.monotonic(),
        )
        self._rooms = {
            room.name: stack.enter_context(closing(LiveRoom(room, home, self._saved[room.folder])))
            for room in config.all_rooms
        }
        self._chronicle.begin()
        self._listeners = {
            receiver: [room for room in self._rooms.values() if receiver in room.config.receivers]
            for receiver in sources
        }

    @property
    def _publishers(self) -> list[Publisher]:
        return [room.mqtt for room in self._rooms.values() if room.mqtt]

    def _stop(self, *_: object) -> None:
        self._stopping = True
        self._wake()

    def _wake(self) -> None:
        os.eventfd_write(self._alarm, 1)

    def run(self) -> None:
        broker = self._config.mqtt.broker or "nowhere, as no broker is set"
        for name, room in self._rooms.items():
            log.info("Sensing as %r on %s; publishing to %s", name, room.status().source, broker)
        self._notifier.send("READY=1\nSTATUS=Waiting for CSI")
        tick_due = 0.0
        while not self._stopping and not self._capture.ended:
            # While frames come, the tick rides along with a batch, which saves a wake-up.
            self._serve_next(max(tick_due - time.monotonic(), 0) + 2 * BATCH_S * any(self._signals))
            if time.monotonic() >= tick_due:
                tick_due = time.monotonic() + TICK_S
                self._tick()
            for room in self._rooms.values():
                room.attend()
            self._tell_systemd()
        self._notifier.send("STOPPING=1")

    def _serve_next(self, timeout_s: float) -> None:
        """One turn for each source that is ready, so that a flood of frames starves nobody."""
        handlers: dict[Any, Callable[[], object]] = {
            self._capture.socket: self._take_frames,
            self._outlet.socket: self._outlet.note_listener,
            self._alarm: lambda: os.eventfd_read(self._alarm),
        }
        for room in self._rooms.values():
            if room.jobs.output is not None:
                handlers[room.jobs.output] = room.take_progress
        handlers[self._control.socket] = self._control.serve
        ready = dict(zmq.zmq_poll([(source, zmq.POLLIN) for source in handlers], int(timeout_s * 1000) + 1))
        for source, handle in handlers.items():
            if source in ready:
                handle()

    def _take_frames(self) -> None:
        for receiver, batches, frames_before in self._capture.receive():
            self._outlet.send_frames(receiver, batches, frames_before)
            for room in self._listeners[receiver]:
                room.hear(receiver, batches)

    def _tick(self) -> None:
        self._capture.attend()
        for room in self._rooms.values():
            room.tick()
            # One at a time, since each worker takes memory and a core.
            if all(each.jobs.output is None for each in self._rooms.values()):
                room.refit_if_needed()
        self._chronicle.tick()
        self._clear_left_topics()
        for saved in self._saved.values():
            saved.save()
        self._notifier.ping()

    def _clear_left_topics(self) -> None:
        """Those of a removed room, or of an earlier name, would look like a dead sensor for ever."""
        publishers = self._publishers
        if line := next((each.connection for each in publishers if each.connection.connected), None):
            saved = self._saved[self._config.state_dir]
            topics = {topic for each in publishers for topic in each.retained_topics}
            for topic in set(saved.retained_topics) - topics:
                line.publish(topic, "", retain=True)
            saved.note_retained_topics(sorted(topics))

    def _tell_systemd(self) -> None:
        signals = [room.signal for room in self._rooms.values()]
        if signals != self._signals and (self._signals or any(signals)):
            self._signals = signals
            self._notifier.send(f"STATUS={'; '.join(room.news for room in self._rooms.values())}")

    def _answer(self, room: str | None, request: AnyRequest, attached: bytes) -> object:
        if isinstance(request, AskHome):
            return [each.status() for each in self._rooms.values()]
        if isinstance(request, Erase):
            self._chronicle.erase()
            for publisher in self._publishers:
                publisher.forget_last_movement()
            return None
        if isinstance(request, Flush):
            for each in self._rooms.values():
                each.flush()
            return None
        return self._rooms[choose_room(room, list(self._rooms))].answer(request, attached)


def _saved_states(config: Config) -> dict[Path, SavedState]:
    """By folder. The state folder's own is always there, since it lists every room's topics."""
    states = {config.state_dir: SavedState(config.state_dir, config.sensing)}
    for room in config.all_rooms:
        if room.is_first:
            record_first_room(config.state_dir, FirstRoom(room.name, listed=bool(config.rooms)))
        else:
            # A disk that takes no writes shows as a problem once there is something to save.
            with suppress(OSError):
                make_folder(room.folder.parent)
                make_folder(room.folder)
        states[room.folder] = SavedState(room.folder, room.sensing)
    return states
