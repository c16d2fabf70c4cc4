"""What a profile says of itself. Free of numpy, for the daemon's clients."""

from typing import Annotated, Literal

from msgspec import Meta, Struct

VERSION = 2
MOST_TAKES = 4096

Origin = Literal["live", "correction", "file", "earlier release"]
Seconds = Annotated[float, Meta(ge=0, le=1e6)]
UnixTime = Annotated[float, Meta(ge=0, le=2**33)]
Byte = Annotated[int, Meta(ge=0, lt=2**8)]


class TakeLink(Struct, frozen=True):
    receiver: str
    """Empty for a file, and for a config without `receivers`."""
    sender: Annotated[int, Meta(ge=0, lt=2**48)]
    """A stand-in, never the real address."""
    stream: Byte
    chanspec: Annotated[int, Meta(ge=0, lt=2**16)]
    bins: Literal[64, 128, 256]
    shape: Byte
    described: str
    """Such as "channel 6 at 20 MHz"."""


class Take(Struct, frozen=True):
    id: Annotated[str, Meta(pattern="^[0-9a-f]{16}$")]
    """From its packets, so the same recording is never kept twice under one label."""
    label: str
    link: TakeLink | None
    """None only where a take of version 1 has no usable signal, or has not been read yet."""
    origin: Origin
    source: str
    """The file's name, if it came from one."""
    lesson: int
    """Takes that were taught in one change share it."""
    taught_at: UnixTime
    start: UnixTime
    end: UnixTime
    seconds: Seconds
    cut_s: Seconds = 0.0
    """Movement that is left out of an `empty` take."""

    @property
    def used_s(self) -> float:
        return round(self.seconds - self.cut_s, 2)


class Contents(Struct, frozen=True):
    """All that the user decided. The rest of a profile can be made again from it."""

    takes: Annotated[tuple[Take, ...], Meta(max_length=MOST_TAKES)] = ()
    """Oldest first."""
    not_people: tuple[str, ...] = ()
    has_defaults: bool = True
    removed_defaults: tuple[str, ...] = ()

    @property
    def labels(self) -> list[str]:
        """The taught ones."""
        return list(dict.fromkeys(take.label for take in self.takes))

    def of(self, label: str) -> list[Take]:
        return [take for take in self.takes if take.label == label]

    def removed(self, defaults: tuple[str, ...]) -> tuple[str, ...]:
        """Those of a model's classes that are no answers."""
        return tuple(label for label in defaults if label in self.removed_defaults or not self.has_defaults)

    def classes(self, defaults: tuple[str, ...]) -> list[str]:
        kept = [label for label in defaults if label not in self.removed(defaults)]
        return list(dict.fromkeys([*kept, *self.labels]))


class Check(Struct, frozen=True):
    """How the classes did on held-out time."""

    labels: list[str]
    confusion: list[list[int]]
    recall: dict[str, float]
    confused: list[tuple[str, str]]
    lines: list[str]
    motion: dict[str, float] = {}
    """By label, the share of its time with motion."""


class Manifest(Struct, frozen=True):
    """The default is a profile with nothing in it."""

    version: int = VERSION
    contents: Contents = Contents()
    change: str = ""
    """The one that made this profile, as undo names it: "teaching cooking"."""
    revision: str = ""
    follows: str = ""
    """The revision that the change was made to."""
    fitted_with: str = ""
    check: Check | None = None
