"""The changes to a room's profile that the page can ask the daemon for."""

from collections.abc import Callable

from aiohttp import web

from csi_sense.calibration.guide import guided_labels, vanishing
from csi_sense.dashboard.feed import RoomFeed
from csi_sense.dashboard.fields import Fields, number
from csi_sense.errors import CsiSenseError
from csi_sense.ipc.status import Status
from csi_sense.names import parse_label


def shown(status: Status) -> dict[str, object]:
    """What `showTeaching` gets at each poll, besides the status."""
    return {"guided_labels": guided_labels()}


def _labels(room: RoomFeed, fields: Fields) -> list[str]:
    """The labels to teach. Unless the user has agreed, they must not push default classes out."""
    if not isinstance(fields.get("labels"), list) or not fields["labels"]:
        raise CsiSenseError("choose a label")
    labels = list(dict.fromkeys(parse_label(str(label)) for label in fields["labels"]))
    lost = vanishing(list(room.client.status().profile.seconds), labels)
    if lost and not fields.get("confirmed"):
        raise web.HTTPConflict(text=f"Only your own labels will be reported, so {', '.join(lost)} will go.")
    return labels


def _calibrate(room: RoomFeed, fields: Fields) -> object:
    seconds, delay_s = number(fields, "seconds"), number(fields, "delay_s")
    # Unattended, because a phone stops asking when its screen locks.
    return room.client.calibrate(_labels(room, fields), seconds, delay_s, attended=False)


def _correct(room: RoomFeed, fields: Fields) -> object:
    (_, take), *_ = room.takes(number(fields, "start"), number(fields, "end"))
    return room.client.correct(_labels(room, fields)[0], take)


ACTIONS: dict[str, Callable[[RoomFeed, Fields], object]] = {
    "calibrate": _calibrate,
    "correct": _correct,
    "cancel": lambda room, _: room.client.cancel(),
    "undo": lambda room, _: room.client.undo(),
}
