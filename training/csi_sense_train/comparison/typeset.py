"""One protocol's summary as a Markdown or a LaTeX table."""

import re
from collections.abc import Sequence

from csi_sense_train.comparison.results import Record

HEADINGS = (
    "Method",
    "Accuracy",
    "These data",
    "Over folds",
    "Precision",
    "Recall",
    "F1",
    "Kappa",
    "Training",
)
LATEX = {
    **{character: f"\\{character}" for character in "&%$#_{}"},
    **{character: f"{{{character}}}" for character in "[*"},  # They would belong to the `\\` before them.
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
}


def as_markdown(text: str) -> str:
    return re.sub(r"([\\|*_`<\[])", r"\\\1", text)


def as_latex(text: str) -> str:
    return text.translate(str.maketrans(LATEX))


def _number(value: float | None) -> str:
    return "" if value is None else f"{value:.3f}"


def _numbers(record: Record, dash: str) -> list[str]:
    def between(name: str) -> str:
        ends = record[f"{name}_low"], record[f"{name}_high"]
        return "" if None in ends else dash.join(map(_number, ends))

    others = [_number(record[name]) for name in ("precision", "recall", "f1", "kappa", "training_accuracy")]
    return [_number(record["accuracy"]), between("accuracy"), between("accuracy_folds"), *others]


def _caption(records: Sequence[Record]) -> str:
    first, most_seeds = records[0], max(record["seeds"] for record in records)
    folds = f"{first['folds']} folds" if first["folds"] > 1 else "one fold"
    seeds = f"{most_seeds} seeds" if most_seeds > 1 else "one seed"
    return (
        f"{first['clips']} clips in {folds}, from {first['recordings']} recordings; means over folds and "
        f"{seeds}. Accuracy has two 95% intervals: over the recordings and seeds of these data, and over "
        "folds. Training is accuracy on the training clips."
    )


def markdown_table(records: Sequence[Record]) -> str:
    rows = [[as_markdown(record["method"]), *_numbers(record, "-")] for record in records]
    lines = [f"| {' | '.join(cells)} |" for cells in (HEADINGS, ["---"] * len(HEADINGS), *rows)]
    title = as_markdown(records[0]["protocol"].capitalize())
    return "\n".join([f"## {title}\n", f"{_caption(records)}\n", *lines, ""])


def latex_table(records: Sequence[Record], label: str) -> str:
    """It needs no package."""

    def line(cells: Sequence[str]) -> str:
        return "    " + " & ".join(cells) + r" \\"

    caption = as_latex(f"{records[0]['protocol'].capitalize()}: {_caption(records)}")
    lines = [
        r"\begin{table*}",
        r"  \centering\footnotesize\setlength{\tabcolsep}{4pt}",
        rf"  \caption{{{caption}}}",
        rf"  \label{{tab:{label}}}",
        rf"  \begin{{tabular}}{{l{'c' * (len(HEADINGS) - 1)}}}",
        r"    \hline",
        line(HEADINGS),
        r"    \hline",
        *(line([as_latex(record["method"]), *_numbers(record, "--")]) for record in records),
        r"    \hline",
        r"  \end{tabular}",
        r"\end{table*}",
    ]
    return "\n".join(lines) + "\n"
