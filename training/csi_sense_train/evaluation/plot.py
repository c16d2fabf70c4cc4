"""Draws a confusion matrix."""

from pathlib import Path
from typing import Any

import numpy as np
from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from csi_sense_train.evaluation.scoring import Confusion

PLAIN_TEXT: dict[Any, bool] = {"text.parse_math": False}


@rc_context(PLAIN_TEXT)
def draw(confusion: Confusion, path: Path) -> None:
    side = 0.5 * len(next(iter(confusion.rows().values())))
    figure = Figure(figsize=(3 + side, 2.5 + side), layout="constrained")
    draw_on(figure.subplots(), confusion)
    figure.savefig(path, dpi=120)


def draw_on(axes: Axes, confusion: Confusion) -> None:
    rows = confusion.rows()
    answers = list(next(iter(rows.values())))
    counts = np.array([list(row.values()) for row in rows.values()])
    shares = counts / counts.sum(axis=1, keepdims=True)
    axes.imshow(shares, cmap="Blues", vmin=0, vmax=1)
    axes.set_xticks(range(len(answers)), answers, rotation=45, ha="right")
    axes.set_yticks(range(len(rows)), list(rows))
    axes.set(
        xlabel="answer",
        ylabel="truth",
        title=f"Mean recall {confusion.mean_recall():.2f} over {counts.sum()}",
    )
    for row, column in np.argwhere(counts):
        colour = "white" if shares[row, column] > 0.5 else "black"
        axes.text(column, row, str(counts[row, column]), ha="center", va="center", color=colour)
