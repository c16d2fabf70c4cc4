"""Tunes a room of the running daemon, and takes that back."""

import math

from csi_sense.config.keys import Config
from csi_sense.errors import CsiSenseError
from csi_sense.history.archive import Archive
from csi_sense.history.entries import DAY_S
from csi_sense.ipc.client import Adjust, Client
from csi_sense.ipc.history import Episode, Kind
from csi_sense.ipc.status import Status
from csi_sense.pipeline.settings import SENSING_RANGES, Sensing

BY_TUNE, BY_UNDO = "tune", "undoing tune"
LOOKS_BACK_S = 30 * DAY_S


def sensing_of(status: Status) -> Sensing:
    """Without the pinned sender: a clip holds only the link that was followed."""
    return Sensing(None, **{key: getattr(status.sensing, key) for key in SENSING_RANGES})


def apply(client: Client, settings: dict[str, float]) -> None:
    client.ask(Adjust(dict(settings), BY_TUNE), type(None))


def undo(config: Config, client: Client) -> str:
    """Says what was done."""
    status, tunings = client.status(), list[Episode]()
    changes = Archive(config.state_dir).episodes(
        0, math.inf, status.name, [Kind.SETTINGS], client.recent().ended
    )
    for change in changes:
        if change.label == BY_TUNE:
            tunings.append(change)
        elif change.label == BY_UNDO and tunings:
            tunings.pop()
    if not tunings:
        raise CsiSenseError(f"the history of {status.name} has no tuning to undo")
    last, present = tunings[-1], sensing_of(status).adjustable
    if moved := [key for key in last.earlier if present[key] != last.settings[key]]:
        raise CsiSenseError(
            f"{moved[0]} has been changed since it was tuned; before that it was {last.earlier[moved[0]]:g}"
        )
    client.ask(Adjust(dict(last.earlier), BY_UNDO), type(None))
    return f"Undone: {last.reason}."
