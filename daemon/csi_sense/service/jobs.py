"""Runs one change to the profile at a time, in a worker process, and keeps its progress."""

from __future__ import annotations

import logging
import os
import time
from contextlib import closing
from dataclasses import dataclass, replace
from typing import IO

import msgspec

from csi_sense.calibration.progress import BUSY, Change, Progress
from csi_sense.errors import CsiSenseError, explained
from csi_sense.ipc.changes import (
    AskContents,
    AskProgress,
    CancelChange,
    ChangeRequest,
    SendTakes,
    StartChange,
)
from csi_sense.service import forks
from csi_sense.service.parcels import Parcels
from csi_sense.teaching.worker import Worker

log = logging.getLogger(__name__)

UNATTENDED_S = 10.0
REMEMBERED_JOBS = 8


@dataclass
class _Running:
    change: Change
    takes_digest: bytes
    pid: int
    output: int
    last_asked: float
    unread: bytes = b""


class Jobs:
    def __init__(self, worker: Worker) -> None:
        self._worker = worker
        self._parcels = Parcels(worker.store.path.parent)
        self._progress: dict[int, Progress] = {}
        self._running: _Running | None = None
        # Numbers differ between runs, so that a client cannot mistake a restarted daemon's job for its own.
        self._number = int.from_bytes(os.urandom(4))

    @property
    def latest(self) -> Progress | None:
        return self._progress.get(self._number)

    @property
    def is_saving(self) -> bool:
        return self.latest is not None and self.latest.phase == "saving"

    @property
    def output(self) -> int | None:
        """The descriptor to watch while a job runs."""
        return self._running.output if self._running else None

    def answer(self, request: ChangeRequest, attached: bytes) -> object:
        match request:
            case SendTakes(name):
                self._parcels.add(name, attached)
                return None
            case StartChange(change, None):
                return self._start(change.checked())
            case StartChange(change, name):
                parcel = self._parcels.take(name or "")
                with closing(parcel.file):
                    return self._start(change.checked(), parcel.file, parcel.digest.digest())
            case AskProgress(job):
                return self.progress(job)
            case AskContents():
                return self._worker.store.manifest().contents
            case CancelChange():
                return self.cancel()

    def refit(self) -> None:
        self._start(Change("refit"))

    def _start(self, change: Change, takes: IO[bytes] | None = None, takes_digest: bytes = b"") -> int:
        if running := self._running:
            # A button that is pressed twice asks for one change.
            if (running.change, running.takes_digest) == (change, takes_digest) and not change.attended:
                return self._number
            raise CsiSenseError(BUSY)
        with explained("cannot start a calibration"):
            output, line = os.pipe()
            try:
                keeping = [line, takes.fileno()] if takes else [line]
                pid = forks.fork(lambda: self._work(change, takes, line), keeping)
            finally:
                os.close(line)
        self._running = _Running(change, takes_digest, pid, output, time.monotonic())
        self._number += 1
        self._progress.pop(self._number - REMEMBERED_JOBS, None)
        self._note(Progress("starting", "Starting."))
        log.info("Calibration: %s %s", change.action, ", ".join(change.labels))
        return self._number

    def _work(self, change: Change, takes: IO[bytes] | None, line: int) -> None:
        with open(line, "wb") as daemon:

            def tell(progress: Progress) -> None:
                daemon.write(msgspec.json.encode(progress) + b"\n")
                daemon.flush()

            self._worker.run(change, takes, tell)

    def progress(self, job: int) -> Progress:
        if job not in self._progress:
            raise CsiSenseError("the daemon no longer knows that calibration; it may have restarted")
        if job == self._number and self._running:
            self._running.last_asked = time.monotonic()
        return self._progress[job]

    def read(self) -> None:
        """Call it when `output` is readable."""
        if not (running := self._running):
            return
        if not (data := os.read(running.output, 2**16)):
            self._note(Progress("failed", "the calibration was killed or crashed; the profile is whole"))
        *lines, running.unread = (running.unread + data).split(b"\n")
        for line in lines:
            self._note(msgspec.json.decode(line, type=Progress))

    def attend(self) -> None:
        if not (running := self._running) or not running.change.attended:
            return
        instructing = self.latest is not None and self.latest.phase in ("starting", "prepare", "recording")
        if instructing and time.monotonic() > running.last_asked + UNATTENDED_S:
            self.cancel("Cancelled, because nobody was following the instructions.")

    def cancel(self, message: str = "Cancelled.") -> bool:
        """A change that is being saved is in use already, and only undo takes it back."""
        if not self._running or self.is_saving:
            return False
        self._note(Progress("cancelled", f"{message} The profile is as it was."))
        return True

    def close(self) -> None:
        while self.is_saving:
            self.read()
        self.cancel()

    def _note(self, progress: Progress) -> None:
        self._progress[self._number] = replace(progress, job=self._number)
        if progress.finished and self._running:
            forks.end(self._running.pid)
            os.close(self._running.output)
            self._running = None
            log.info("Calibration %s: %s", progress.phase, progress.message)
