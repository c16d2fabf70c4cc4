"""The process that makes one change to the profile, so that the daemon's loop never waits for a fit.

Its order is its one argument, any takes are on standard input, and each line it prints is a `Progress`.
"""

from __future__ import annotations

import json
import sys
from pathlib import Path
from typing import Any

from csi_sense.calibration.changes import Calibrator
from csi_sense.calibration.profile import DamagedProfileError, Takes, open_profile
from csi_sense.calibration.progress import Change, Progress, check_room_for
from csi_sense.calibration.store import ProfileStore
from csi_sense.errors import CsiSenseError
from csi_sense.ipc.children import accept_order
from csi_sense.ipc.client import Client
from csi_sense.ipc.identity import Identity
from csi_sense.pipeline import load_model
from csi_sense.teaching.live import LiveRecorder


def tell(progress: Progress) -> None:
    print(json.dumps(progress.as_dict()), flush=True)


def sent_takes() -> Takes:
    try:
        with open_profile(Path("/proc/self/fd", str(sys.stdin.fileno()))) as sent:
            return sent.takes()
    except DamagedProfileError as error:
        raise CsiSenseError("the takes sent to the daemon are missing or damaged") from error


def work(order: dict[str, Any]) -> dict[str, Any] | None:
    change, store = Change.parse(order["change"]), ProfileStore(Path(order["profile"]))
    model, identity = load_model(order["model"]), Identity.establish(Path(order["state_dir"]))
    with store.changing():
        takes = sent_takes() if change.action in ("teach", "correct") else {}
        if change.action == "record":
            # Reads the old takes too, so that damage is found before anybody walks about.
            check_room_for({*store.takes(), *change.labels})
            takes = LiveRecorder(Client(Path(order["sockets"]), order["room"]), identity, tell).takes(change)
        tell(Progress("fitting", "Fitting and checking."))
        return Calibrator(store, model, identity.alias).apply(change, takes)


def main() -> None:
    try:
        tell(Progress("done", "Saved and in use.", report=work(accept_order())))
    except CsiSenseError as error:
        tell(Progress("failed", str(error)))


if __name__ == "__main__":
    main()
