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
class Finding:
    step: str
    verdict: Verdict
    detail: str


Step = Callable[[], str | Remark]


def walk(steps: Iterable[Step]) -> Iterator[Finding]:
    for step in steps:
        name = step.__name__.replace("_", " ")
        try:
            found = step()
        except CsiSenseError as error:
            yield Finding(name, "BROKEN", str(error))
            return
        remark = Remark(found, "ok") if isinstance(found, str) else found
        yield Finding(name, remark.verdict, remark.detail)
