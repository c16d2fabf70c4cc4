"""Runs one change to the profile at a time, in a worker process, and keeps its progress."""

from __future__ import annotations

import json
import logging
import os
import subprocess
import time
from dataclasses import asdict, replace

from csi_sense.calibration.progress import Change, Progress
from csi_sense.calibration.store import BUSY
from csi_sense.config.keys import Config
from csi_sense.config.rooms import RoomConfig
from csi_sense.errors import CsiSenseError, explained
from csi_sense.ipc.changes import AskProgress, CancelChange, ChangeRequest, StartChange
from csi_sense.ipc.children import start_child, stop_child

log = logging.getLogger(__name__)

UNATTENDED_S = 10.0
REMEMBERED_JOBS = 8


class Jobs:
    def __init__(self, config: Config, room: RoomConfig, model: str | None) -> None:
        self._order = {
            "state_dir": str(config.state_dir),
            "sockets": str(config.sockets),
            "room": room.name,
            "profile": str(room.profile),
            "model": model,
        }
        self._progress: dict[int, Progress] = {}
        self._worker: subprocess.Popen[bytes] | None = None
        self._unread = b""
        # Numbers differ between runs, so that a client cannot mistake a restarted daemon's job for its own.
        self._number = int.from_bytes(os.urandom(4))
        self._attended, self._last_asked = False, 0.0

    @property
    def latest(self) -> Progress | None:
        return self._progress.get(self._number)

    @property
    def output(self) -> int | None:
        """The descriptor to watch while a job runs."""
        return self._worker.stdout.fileno() if self._worker and self._worker.stdout else None

    def answer(self, request: ChangeRequest, takes: bytes) -> object:
        match request:
            case StartChange(change):
                return self._start(Change.parse(asdict(change)), takes)
            case AskProgress(job):
                return self.progress(job)
            case CancelChange():
                return self.cancel()

    def refit(self) -> None:
        self._start(Change("refit"))

    def _start(self, change: Change, takes: bytes = b"") -> int:
        if self._worker:
            raise CsiSenseError(BUSY)
        # A file in memory: writing megabytes to a pipe would hold up the daemon.
        with explained("cannot start a calibration"), os.fdopen(os.memfd_create("takes"), "w+b") as file:
            file.write(takes)
            file.flush()
            order = {**self._order, "change": asdict(change)}
            self._worker = start_child("csi_sense.teaching.worker", order, file, subprocess.PIPE)
        self._number += 1
        self._progress.pop(self._number - REMEMBERED_JOBS, None)
        self._unread, self._attended, self._last_asked = b"", change.attended, time.monotonic()
        self._note(Progress("starting", "Starting."))
        log.info("Calibration: %s %s", change.action, ", ".join(change.labels))
        return self._number

    def progress(self, job: int) -> Progress:
        if job not in self._progress:
            raise CsiSenseError("the daemon no longer knows that calibration; it may have restarted")
        if job == self._number:
            self._last_asked = time.monotonic()
        return self._progress[job]

    def read(self) -> None:
        """Call it when `output` is readable."""
        assert self.output is not None
        if not (data := os.read(self.output, 2**16)):
            self._note(Progress("failed", "the calibration was killed or crashed; the profile is whole"))
        *lines, self._unread = (self._unread + data).split(b"\n")
        for line in lines:
            self._note(Progress(**json.loads(line)))

    def attend(self) -> None:
        recording = self._worker and self.latest and self.latest.phase != "fitting"
        if recording and self._attended and time.monotonic() > self._last_asked + UNATTENDED_S:
            self.cancel("Cancelled, because nobody was following the instructions.")

    def cancel(self, message: str = "Cancelled.") -> bool:
        if running := self._worker is not None:
            self._note(Progress("cancelled", message))
        return running

    def _note(self, progress: Progress) -> None:
        self._progress[self._number] = replace(progress, job=self._number)
        if progress.finished and self._worker and self._worker.stdout:
            stop_child(self._worker)
            self._worker.stdout.close()
            self._worker = None
            log.info("Calibration %s: %s", progress.phase, progress.message)
