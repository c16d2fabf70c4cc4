"""An input turns a measurement into the examples that a backbone sees."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy import ndimage

from csi_sense.errors import CsiSenseError
from csi_sense.pipeline.basis import COLUMNS, Floats
from csi_sense.pipeline.windows import CONTRACT, SLOTS
from csi_sense_train.data.corpus import windows_in
from csi_sense_train.data.measurements import Measurement
from csi_sense_train.data.variations import varied
from csi_sense_train.inputs.images import dfs, gadf, principal_component

SIZES = {
    "slots": (SLOTS, COLUMNS),
    "varied-slots": (SLOTS, COLUMNS),
    "frames": (50, COLUMNS),
    "dfs": (32, 256),
    "gadf": (64, 64),
}
EVERY_HOPS = 4
VARIATIONS = 2
IMAGE_S = 2.048
FEWEST_IMAGE_SAMPLES = 256
"""An image spans the paper's two seconds, or this many packets of a slower link."""


class TooShortError(CsiSenseError):
    pass


@dataclass(frozen=True)
class Input:
    kind: str
    size: tuple[int, int] | None = None
    rate_hz: float | None = None

    @classmethod
    def parse(cls, text: str) -> Input:
        """`KIND` or `KIND:ROWSxCOLUMNS`."""
        kind, _, size = text.lower().partition(":")
        if kind not in SIZES:
            raise CsiSenseError(f"there is no input {kind!r}; choose from {', '.join(SIZES)}")
        if not size:
            return cls(kind)
        rows, columns = (
            map(int, sides.groups()) if (sides := re.fullmatch(r"(\d{1,4})x(\d{1,4})", size)) else (0, 0)
        )
        if cls(kind).is_the_daemons or min(rows, columns) < 8 or (kind == "gadf" and rows != columns):
            raise CsiSenseError(
                f"{kind} cannot be {size}; sizes are like frames:50x240, dfs:128x2048, gadf:256x256"
            )
        return cls(kind, (rows, columns))

    @property
    def is_the_daemons(self) -> bool:
        return self.kind.endswith("slots")

    @property
    def is_varied(self) -> bool:
        """Training also sees each clip at other paces, rates and noise levels, and mirrored."""
        return self.kind == "varied-slots"

    def contract(self) -> dict[str, Any]:
        return (
            CONTRACT
            if self.is_the_daemons
            else {"kind": self.kind, "shape": self.size, "rate_hz": self.rate_hz}
        )

    def suited_to(self, measurements: Sequence[Measurement]) -> Input:
        """With a size and a rate that all of these can fill."""
        signals = [signal for measurement in measurements for signal in measurement.receivers]
        if self.kind in ("dfs", "gadf") and len({len(each.receivers) for each in measurements}) > 1:
            raise CsiSenseError(f"{self.kind} needs the same number of receivers in every recording")
        rows, columns = SIZES[self.kind]
        if self.kind == "frames":
            columns = min(columns, *(signal.csi.shape[2] for signal in signals))
        rate_hz = float(f"{np.quantile([signal.rate_hz for signal in signals], 0.1):.2g}")
        return replace(self, size=self.size or (rows, columns), rate_hz=rate_hz)

    def examples(self, measurement: Measurement) -> list[Floats]:
        size = self.size or SIZES[self.kind]
        if self.is_the_daemons:
            found = [window for frames in measurement.antennas for window in windows_in([frames], EVERY_HOPS)]
        elif self.kind == "frames":
            found = list(_consecutive_frames(measurement, size))
        else:
            found = list(self._images(measurement, size, self.rate_hz or measurement.receivers[0].rate_hz))
        if not found:
            raise TooShortError(f"{measurement.recording} is too short for one {self.kind} example")
        return found

    def variations(self, measurement: Measurement, rng: np.random.Generator) -> list[Floats]:
        copies = (
            [varied(frames, rng) for frames in measurement.antennas * VARIATIONS] if self.is_varied else []
        )
        return [window for frames in copies for window in windows_in([frames], EVERY_HOPS)]

    def _images(self, measurement: Measurement, size: tuple[int, int], rate_hz: float) -> Iterator[Floats]:
        """Receivers are the channels. A clip shorter than an image is padded with zeros."""
        span = max(round(IMAGE_S * rate_hz), FEWEST_IMAGE_SAMPLES)
        components = [principal_component(signal, rate_hz) for signal in measurement.receivers]
        for start in range(0, max(min(map(len, components)) - span, 0) + 1, span // 16):
            parts = [np.pad(each, (0, span))[start : start + span] for each in components]
            layers = [
                dfs(part, rate_hz, size) if self.kind == "dfs" else gadf(part, size[0]) for part in parts
            ]
            yield np.stack(layers, axis=2)


def _consecutive_frames(measurement: Measurement, size: tuple[int, int]) -> Iterator[Floats]:
    """The amplitudes of one antenna as they came, whatever the rate: the input of Diaz et al."""
    rows, columns = size
    for signal in measurement.receivers:
        amplitude = ndimage.zoom(
            np.abs(signal.csi), (1, 1, columns / signal.csi.shape[2]), order=1, mode="nearest"
        )
        for start in range(0, len(amplitude) - rows + 1, rows // 2):
            for window in amplitude[start : start + rows].transpose(1, 0, 2):
                yield window / (window.mean() + 1e-9) - 1
