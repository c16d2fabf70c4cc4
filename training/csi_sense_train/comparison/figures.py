"""A row's confusion matrix and t-SNE, each a vector figure of its own."""

from collections.abc import Iterator
from itertools import cycle

import numpy as np
from matplotlib.figure import Figure
from sklearn.manifold import TSNE
from threadpoolctl import threadpool_limits

from csi_sense_train.comparison.outcomes import Run
from csi_sense_train.comparison.results import Result
from csi_sense_train.evaluation.plot import confusion_figure
from csi_sense_train.evaluation.scoring import Confusion

FEWEST_POINTS = 4
MARKERS = "os^Dv<>PX"
"""They tell labels apart in grey print, and beyond the ten colours."""


def figures_of(result: Result) -> Iterator[tuple[str, Figure]]:
    confusion = Confusion()
    for run in result.runs:
        confusion.counts.update(zip(run.truth, run.outcome.answers, strict=True))
    yield "confusion", confusion_figure(confusion)
    # Of one run, since each has its own model.
    first = result.runs[0]
    if len(first.outcome.points) >= FEWEST_POINTS and np.ptp(first.outcome.points, axis=0).any():
        yield "tsne", _tsne_figure(first)


def _tsne_figure(run: Run) -> Figure:
    truth = np.array(run.truth)
    tsne = TSNE(perplexity=min(30, len(truth) / 4), init="random", random_state=0)
    # On so few points, more threads only spin.
    with threadpool_limits(1):
        plane = tsne.fit_transform(np.array(run.outcome.points))
    figure = Figure((4.5, 3.2), layout="constrained")
    axes, labels = figure.subplots(), np.unique(truth).tolist()
    dots = [
        axes.scatter(plane[truth == label, 0], plane[truth == label, 1], s=16, marker=marker)
        for label, marker in zip(labels, cycle(MARKERS), strict=False)
    ]
    figure.legend(dots, labels, loc="outside right center", fontsize="small", frameon=False)
    axes.set(xticks=[], yticks=[])
    return figure
