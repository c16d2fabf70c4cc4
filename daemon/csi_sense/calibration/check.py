"""How a calibration did on the stretches of its own takes that it was not fitted to."""

from dataclasses import dataclass
from itertools import combinations
from typing import Any

import numpy as np
from numpy.typing import NDArray

CONFUSED_ABOVE = 0.2


@dataclass(frozen=True)
class Report:
    labels: tuple[str, ...]
    confusion: NDArray[np.int64]
    """Held-out windows: a row for each true label, a column for each answer, and a last for `unknown`."""
    remarks: tuple[str, ...] = ()

    def _shares(self) -> NDArray[np.float64]:
        return np.asarray(self.confusion / np.maximum(self.confusion.sum(axis=1, keepdims=True), 1))

    def recall(self) -> dict[str, float]:
        shares = self._shares()
        return {
            label: round(float(shares[i, i]), 3) for i, label in enumerate(self.labels) if shares[i].any()
        }

    def confused(self) -> list[tuple[str, str]]:
        shares = self._shares()
        pairs = combinations(range(len(self.labels)), 2)
        return [
            (self.labels[a], self.labels[b])
            for a, b in pairs
            if max(shares[a, b], shares[b, a]) > CONFUSED_ABOVE
        ]

    def lines(self) -> list[str]:
        recall = self.recall()
        width = max(map(len, recall), default=0)
        return [
            "Right on held-out stretches of these takes (expect less on another day):",
            *(f"  {label:{width}}  {share:4.0%}" for label, share in recall.items()),
            *(f"{a} and {b} get confused; record them for longer, or merge them" for a, b in self.confused()),
            *self.remarks,
        ]

    def as_dict(self) -> dict[str, Any]:
        return {
            "labels": list(self.labels),
            "confusion": self.confusion.tolist(),
            "recall": self.recall(),
            "confused": [list(pair) for pair in self.confused()],
        }
