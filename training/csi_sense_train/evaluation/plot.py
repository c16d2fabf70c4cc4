"""Draws a confusion matrix."""

from pathlib import Path
from typing import Any

import numpy as np
from matplotlib import rc_context
from matplotlib.figure import Figure

from csi_sense_train.evaluation.scoring import Confusion

FOR_PRINT: dict[Any, Any] = {"text.parse_math": False, "pdf.fonttype": 42}
"""Labels stay text, and publishers refuse the Type 3 fonts that are the default."""


@rc_context(FOR_PRINT)
def draw(confusion: Confusion, path: Path) -> None:
    figure = confusion_figure(confusion)
    figure.suptitle(f"Mean recall {confusion.mean_recall():.2f} over {confusion.counts.total()}")
    figure.savefig(path, dpi=200)


def confusion_figure(confusion: Confusion) -> Figure:
    rows = confusion.rows()
    answers = list(next(iter(rows.values())))
    counts = np.array([list(row.values()) for row in rows.values()])
    shares = counts / counts.sum(axis=1, keepdims=True)
    figure = Figure((2 + 0.4 * len(answers), 2 + 0.4 * len(rows)), layout="compressed")
    axes = figure.subplots()
    # Unlike an image, a mesh stays sharp in a vector file.
    edges = (np.arange(len(side) + 1) - 0.5 for side in (answers, rows))
    axes.pcolormesh(*edges, shares, cmap="Blues", vmin=0, vmax=1)
    axes.set_xticks(range(len(answers)), answers, rotation=45, ha="right")
    axes.set_yticks(range(len(rows)), list(rows))
    axes.set(xlabel="answer", ylabel="truth", aspect="equal")
    axes.invert_yaxis()
    for row, column in np.argwhere(counts):
        colour = "white" if shares[row, column] > 0.5 else "black"
        axes.text(column, row, str(counts[row, column]), ha="center", va="center", color=colour)
    return figure
