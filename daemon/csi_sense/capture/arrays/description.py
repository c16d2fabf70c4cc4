"""What the user tells of an array, and how that turns its rows into frames."""

from __future__ import annotations

import math
import re
from dataclasses import dataclass
from enum import StrEnum
from typing import Any

import numpy as np
from numpy.typing import NDArray

from csi_sense.capture.formats import intel
from csi_sense.capture.frames import Frames, within_range
from csi_sense.capture.grids import MOST_SUBCARRIERS, Grid, chanspec_of
from csi_sense.errors import CsiSenseError, explained

AXES = ("time", "antenna", "stream", "subcarrier", "part")
MOST_ANTENNAS = MOST_STREAMS = 8
MOST_LISTED = 2**16
USUAL_SUBCARRIERS = {
    30: "intel5300",
    52: "-26..-1,1..26",
    56: "-28..-1,1..28",
    114: "-58..-2,2..58",
    242: "-122..-2,2..122",
    **dict.fromkeys((64, 128, 256), "centred, or fft"),
}


class Values(StrEnum):
    AMPLITUDE = "amplitude"
    DECIBELS = "db"
    REAL_FIRST = "real-imag"
    IMAGINARY_FIRST = "imag-real"


class Band(StrEnum):
    LOW = "2.4"
    HIGH = "5"


class TimeUnit(StrEnum):
    SECONDS = "s"
    MILLISECONDS = "ms"
    MICROSECONDS = "us"

    @property
    def seconds(self) -> float:
        return {"s": 1, "ms": 1e-3, "us": 1e-6}[self]


@dataclass(frozen=True)
class Description:
    """As the options of `csi-sense import`. None is what was not told."""

    layout: str | None = None
    subcarriers: str | None = None
    values: Values | None = None
    band: Band | None = None
    rate_hz: float | None = None
    time: str | None = None
    time_unit: TimeUnit | None = None
    key: str | None = None
    columns: str | None = None

    def insist_on_all(self, shape: tuple[int | None, ...], is_complex: bool) -> None:
        """Names everything that is missing at once. A table's shape has None for its rows."""
        usual = next((USUAL_SUBCARRIERS[size] for size in reversed(shape) if size in USUAL_SUBCARRIERS), None)
        needs = {
            "--layout (its axes in order, such as time,antenna,subcarrier)": self.layout,
            f"--subcarriers (their numbers, such as {usual or USUAL_SUBCARRIERS[52]})": self.subcarriers,
            f"--values ({', '.join(Values)})": self.values or is_complex,
            "--rate (frames a second) or --time": self.rate_hz or self.time,
            "--time-unit (s, ms or us)": self.time_unit or not self.time,
            "--band (2.4 or 5)": self.band,
        }
        if missing := [option for option, given in needs.items() if not given]:
            raise CsiSenseError(
                f"it is {shape_text(shape)}, and does not tell the rest: give {'; '.join(missing)}"
            )
        if is_complex and self.values:
            raise CsiSenseError("its numbers are complex, so leave out --values")


def shape_text(shape: tuple[int | None, ...]) -> str:
    return " × ".join("rows" if size is None else str(size) for size in shape) or "one number"


def parse_numbers(text: str) -> list[int]:
    """Such as `-26..-1,1..26`, or with a step `-58..58:4`."""
    numbers: list[int] = []
    for piece in text.split(","):
        if not (run := re.fullmatch(r"(-?\d{1,6})(?:\.\.(-?\d{1,6})(?::([1-9]\d{0,3}))?)?", piece.strip())):
            raise CsiSenseError(f"{piece[:40]!r} is neither a number nor a run such as 1..26")
        first, last, step = int(run[1]), int(run[2] or run[1]), int(run[3] or 1)
        numbers += range(first, last + 1, step) if first <= last else range(first, last - 1, -step)
        if len(numbers) > MOST_LISTED:
            raise CsiSenseError(f"it lists more than {MOST_LISTED:,}")
    return numbers


class Arrangement:
    """Where everything lies in an array of one shape."""

    def __init__(self, told: Description, shape: tuple[int | None, ...]) -> None:
        self._told = told
        with explained("--layout"):
            sizes = _parse_layout(
                told.layout or "", told.values in (Values.REAL_FIRST, Values.IMAGINARY_FIRST)
            )
            self.time_axis, self._sizes = _fitted(sizes, shape)
        with explained("--subcarriers"):
            numbers = _subcarriers(told.subcarriers or "", self._sizes["subcarrier"])
            self._ascending = np.argsort(numbers)
            self._grid = Grid.around(sorted(numbers))
        if self._grid.subcarriers == tuple(Grid(self._grid.bins).positions):
            self._grid = Grid(self._grid.bins)

    def frames(self, rows: NDArray[Any], time: NDArray[np.float64]) -> Frames:
        """`rows` is part of the array, with the axis of time first."""
        sizes = self._sizes | {name: 1 for name in AXES[1:] if name not in self._sizes}
        order = [1 + list(sizes).index(name) for name in AXES[1:]]
        with np.errstate(all="ignore"):
            csi = self._complex(rows.reshape(len(rows), *sizes.values()).transpose(0, *order))
            samples = csi.take(self._ascending, axis=-1).astype(np.complex64).view(np.float32)
        if not within_range(samples.reshape(len(rows), -1)).all():
            raise CsiSenseError("it holds NaN, or numbers too large to be CSI")
        chanspec = chanspec_of(0, self._grid.bins, at_5_ghz=self._told.band is Band.HIGH)
        return Frames.of_packets(self._grid, samples, time=time, chanspec=chanspec)

    def _complex(self, parts: NDArray[Any]) -> Any:
        match self._told.values:
            case Values.REAL_FIRST:
                return parts[..., 0] + 1j * parts[..., 1]
            case Values.IMAGINARY_FIRST:
                return parts[..., 1] + 1j * parts[..., 0]
            case Values.DECIBELS:
                return 10 ** (parts[..., 0] / 20)
            case Values.AMPLITUDE if (parts < 0).any():
                raise CsiSenseError("it has negative numbers, which are no amplitudes; see --values")
        return parts[..., 0]


def _parse_layout(text: str, has_parts: bool) -> dict[str, int | None]:
    sizes: dict[str, int | None] = {}
    for piece in text.lower().replace(" ", "").split(","):
        axis = re.fullmatch(rf"({'|'.join(AXES)})s?(?:=([1-9]\d{{0,5}}))?", piece)
        if not axis or axis[1] in sizes:
            raise CsiSenseError(f"{piece[:40]!r} is not one of {', '.join(AXES)}, each named once")
        sizes[axis[1]] = int(axis[2]) if axis[2] else None
    if not sizes.keys() >= {"time", "subcarrier"}:
        raise CsiSenseError("it must name time and subcarrier")
    if "part" in sizes and not has_parts:
        raise CsiSenseError("part goes with --values real-imag or imag-real")
    return sizes | {"part": 2} if has_parts else sizes


def _fitted(told: dict[str, int | None], shape: tuple[int | None, ...]) -> tuple[int, dict[str, int]]:
    """The axis of time, and the other axes' sizes. The array may have several of those rolled into one."""
    place, misfit = list(told).index("time"), CsiSenseError(f"it does not fit {shape_text(shape)}")
    if len(told) < len(shape) or len(shape) < 2:
        raise misfit
    sizes = {name: size for name, size in told.items() if name != "time"}
    time_axis = place if len(told) == len(shape) or not place else len(shape) - 1
    if time_axis != place and set(list(told)[place + 1 :]) - {"part"}:
        raise CsiSenseError("where axes are rolled into one, time comes first or last")
    others = [size or 0 for axis, size in enumerate(shape) if axis != time_axis]
    if len(told) == len(shape):
        fitted = dict(zip(sizes, others, strict=True))
    elif len(unknown := [name for name, size in sizes.items() if not size]) > 1:
        raise CsiSenseError(f"give the size of all but one of {' and '.join(unknown)}, such as antenna=3")
    else:
        rest = math.prod(others) // math.prod(filter(None, sizes.values()))
        fitted = {name: size or rest for name, size in sizes.items()}
    if not 0 < math.prod(fitted.values()) == math.prod(others):
        raise misfit
    if any(size not in (None, fitted[name]) for name, size in sizes.items()):
        raise misfit
    if fitted.get("antenna", 1) > MOST_ANTENNAS or fitted.get("stream", 1) > MOST_STREAMS:
        raise CsiSenseError(f"there may be {MOST_ANTENNAS} antennas and {MOST_STREAMS} streams at most")
    return time_axis, fitted


def _subcarriers(text: str, count: int) -> list[float]:
    if count > MOST_SUBCARRIERS:
        raise CsiSenseError(f"by --layout there are {count}, and {MOST_SUBCARRIERS} is the most")
    centred = np.arange(count) - count // 2
    named = {
        "centred": centred,
        "centered": centred,
        "fft": np.fft.ifftshift(centred),
        "spread": np.linspace(-26, 26, count),
        "intel5300": intel.GRIDS[20].positions,
        "intel5300-40": intel.GRIDS[40].positions,
    }
    name = text.strip().lower()
    numbers = [float(number) for number in (named[name] if name in named else parse_numbers(name))]
    if len(numbers) != count:
        raise CsiSenseError(f"it names {len(numbers)}, but by --layout there are {count}")
    if len(set(numbers)) < count:
        raise CsiSenseError("it names one twice")
    return numbers
