"""The changes to a room's profile that the page can ask the daemon for."""

from collections.abc import Callable, Sequence
from functools import partial

from aiohttp import web

from csi_sense.calibration.contents import Take
from csi_sense.calibration.guide import empty_last, guided_labels, near_miss
from csi_sense.calibration.progress import Action, Change
from csi_sense.calibration.wording import link_name
from csi_sense.dashboard.feed import RoomFeed
from csi_sense.dashboard.fields import Fields, number
from csi_sense.errors import CsiSenseError
from csi_sense.ipc.status import Status
from csi_sense.names import parse_label


def shown(status: Status) -> dict[str, object]:
    """What `showTeaching` gets at each poll, besides the status."""
    return {"guided_labels": guided_labels()}


def _labels(fields: Fields) -> tuple[str, ...]:
    if not isinstance(fields.get("labels"), list) or not fields["labels"]:
        raise CsiSenseError("choose a label")
    return tuple(dict.fromkeys(parse_label(str(label)) for label in fields["labels"]))


def _query_slips(room: RoomFeed, fields: Fields, new: Sequence[str], leaving: Sequence[str] = ()) -> None:
    """A slip of the finger would split a label's takes in two."""
    known = [label for label in room.client.status().labels if label not in leaving]
    for label in new:
        if (close := near_miss(label, known)) and not fields.get("confirmed"):
            raise web.HTTPConflict(text=f'There is a label "{close}" already. Make "{label}" a new one?')


def _calibrate(room: RoomFeed, fields: Fields) -> object:
    seconds, delay_s = number(fields, "seconds"), number(fields, "delay_s")
    labels = tuple(empty_last(_labels(fields)))
    _query_slips(room, fields, labels)
    # Unattended, because a phone stops asking when its screen locks.
    change = Change("record", labels, seconds, delay_s, not_person=bool(fields.get("not_person")))
    return room.client.start(change)


def _correct(room: RoomFeed, fields: Fields) -> object:
    links = room.takes(number(fields, "start"), number(fields, "end"))
    label, *_ = _labels(fields)
    _query_slips(room, fields, [label])
    return room.client.correct(label, links, bool(fields.get("not_person")))


def _rename(room: RoomFeed, fields: Fields) -> object:
    labels = _labels(fields)
    _query_slips(room, fields, labels[1:], leaving=labels[:1])
    return room.client.start(Change("rename", labels))


def _remove(room: RoomFeed, fields: Fields) -> object:
    take = fields.get("take")
    return room.client.start(Change("remove", _labels(fields), take=None if take is None else str(take)))


def _of_labels(action: Action, room: RoomFeed, fields: Fields) -> object:
    return room.client.start(Change(action, _labels(fields)))


def _of_profile(action: Action, room: RoomFeed, fields: Fields) -> object:
    return room.client.start(Change(action))


def _list_labels(room: RoomFeed, fields: Fields) -> object:
    contents = room.client.contents()
    return {
        "taught": [
            {
                "label": label,
                "not_person": label in contents.not_people,
                "takes": [_shown_take(take) for take in contents.of(label)],
            }
            for label in contents.labels
        ],
        "lacks_defaults": bool(contents.removed_defaults) or not contents.has_defaults,
    }


def _shown_take(take: Take) -> dict[str, object]:
    about = {"origin": take.source or take.origin, "link": link_name(take)}
    return {"id": take.id, "seconds": take.used_s, "taught_at": take.taught_at, **about}


ACTIONS: dict[str, Callable[[RoomFeed, Fields], object]] = {
    "calibrate": _calibrate,
    "correct": _correct,
    "cancel": lambda room, _: room.client.cancel(),
    "labels": _list_labels,
    "rename": _rename,
    "remove": _remove,
    "merge": partial(_of_labels, "merge"),
    "not-person": partial(_of_labels, "not_person"),
    "person": partial(_of_labels, "person"),
    "defaults": partial(_of_profile, "defaults"),
    "undo": partial(_of_profile, "undo"),
    "redo": partial(_of_profile, "redo"),
    "insist": partial(_of_profile, "insist"),
}
