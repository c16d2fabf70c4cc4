"""Makes one change to a profile: edit, fit, check, and then save it or hold it back."""

from __future__ import annotations

import secrets
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import dataclass, replace
from functools import cache, partial
from importlib.metadata import version
from pathlib import Path

from msgspec import structs

from csi_sense.calibration import edits
from csi_sense.calibration.contents import VERSION, Contents, Manifest, Take
from csi_sense.calibration.edits import Edit
from csi_sense.calibration.fitting import Calibration, fit_sittings
from csi_sense.calibration.offers import Offer
from csi_sense.calibration.profile import DamagedProfileError, ProfileReader, open_profile, write_profile
from csi_sense.calibration.progress import Change, Progress, check_room_for
from csi_sense.calibration.shelf import Shelf
from csi_sense.calibration.sittings import Labelled, Sitting, sittings_of
from csi_sense.calibration.store import ProfileStore
from csi_sense.calibration.teaching import cut_movement, make_room, say_what_was_added, teach
from csi_sense.calibration.verdict import CLEARLY_WORSE, doubts, losses, may_hide_walks, refuse_hidden_walks
from csi_sense.calibration.wording import listed
from csi_sense.errors import CsiSenseError
from csi_sense.pipeline import Classes, Model
from csi_sense.pipeline.labels import EMPTY
from csi_sense.pipeline.stand_ins import Alias, keyless_stand_in


@cache
def release() -> str:
    return version("csi-sense")


def stamp(model: Model) -> str:
    """What is cached holds only for the model and the release that made it."""
    return f"{model.digest} {release()}"


def is_outdated(manifest: Manifest, model: Model) -> bool:
    return manifest.version < VERSION or (
        bool(manifest.contents.takes) and manifest.fitted_with != stamp(model)
    )


def cached_classes(profile: ProfileReader, model: Model) -> Classes:
    """Of a profile that is not outdated."""
    taught = profile.taught(model) if profile.manifest.check else None
    removed = profile.manifest.contents.removed(model.classes.defaults)
    return replace(model.classes, taught=taught, removed=removed)


def load_classes(path: Path, model: Model) -> Classes:
    """The classes of a profile, fitted afresh if need be. The file is not changed."""
    with open_profile(path) as profile:
        if not is_outdated(profile.manifest, model):
            return cached_classes(profile, model)
        with closing(Shelf(profile, None, model, stamp(model))) as shelf:
            return _refitted(profile.manifest.contents, shelf, model).classes


def _fitted(contents: Contents, shelf: Shelf, model: Model) -> tuple[Calibration, list[Sitting]]:
    sittings = []
    # A label at a time, since only some of its windows are kept.
    for label in contents.labels:
        takes = [(take.lesson, shelf.seen(take)) for take in contents.of(label)]
        sittings += sittings_of(Labelled(label, lesson, seen) for lesson, seen in takes if seen)
    removed = contents.removed(model.classes.defaults)
    return fit_sittings(sittings, model, removed, contents.not_people), sittings


def _refitted(contents: Contents, shelf: Shelf, model: Model) -> Calibration:
    """Nobody is there to be refused, so things that another model cannot tell from a walk count as people."""
    calibration, sittings = _fitted(contents, shelf, model)
    if not contents.not_people or not may_hide_walks(calibration.report):
        return calibration
    calibration = fit_sittings(sittings, model, calibration.classes.removed)
    remark = f"This model cannot tell {listed(contents.not_people)} from a walk, so that is motion."
    return replace(
        calibration, report=replace(calibration.report, remarks=[*calibration.report.remarks, remark])
    )


@dataclass(frozen=True)
class Calibrator:
    """Its methods belong inside `store.changing()`."""

    store: ProfileStore
    model: Model
    alias: Alias = keyless_stand_in
    on_preview: Callable[[], object] = lambda: None
    """Called once the new classes are in `store.preview`, before the takes are written."""

    def check_ahead(self, change: Change) -> None:
        """Find out what can be, before anybody walks about for a live take."""
        contents = self.store.manifest().contents
        check_room_for({*contents.labels, *change.labels})
        if change.not_person:
            edits.check_may_be_things(Edit(contents, self.model.classes.defaults), change.labels)
        if self.store.exists():
            with open_profile(self.store.path) as profile:
                profile.verify()

    def apply(self, change: Change, offers: Iterable[Offer] = ()) -> Progress:
        """The outcome is `done` or `held`. A refusal raises, and leaves the profile as it was."""
        with self.store.saving():
            match change.action:
                case "undo" | "redo" | "insist":
                    return self._step(change)
                case "refit":
                    self._bring_up_to_date()
                    return Progress("done", "The profile is fitted to this model and release.")
                case "reset":
                    return self._reset()
            self._bring_up_to_date()
            with self._opened() as (manifest, shelf):
                return self._conclude(
                    self._edited(manifest.contents, change, offers, shelf), change, manifest, shelf
                )

    @contextmanager
    def _opened(self, path: Path | None = None) -> Iterator[tuple[Manifest, Shelf]]:
        with ExitStack() as stack:
            exists = path or self.store.exists()
            old = stack.enter_context(open_profile(path or self.store.path)) if exists else None
            shelf = stack.enter_context(
                closing(Shelf(old, self.store.history, self.model, stamp(self.model)))
            )
            yield old.manifest if old else Manifest(), shelf

    def _edited(self, before: Contents, change: Change, offers: Iterable[Offer], shelf: Shelf) -> Edit:
        edit = Edit(before, self.model.classes.defaults, named=set(change.labels))
        match change.action:
            case "record" | "teach" | "correct":
                teach(edit, change, offers, shelf, self.alias)
            case "remove" if change.take:
                edits.remove_take(edit, change.labels[0], change.take)
            case "remove":
                edits.remove(edit, change.labels)
            case "rename":
                edits.rename(edit, *change.labels)
            case "merge":
                edits.merge(edit, change.labels[:-1], change.labels[-1])
            case "not_person":
                edits.mark_not_people(edit, change.labels)
            case "person":
                edits.mark_people(edit, change.labels)
            case "defaults":
                edits.bring_back_defaults(edit)
        if len(edit.classes) < 2:
            # A single class would be the answer to everything.
            edits.bring_back_defaults(edit)
        if edit.contents != before:
            cut_movement(edit, before, shelf)
            make_room(edit, shelf)
            say_what_was_added(edit)
        return edit

    def _conclude(self, edit: Edit, change: Change, old: Manifest, shelf: Shelf) -> Progress:
        if edit.contents == old.contents:
            return Progress("done", " ".join([*edit.said, "Nothing changed."]), report=old.check)
        calibration, sittings = _fitted(edit.contents, shelf, self.model)
        refuse_hidden_walks(edit, old.contents, calibration.report)
        check = calibration.report.stored() if sittings else None
        worse = sorted(losses(edit, old.check, check), reverse=True) if check else []
        costs = [f"In the check, {'; '.join(words for _, words in worse)}."] if worse else []
        manifest = Manifest(
            VERSION, edit.contents, edit.name, secrets.token_hex(8), old.revision, stamp(self.model), check
        )
        taught = calibration.classes.taught
        if taught:
            taught = replace(taught, vacant_at=_vacant_at(edit.added))
        write = partial(write_profile, manifest=manifest, taught=taught)
        if worse and worse[0][0] > CLEARLY_WORSE and not change.insists:
            self.store.hold(partial(write, members=shelf))
            reason = f"Held back: {edit.name} makes other labels worse."
            return Progress("held", " ".join([reason, *costs]), report=check)
        self.store.rewrite(self.store.preview, write)
        self.on_preview()
        self.store.save(partial(write, members=shelf))
        said = [*edit.said, *costs, *doubts(edit, calibration.classes, sittings, calibration.report)]
        return Progress("done", " ".join(said), report=check, changed=True)

    def _reset(self) -> Progress:
        edit = Edit(Contents(), self.model.classes.defaults)
        revision = None
        with suppress(DamagedProfileError):
            self._migrate()
            edit.contents, revision = (manifest := self.store.manifest()).contents, manifest.revision
        if revision is not None and edit.contents == Contents():
            return Progress("done", "The default classes are in use already. Nothing changed.")
        edits.reset(edit)
        blank = Manifest(change=edit.name, revision=secrets.token_hex(8), follows=revision or "")
        self.store.save(partial(write_profile, manifest=blank))
        return Progress("done", " ".join(edit.said), changed=True)

    def _step(self, change: Change) -> Progress:
        store = self.store
        name, step, done, otherwise = {
            "undo": (store.to_undo, store.undo, "Undid", "there is no earlier calibration to go back to"),
            "redo": (store.to_redo, store.redo, "Redid", "there is no undone change to make again"),
            "insist": (store.held, store.save_held, "Went ahead with", "no change is being held back"),
        }[change.action]
        if not (named := name()):
            raise CsiSenseError(otherwise)
        step()
        try:
            self._bring_up_to_date()
            return Progress("done", f"{done} {named}.", report=store.manifest().check, changed=True)
        except CsiSenseError as error:
            return Progress("done", f"{done} {named}, but {error}.", changed=True)

    def _bring_up_to_date(self) -> None:
        self._migrate()
        if not is_outdated(self.store.manifest(), self.model):
            return
        with self._opened() as (manifest, shelf):
            calibration = _refitted(manifest.contents, shelf, self.model)
            check = calibration.report.stored() if calibration.classes.taught else None
            fitted = structs.replace(manifest, fitted_with=stamp(self.model), check=check)
            taught = calibration.classes.taught
            self.store.rewrite(self.store.path, lambda file: write_profile(file, fitted, taught, shelf))

    def _migrate(self) -> None:
        """To this version, with stand-ins for real addresses. The profile itself goes last."""
        for path in *self.store.earlier(), *self.store.undone():
            # A step that cannot be read is no reason to refuse a change.
            with suppress(CsiSenseError):
                self._migrate_file(path)
        if self.store.exists():
            self._migrate_file(self.store.path)

    def _migrate_file(self, path: Path) -> None:
        with self._opened(path) as (manifest, shelf):
            if manifest.version == VERSION:
                return
            takes = tuple(
                shelf.put(take, shelf.frames(take), "", self.alias) for take in manifest.contents.takes
            )
            contents = structs.replace(manifest.contents, takes=takes)
            migrated = Manifest(VERSION, contents, manifest.change, secrets.token_hex(8))
            self.store.rewrite(path, lambda file: write_profile(file, migrated, members=shelf))


def _vacant_at(added: Iterable[Take]) -> float:
    """A file may have been recorded elsewhere, or by another clock."""
    return max((take.end for take in added if take.label == EMPTY and take.origin != "file"), default=0.0)
