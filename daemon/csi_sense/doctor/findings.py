"""A step returns what it found, or a Remark; a broken one raises CsiSenseError with the fix."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Literal

from csi_sense.errors import CsiSenseError

Verdict = Literal["ok", "note", "skipped", "BROKEN"]


@dataclass(frozen=True)
class Remark:
    detail: str
    verdict: Verdict = "note"


@dataclass(frozen=True)
class Place:
    """The receiver, room or link that the next steps are about. It has no name where there is only one."""

    name: str


@dataclass(frozen=True)
class Finding:
    step: str
    verdict: Verdict
    detail: str
    place: str = ""

    def line(self) -> str:
        return f"{self.verdict:9}{self.step:13}{f'[{self.place}] ' if self.place else ''}{self.detail}"


Step = Callable[[], str | Remark]


def walk(steps: Iterable[Step | Place]) -> Iterator[Finding]:
    place = ""
    for step in steps:
        if isinstance(step, Place):
            place = step.name
            continue
        name = step.__name__.replace("_", " ")
        try:
            found = step()
        except CsiSenseError as error:
            yield Finding(name, "BROKEN", str(error), place)
            return
        remark = Remark(found, "ok") if isinstance(found, str) else found
        yield Finding(name, remark.verdict, remark.detail, place)


def is_broken(findings: Iterable[Finding]) -> bool:
    return any(finding.verdict == "BROKEN" for finding in findings)
