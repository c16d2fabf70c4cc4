"""What each change does to a profile's contents, and the words for it. Nothing goes unless it is named."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from msgspec.structs import replace

from csi_sense.calibration.contents import Contents, Take
from csi_sense.calibration.wording import amount, listed, take_name
from csi_sense.errors import CsiSenseError
from csi_sense.pipeline.labels import EMPTY, WALKING


@dataclass
class Edit:
    contents: Contents
    defaults: tuple[str, ...]
    """The model's classes."""
    name: str = ""
    """As undo and redo say it: "removing cooking"."""
    said: list[str] = field(default_factory=list)
    added: list[Take] = field(default_factory=list)
    named: set[str] = field(default_factory=set)
    """The labels that the user meant to change. Only the others must not get worse."""

    @property
    def classes(self) -> list[str]:
        return self.contents.classes(self.defaults)

    def keep(self, takes: Iterable[Take]) -> None:
        kept = tuple(takes)
        labels = {take.label for take in kept}
        not_people = tuple(label for label in self.contents.not_people if label in labels)
        self.contents = replace(self.contents, takes=kept, not_people=not_people)

    def taught(self, labels: Iterable[str]) -> None:
        """Raises unless each has takes."""
        for label in labels:
            if label not in self.contents.labels:
                known = ", ".join(self.contents.labels) or "none"
                raise CsiSenseError(f"the profile has no label {label!r} with takes; it has {known}")


def remove(edit: Edit, labels: Sequence[str]) -> None:
    """A default class that was taught loses its takes first, and goes at the second time of asking."""
    edit.name = f"removing {listed(labels)}"
    for label in labels:
        if takes := edit.contents.of(label):
            edit.keep(take for take in edit.contents.takes if take.label != label)
            stays = " The default class of that name stays." if label in edit.classes else ""
            edit.said.append(f"Removed {label}: {amount(takes)}.{stays}")
        elif label not in edit.classes:
            raise CsiSenseError(f"the profile has no label {label!r}; it has {', '.join(edit.classes)}")
        elif label == EMPTY:
            raise CsiSenseError("the default class empty cannot go: it is what a clear room is called")
        else:
            edit.contents = replace(edit.contents, removed_defaults=(*edit.contents.removed_defaults, label))
            edit.said.append(f"Removed the default class {label}.")


def remove_take(edit: Edit, label: str, take_id: str) -> None:
    if not (take := next((take for take in edit.contents.of(label) if take.id == take_id), None)):
        raise CsiSenseError(f"{label} no longer has that take")
    edit.name = f"removing a take of {label}"
    edit.keep(each for each in edit.contents.takes if each is not take)
    edit.said.append(f"Removed {take_name(take)} from {label}: {take.used_s:.0f} s.")


def rename(edit: Edit, old: str, new: str) -> None:
    edit.taught([old])
    if new in edit.contents.labels:
        raise CsiSenseError(f"there is a label {new!r} already; merge the two, or choose another name")
    edit.name = f"renaming {old} to {new}"
    is_thing = old in edit.contents.not_people
    _relabel(edit, [old], new)
    if is_thing:
        _set_not_people(edit, [new])
    edit.said.append(f"{old} is now called {new}.")


def merge(edit: Edit, labels: Sequence[str], into: str) -> None:
    edit.taught(labels)
    if into not in edit.classes:
        raise CsiSenseError(f"the profile has no label {into!r} to merge into")
    if len({label in edit.contents.not_people for label in (*labels, into)}) > 1:
        raise CsiSenseError("a person's label cannot be merged with one that is not a person")
    edit.name = f"merging {listed(labels)} into {into}"
    _relabel(edit, labels, into)
    edit.said.append(f"Merged {listed(labels)} into {into}, which has {amount(edit.contents.of(into))}.")


def _relabel(edit: Edit, labels: Sequence[str], new: str) -> None:
    takes: dict[tuple[str, str], Take] = {}
    for take in edit.contents.takes:
        take = replace(take, label=new, cut_s=0) if take.label in labels else take
        takes.setdefault((take.label, take.id), take)
    edit.keep(takes.values())


def mark_not_people(edit: Edit, labels: Sequence[str]) -> None:
    edit.taught(labels)
    edit.name = edit.name or f"marking {listed(labels)} as not a person"
    if new := [label for label in labels if label not in edit.contents.not_people]:
        _set_not_people(edit, new)
        edit.said.append(f"Not a person, and so neither motion nor presence: {listed(new)}.")
    elif not edit.said:
        edit.said.append(f"Already marked as not a person: {listed(labels)}.")


def check_may_be_things(edit: Edit, labels: Sequence[str]) -> None:
    if own := [label for label in labels if label in (EMPTY, WALKING, *edit.defaults)]:
        raise CsiSenseError(f"{own[0]} is a default class, and cannot be marked as not a person")
    if WALKING not in edit.contents.labels:
        raise CsiSenseError(f"teach walking first, to check that {listed(labels)} would never hide a walk")


def _set_not_people(edit: Edit, labels: Sequence[str]) -> None:
    check_may_be_things(edit, labels)
    edit.contents = replace(edit.contents, not_people=(*edit.contents.not_people, *labels))


def mark_people(edit: Edit, labels: Sequence[str]) -> None:
    edit.taught(labels)
    edit.name = f"marking {listed(labels)} as a person"
    things = tuple(label for label in edit.contents.not_people if label not in labels)
    again = "" if things == edit.contents.not_people else " again"
    edit.contents = replace(edit.contents, not_people=things)
    edit.said.append(f"Counted as a person{again}: {listed(labels)}.")


def bring_back_defaults(edit: Edit) -> None:
    edit.name = edit.name or "bringing back the default classes"
    if gone := edit.contents.removed(edit.defaults):
        edit.contents = replace(edit.contents, has_defaults=True, removed_defaults=())
        edit.said.append(f"These default classes are back: {listed(gone)}.")
    else:
        edit.said.append("Every default class is there already.")


def reset(edit: Edit) -> None:
    edit.name = "the reset"
    gone = [f"{label} ({amount(edit.contents.of(label))})" for label in edit.contents.labels]
    if gone:
        edit.said.append(f"Removed {listed(gone)}.")
    edit.contents = Contents()
    edit.said.append("The default classes are in use.")
