"""Whether a change helps: the check before it against the check after it, on the same held-out time."""

from collections import Counter
from collections.abc import Iterator, Sequence

from csi_sense.calibration.check import Report, Trial, answers
from csi_sense.calibration.contents import Check, Contents
from csi_sense.calibration.edits import Edit
from csi_sense.calibration.sittings import Sitting
from csi_sense.calibration.wording import listed
from csi_sense.errors import CsiSenseError
from csi_sense.pipeline.classes import Classes
from csi_sense.pipeline.labels import EMPTY, WALKING

CLEARLY_WORSE = 0.15
"""In recall, and in the share of a label's time with motion."""
WORTH_SAYING = 0.02
POORLY_NAMED = 0.5
MOST_WALK_EXCUSED = 0.04
"""A lone window of a walk is bridged by the off-delay."""
LEAST_THING_EXCUSED = 0.5
"""Like that, a share of the held-out windows with movement."""


def may_hide_walks(report: Report) -> bool:
    return report.excused.get(WALKING, 1) > MOST_WALK_EXCUSED


def refuse_hidden_walks(edit: Edit, before: Contents, report: Report) -> None:
    """Insisting does not help here."""
    if not (things := edit.contents.not_people):
        return
    way_out = f"count {listed(things)} as a person"
    if WALKING not in report.excused:
        raise CsiSenseError(
            f"without 10 s of walking that shows as motion, {listed(things)} might hide a walk; "
            f"teach walking, or {way_out}"
        )
    if may_hide_walks(report):
        hidden = report.excused[WALKING]
        raise CsiSenseError(
            f"{listed(things)} cannot be told from a walk, and would hide {hidden:.0%} of one; "
            f"teach both for longer, or {way_out}"
        )
    for thing in things:
        if thing in before.not_people:
            continue
        if thing not in report.motion:
            raise CsiSenseError(f"{thing} is too short to be checked against a walk; teach 30 s of it")
        if report.excused.get(thing, 1) < LEAST_THING_EXCUSED:
            raise CsiSenseError(
                f"{thing} cannot be told from a walk on this link, and would still be motion; "
                f"teach both for longer, or {way_out}"
            )


def losses(edit: Edit, before: Check | None, after: Check) -> Iterator[tuple[float, str]]:
    """How much worse each of the other labels gets, with the words for it."""
    if before is None:
        return
    for label, now in after.recall.items():
        was = before.recall.get(label, 0)
        if label not in edit.named and was - now > WORTH_SAYING:
            rival = _rival(label, after)
            yield was - now, f"{label} falls from {was:.0%} to {now:.0%} right, mostly for {rival}"
    for label, now in after.motion.items():
        was = before.motion.get(label, 0)
        if label not in (*edit.named, EMPTY, *edit.contents.not_people) and was - now > WORTH_SAYING:
            yield was - now, f"motion during {label} falls from {was:.0%} to {now:.0%} of the time"


def _rival(label: str, check: Check) -> str:
    counts = dict(zip([*check.labels, "unknown"], check.confusion[check.labels.index(label)], strict=True))
    del counts[label]
    return max(counts, key=counts.__getitem__)


def doubts(edit: Edit, classes: Classes, sittings: Sequence[Sitting], report: Report) -> Iterator[str]:
    """Where a change that is saved does less than the user hopes."""
    for sitting in sittings:
        if any(take.origin == "correction" and take.lesson == sitting.lesson for take in edit.added):
            ((answer, _),) = Counter(answers(Trial(classes, sitting))).most_common(1)
            if answer != sitting.label:
                yield f"Most of that stretch would still be called {answer}; teach more {sitting.label}."
                break
    check = report.stored()
    for label in dict.fromkeys(take.label for take in edit.added):
        if (recall := check.recall.get(label, 1)) < POORLY_NAMED:
            yield f"So far {label} is only {recall:.0%} right, and mostly taken for {_rival(label, check)}."
    if any(take.origin == "correction" and take.label == EMPTY for take in edit.added):
        yield "Any presence ends now, unless there was movement or a gap since that stretch."
    for thing in edit.named & set(edit.contents.not_people):
        if (share := report.motion.get(thing, 0)) > WORTH_SAYING:
            yield f"{thing} would still be motion for {share:.0%} of its time."
