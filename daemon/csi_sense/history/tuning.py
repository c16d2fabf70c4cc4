"""From a room's cases to the settings that serve them best, and their price."""

import math
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from msgspec import Struct

from csi_sense.calibration.changes import load_classes
from csi_sense.config.keys import Config
from csi_sense.history.archive import Archive
from csi_sense.history.cases import Case, Cases, Replayer, gather
from csi_sense.history.retuning import sensing_of
from csi_sense.history.times import duration
from csi_sense.ipc.client import Client
from csi_sense.ipc.identity import alias_of
from csi_sense.pipeline import Sensing, load_model

STEPS = [step / 100 for step in range(101)]
LOWERED_BY_MORE, RAISED_BY_MORE = 15, 4
"""Steps beyond the first that would do, where there is room: the next case will not be quite the same."""
WALK_MARGIN = 1.1
MOST_NEW_TRIGGERS = 0.01
"""A share of the clear minutes."""
LONGEST_HOLD_S = 1800
OTHER_REMEDIES = "Teach the cause as a label that is not a person, or move the radios away from it."


class Proposal(Struct):
    room: str
    settings: dict[str, float]
    """What would change. Empty if nothing would help."""
    lines: list[str]


def propose(
    room: str, cases: Cases, replayer: Replayer, sensing: Sensing, sensitivity: float | None = None
) -> Proposal:
    """With `sensitivity`, the price of that one."""
    proposal = Proposal(room, {}, [])
    wanted = _best(cases, sensing) if sensitivity is None else sensitivity
    tuned = replace(sensing, sensitivity=wanted)
    if tuned != sensing:
        proposal.settings["sensitivity"] = wanted
    if tuned != sensing or sensitivity is not None:
        price = "; ".join(_price(cases, replayer, sensing, tuned))
        proposal.lines.append(f"Sensitivity {sensing.sensitivity:g} to {wanted:g}: {price}.")
    _propose_hold(proposal, cases.holds_s, sensing.presence_hold_s)
    proposal.lines += _left_over(cases, tuned) if sensitivity is None else []
    if not proposal.lines:
        marked = cases.false or cases.missed or cases.holds_s
        proposal.lines.append(
            "The present settings already get every marked case right."
            if marked
            else "No trigger or miss is marked. Use the dashboard, or `csi-sense history --nobody`."
        )
    return proposal


def sensitivity_at(threshold: float) -> float:
    return min(STEPS, key=lambda step: abs(Sensing(sensitivity=step).threshold - threshold))


def _over(cases: Sequence[Case], threshold: float) -> int:
    return sum(case.strength > threshold for case in cases)


def _new_triggers(cases: Cases, sensing: Sensing, tuned: Sensing) -> int:
    return sum(tuned.threshold < movement <= sensing.threshold for movement in cases.clear_minutes)


def _best(cases: Cases, sensing: Sensing) -> float:
    """The one that gets most marks right, and neither loses a walk nor makes a clear room restless."""
    walks = [case.strength for case in cases.walks if case.strength > sensing.threshold]

    def right(sensitivity: float) -> int:
        tuned = replace(sensing, sensitivity=sensitivity)
        if sensitivity < sensing.sensitivity and min(walks, default=0) < WALK_MARGIN * tuned.threshold:
            return -1
        if _new_triggers(cases, sensing, tuned) > MOST_NEW_TRIGGERS * len(cases.clear_minutes):
            return -1
        return len(cases.false) - _over(cases.false, tuned.threshold) + _over(cases.missed, tuned.threshold)

    scores = {step: right(step) for step in sorted(STEPS, key=lambda step: abs(step - sensing.sensitivity))}
    if (most := max(scores.values())) <= right(sensing.sensitivity):
        return sensing.sensitivity
    nearest = next(step for step, score in scores.items() if score == most)
    onwards = STEPS[round(100 * nearest) :: -1 if nearest < sensing.sensitivity else 1]
    room_left = next((count for count, step in enumerate(onwards) if scores[step] < most), len(onwards))
    return onwards[min(room_left // 2, LOWERED_BY_MORE if nearest < sensing.sensitivity else RAISED_BY_MORE)]


def _price(cases: Cases, replayer: Replayer, sensing: Sensing, tuned: Sensing) -> list[str]:
    def triggering(some: Sequence[Case]) -> int:
        return sum(case.triggers(replayer, tuned) for case in some)

    walks = [case for case in cases.walks if case.strength > sensing.threshold]
    others = [case for case in cases.others if case.strength > sensing.threshold]
    counts = {
        "false triggers gone": (len(cases.false) - triggering(cases.false), len(cases.false)),
        "misses now seen": (triggering(cases.missed), len(cases.missed)),
        "walks still seen": (triggering(walks), len(walks)),
        "slight or short triggers, unmarked, still seen": (triggering(others), len(others)),
    }
    if tuned.sensitivity > sensing.sensitivity:
        counts["clear minutes would have had a trigger"] = (
            _new_triggers(cases, sensing, tuned),
            len(cases.clear_minutes),
        )
    told = [f"{count:,} of {total:,} {what}" for what, (count, total) in counts.items() if total]
    return told or ["nothing in the history tells its price"]


def _propose_hold(proposal: Proposal, holds_s: Sequence[float], hold_s: float) -> None:
    short = [each for each in holds_s if each > hold_s]
    if within := [each for each in short if each <= LONGEST_HOLD_S]:
        longer = proposal.settings["presence_hold_s"] = 15 * math.ceil(max(within) / 15)
        proposal.lines.append(
            f"Occupancy hold {hold_s:g} s to {longer} s: {len(within)} of {len(short)} times that you were "
            f"dropped are bridged; each visit ends {duration(longer - hold_s)} later."
        )
    if len(short) > len(within):
        proposal.lines.append(
            f"No hold up to {duration(LONGEST_HOLD_S)} bridges {len(short) - len(within)} of the times that "
            "you were dropped. Teach what you were doing as a label, or bring a link nearer to that spot."
        )


def _left_over(cases: Cases, tuned: Sensing) -> list[str]:
    lines = [f"No setting helps with {cases.blind} of the misses: there was no signal then."] * bool(
        cases.blind
    )
    if false := _over(cases.false, tuned.threshold):
        strongest = max(case.strength for case in cases.false)
        walks = [case for case in cases.walks if case.strength > tuned.threshold]
        lost = len(walks) - _over(walks, WALK_MARGIN * strongest)
        ending_all = [step for step in STEPS if replace(tuned, sensitivity=step).threshold >= strongest]
        if not ending_all:
            why = f"even the lowest sensitivity lets some through. {OTHER_REMEDIES}"
        elif walks:
            price = f"would put {lost} of {len(walks)} walks at risk"
            why = f"sensitivity {max(ending_all):g} ends them all, but {price}. {OTHER_REMEDIES}"
        else:
            return [
                "There is no walk to check a lower sensitivity against. Walk through the room, then tune."
            ]
        lines.append(f"No setting separates {false} of {len(cases.false)} false triggers from walks: {why}")
    if unseen := len(cases.missed) - _over(cases.missed, tuned.threshold):
        lines.append(
            f"No setting separates {unseen} of {len(cases.missed)} misses from the empty room. "
            "Bring a link nearer to where you were."
        )
    return lines


def proposal_for(config: Config, client: Client, since: float, sensitivity: float | None = None) -> Proposal:
    """For the client's room, with the model and the profile that it has now."""
    status, recent = client.status(), client.recent()
    model, alias, sensing = load_model(config.model), alias_of(config.state_dir), sensing_of(status)
    profile = Path(status.profile.path)
    classes = load_classes(profile, model) if profile.exists() and not status.profile.problem else None
    replayer = Replayer(model, classes, alias)
    cases = gather(
        Archive(config.state_dir), status.name, since, [*recent.ended, *recent.ongoing], replayer, sensing
    )
    return propose(status.name, cases, replayer, sensing, sensitivity)
