"""New takes join a profile. Every way of teaching ends here."""

import time
from collections.abc import Iterable, Sequence

from msgspec.structs import replace

from csi_sense.calibration.contents import MOST_TAKES, Contents, Take
from csi_sense.calibration.edits import Edit, mark_not_people
from csi_sense.calibration.examples import SeenTake
from csi_sense.calibration.fitting import TOO_LITTLE
from csi_sense.calibration.offers import Offer
from csi_sense.calibration.profile import LARGEST_TAKES_BYTES
from csi_sense.calibration.progress import MOST_SECONDS_A_LABEL, Change, check_room_for
from csi_sense.calibration.shelf import Shelf
from csi_sense.calibration.wording import amount, link_name, listed, take_name
from csi_sense.errors import CsiSenseError
from csi_sense.pipeline.labels import EMPTY
from csi_sense.pipeline.stand_ins import Alias

LEAST_QUIET_SHARE = 0.4
"""With less, the lulls of an `empty` take are more likely somebody's pauses."""
SHORTEST_TAKE_S = 3.0
SAME_STRETCH_S = 1.0


def is_empty_room(seen: SeenTake | None) -> bool:
    return bool(seen and seen.quiet_shape and seen.examples.quiet().mean() >= LEAST_QUIET_SHARE)


def teach(edit: Edit, change: Change, offers: Iterable[Offer], shelf: Shelf, alias: Alias) -> None:
    before = edit.contents
    takes = _usable(_shelved(before, offers, shelf, alias), edit, shelf)
    labels = list(dict.fromkeys(take.label for take in takes))
    check_room_for({*before.labels, *labels})
    edit.name = f"{'the correction to' if change.action == 'correct' else 'teaching'} {listed(labels)}"
    edit.named |= set(labels)
    for label in labels:
        _add(edit, label, [take for take in takes if take.label == label], change.replaces)
    known_links = {take.link for take in before.takes}
    if known_links and (new := [take for take in edit.added if take.link not in known_links]):
        edit.said.append(f"This is a new link ({link_name(new[0])}); the takes of the others are kept.")
    if change.not_person:
        mark_not_people(edit, labels)
    if change.action == "teach" and before == Contents() and len(labels) > 1:
        edit.contents = replace(edit.contents, has_defaults=False)
        edit.said.append("A new profile from recordings has just these classes; --defaults adds the rest.")


def _shelved(contents: Contents, offers: Iterable[Offer], shelf: Shelf, alias: Alias) -> list[Take]:
    lesson, now = max((take.lesson for take in contents.takes), default=0) + 1, time.time()
    takes = [
        shelf.put(Take("", label, None, origin, source, lesson, now, 0, 0, 0), frames, receiver, alias)
        for label, origin, source, receiver, frames in offers
    ]
    if not takes:
        raise CsiSenseError("there are no takes to learn from")
    return takes


def _usable(takes: Sequence[Take], edit: Edit, shelf: Shelf) -> list[Take]:
    """One link may miss what another saw, so movement on any spoils an `empty` take on all."""
    faults = {take: fault for take in takes if (fault := _fault(take, shelf))}
    for take, fault in list(faults.items()):
        if take.origin != "file" and shelf.seen(take):
            faults |= {other: fault for other in takes if other.label == take.label}
    usable = [take for take in takes if take not in faults]
    for take, fault in faults.items():
        if all(other.label != take.label for other in usable):
            raise CsiSenseError(f"{take.label} {fault}")
        edit.said.append(f"Left out of {take.label}: {take.source or link_name(take)}, which {fault}.")
    return usable


def _fault(take: Take, shelf: Shelf) -> str | None:
    if not (take.link and (seen := shelf.seen(take))):
        return TOO_LITTLE
    if take.label == EMPTY and not is_empty_room(seen):
        return "has too much movement in it to be an empty room"
    return None


def _add(edit: Edit, label: str, takes: Sequence[Take], replaces: bool) -> None:
    old = edit.contents.of(label)
    if replaces and (going := [take for take in old if all(take.id != new.id for new in takes)]):
        edit.contents = replace(edit.contents, takes=tuple(t for t in edit.contents.takes if t not in going))
        edit.said.append(f"Replaced the earlier takes of {label}: {amount(going)}.")
    added = []
    for take in takes:
        if not any(_repeats(take, known) for known in edit.contents.of(label)):
            edit.contents = replace(edit.contents, takes=(*edit.contents.takes, take))
            added.append(take)
    edit.added += added
    if not added:
        edit.said.append(f"{label} has {'that take' if len(takes) == 1 else 'those takes'} already.")


def _repeats(take: Take, known: Take) -> bool:
    """A correction that is sent twice may differ by its last packets."""
    within = known.start - SAME_STRETCH_S <= take.start and take.end <= known.end + SAME_STRETCH_S
    sent_twice = within and take.origin == known.origin == "correction"
    # Version 1 kept more of a file's packets, so that file has another id now.
    migrated = known.origin == "earlier release" and (take.start, take.end) == (known.start, known.end)
    return take.id == known.id or ((sent_twice or migrated) and take.link == known.link)


def cut_movement(edit: Edit, before: Contents, shelf: Shelf) -> None:
    """From whatever has become `empty`, by any way."""
    for take in edit.contents.of(EMPTY):
        if take in before.takes:
            continue
        if not ((seen := shelf.seen(take)) and is_empty_room(seen)):
            raise CsiSenseError(f"{take_name(take)} has too much movement in it to be an empty room")
        cut = replace(take, cut_s=round(take.seconds * float(1 - seen.examples.quiet().mean()), 2))
        edit.keep(cut if each is take else each for each in edit.contents.takes)
        edit.added = [cut if each is take else each for each in edit.added]
        if cut.cut_s:
            edit.said.append(
                f"Cut {cut.cut_s:.0f} s with movement out of {take.source or 'the take'} for empty."
            )


def make_room(edit: Edit, shelf: Shelf) -> None:
    """In a full label the oldest take gives way, as far as it must. Each link has its own limit."""
    for label, link in dict.fromkeys((take.label, take.link) for take in edit.contents.takes):
        if label not in edit.named:
            continue
        own = [take for take in edit.contents.of(label) if take.link == link]
        excess_s = sum(take.seconds for take in own) - MOST_SECONDS_A_LABEL
        for take in own[:-1]:
            if excess_s < 1:
                break
            _give_way(edit, take, excess_s, shelf)
            excess_s -= take.seconds
    takes = edit.contents.takes
    if edit.added and (len(takes) > MOST_TAKES or sum(map(shelf.size, takes)) > LARGEST_TAKES_BYTES):
        raise CsiSenseError(
            f"the profile is full ({LARGEST_TAKES_BYTES >> 20} MB or {MOST_TAKES} takes); remove a label"
        )


def _give_way(edit: Edit, take: Take, excess_s: float, shelf: Shelf) -> None:
    if take.seconds - excess_s < SHORTEST_TAKE_S:
        edit.keep(each for each in edit.contents.takes if each is not take)
        edit.said.append(f"{take.label} is full, so {take_name(take)} made room.")
        return
    short = shelf.shortened(take, excess_s)
    short = replace(short, cut_s=round(take.cut_s * short.seconds / take.seconds, 2))
    edit.keep(short if each is take else each for each in edit.contents.takes)
    edit.said.append(f"{take.label} is full, so the first {excess_s:.0f} s of {take_name(take)} made room.")


def say_what_was_added(edit: Edit) -> None:
    lines = []
    for label in dict.fromkeys(take.label for take in edit.added):
        added, now = [take for take in edit.added if take.label == label], edit.contents.of(label)
        total = f", which now has {amount(now)}" if now != added else ""
        lines.append(f"Added {amount(added)} to {label}{total}.")
    edit.said[:0] = lines
