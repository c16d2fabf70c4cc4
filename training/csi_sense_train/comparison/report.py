"""One Markdown report: a table for each protocol, and each row's confusion matrix and t-SNE."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path

import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from sklearn.manifold import TSNE

from csi_sense_train.comparison.outcomes import FIGURES, Outcome
from csi_sense_train.comparison.run import Results
from csi_sense_train.evaluation.plot import PLAIN_TEXT, draw_on
from csi_sense_train.evaluation.scoring import Confusion


def _as_text(text: str) -> str:
    return re.sub(r"([\\|*_`<\[])", r"\\\1", text)


def table(protocol: str, rows: Mapping[str, Sequence[Outcome]]) -> str:
    folds = next(iter(rows.values()))
    clips = sum(len(outcome.truth) for outcome in folds)
    spread = f" in {len(folds)} folds; the mean and standard deviation over folds" * (len(folds) > 1)
    lines = [
        f"## {_as_text(protocol.capitalize())}\n",
        f"{clips} clips{spread}.\n",
        f"| Method | {' | '.join(FIGURES)} |",
        "|---" * (1 + len(FIGURES)) + "|",
    ]
    for row, outcomes in rows.items():
        figures = np.array([outcome.figures() for outcome in outcomes]).T
        cells = [
            f"{each.mean():.2f}" + (f" ± {each.std(ddof=1):.2f}" if len(each) > 1 else "") for each in figures
        ]
        lines.append(f"| {_as_text(row)} | {' | '.join(cells)} |")
    return "\n".join(lines) + "\n"


def _scatter(axes: Axes, outcome: Outcome, seed: int) -> None:
    """Of one fold, since each fold has its own model."""
    truth = np.array(outcome.truth)
    if len(truth) > 3:
        tsne = TSNE(perplexity=min(30, len(truth) / 4), init="random", random_state=seed)
        plane = tsne.fit_transform(np.array(outcome.points))
        for label in np.unique(truth):
            axes.scatter(plane[truth == label, 0], plane[truth == label, 1], s=14, label=label)
        axes.legend(fontsize="small")
    axes.set(title="t-SNE of the first fold's test clips", xticks=[], yticks=[])


def write_report(results: Results, heading: str, folder: Path, seed: int) -> Path:
    parts = [f"# Comparison\n\n{_as_text(heading)}\n"]
    for number, (protocol, rows) in enumerate(results.items(), 1):
        parts.append(table(protocol, rows))
        for place, (row, outcomes) in enumerate(rows.items(), 1):
            confusion, picture = Confusion(), f"figure-{number}-{place}.png"
            confusion.counts.update(pair for o in outcomes for pair in zip(o.truth, o.answers, strict=True))
            with mpl.rc_context(PLAIN_TEXT):
                figure = Figure((10, 4.5), layout="constrained")
                draw_on(figure.add_subplot(1, 2, 1), confusion)
                _scatter(figure.add_subplot(1, 2, 2), outcomes[0], seed)
                figure.savefig(folder / picture, dpi=90)
            parts.append(f"### {_as_text(row)}\n\n![Confusion matrix and t-SNE]({picture})\n")
    report = folder / "report.md"
    report.write_text("\n".join(parts), "utf-8")
    return report
