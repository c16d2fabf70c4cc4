"""Writes a comparison out: CSV, JSON, LaTeX, figures, and a Markdown page that shows them."""

import json
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from matplotlib import rc_context

from csi_sense.terminal import say
from csi_sense_train.comparison.figures import figures_of
from csi_sense_train.comparison.files import file_name, write_csv
from csi_sense_train.comparison.outcomes import Run
from csi_sense_train.comparison.results import Result, results_of, tables_of
from csi_sense_train.comparison.typeset import as_markdown, latex_table, markdown_table
from csi_sense_train.evaluation.plot import FOR_PRINT

UNDERFITS_BELOW = 0.95


def write_report(runs: Sequence[Run], record: Mapping[str, Any], folder: Path) -> str:
    """Returns the Markdown tables."""
    results = results_of(runs)
    tables = tables_of(results)
    for name, records in tables.items():
        write_csv(folder / f"{name}.csv", records)
    for name, content in {"results": tables, "record": record}.items():
        (folder / f"{name}.json").write_text(json.dumps(content, indent=1, default=str) + "\n")
    page, shown = [f"# Comparison\n\n{as_markdown(record['command'])}\n"], []
    for protocol, rows in results.items():
        summary = [each for each in tables["summary"] if each["protocol"] == protocol]
        name = file_name(protocol)
        (folder / f"{name}.tex").write_text(latex_table(summary, name), "utf-8")
        shown.append(markdown_table(summary))
        page += [shown[-1], *(part for result in rows for part in _drawn(result, folder))]
        _remark_on_fit(rows)
    (folder / "report.md").write_text("\n".join(page), "utf-8")
    return "\n".join(shown)


def _drawn(result: Result, folder: Path) -> Iterator[str]:
    """Its part of the page."""
    (folder / "figures").mkdir(exist_ok=True)
    yield f"### {as_markdown(result.row)}\n"
    with rc_context(FOR_PRINT):
        for kind, figure in figures_of(result):
            name = f"figures/{file_name(result.protocol)}-{file_name(result.row)}-{kind}"
            figure.savefig(folder / f"{name}.pdf")
            figure.set_layout_engine("none")  # Laying it out is half the work, and it is done.
            figure.savefig(folder / f"{name}.svg")
            yield f"![{kind}]({name}.svg)\n"


def _remark_on_fit(results: Sequence[Result]) -> None:
    trained = [result for result in results if result.runs[0].outcome.costs]
    if poor := [each.row for each in trained if (each.training_accuracy or 0) < UNDERFITS_BELOW]:
        say(
            f"Under {results[0].protocol}, these get less than {UNDERFITS_BELOW:.0%} of their training clips "
            f"right, so try more --steps before ranking them: {', '.join(poor)}"
        )
