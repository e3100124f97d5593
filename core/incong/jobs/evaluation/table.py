"""An evaluation as plain text: a column for each model, a line for each metric."""

import math
from collections.abc import Iterator, Sequence

from rich.console import Console
from rich.table import Table
from rich.text import Text

from incong.jobs.evaluation.comparison import Evaluation, Metrics, ModelMetrics, SeedMean
from incong.utils.escaping import format_single_line


def render_table(evaluation: Evaluation) -> str:
    """Return the metrics of `evaluation`, followed by each model's tables of counts."""
    models = evaluation.models
    columns: list[Metrics] = [*models, *evaluation.means]
    rows = [
        ["", *(column.name for column in columns)],
        ["rows", *(f"{len(model.predictions):,}" for model in models)],
        ["error rows", *(f"{len(model.failures):,}" for model in models)],
    ]
    metric_names = dict.fromkeys(name for column in columns for name in column.figures)
    rows += [[name, *(_format_metric(column, name) for column in columns)] for name in metric_names]
    sections = [_render_grid(rows)]
    if any(column.intervals for column in columns):
        deviation_note = " After ±: the standard deviation over seeds." if evaluation.means else ""
        sections.append(f"In brackets: 95% bootstrap intervals.{deviation_note}")
    for model in models:
        for title, table in model.predictions.compute_tables().items():
            headers = list(dict.fromkeys(header for counts in table.values() for header in counts))
            rows = [[name, *(f"{counts.get(header, 0):,}" for header in headers)] for name, counts in table.items()]
            sections.append(format_single_line(f"{model.name}: {title}") + "\n" + _render_grid([["", *headers], *rows]))
    return "\n\n".join(sections)


def describe_errors(model: ModelMetrics) -> Iterator[str]:
    """Yield a line for each error code among the failures of `model`, with its count and its first row."""
    for code in dict.fromkeys(failure.code for failure in model.failures):
        failures = [failure for failure in model.failures if failure.code == code]
        example = f"Row {failures[0].id}: {failures[0].error}"
        yield format_single_line(f"{model.name} skipped {len(failures):,} row(s) as {code}. {example}")


def _format_metric(column: Metrics, name: str) -> str:
    if math.isnan(value := column.figures.get(name, math.nan)):
        return "-"
    text = f"{value:.3f}"
    if isinstance(column, SeedMean):
        text += f" ±{column.deviations[name]:.3f}"
    if name in column.intervals:
        text += " [{:.3f}, {:.3f}]".format(*column.intervals[name])
    return text


def _render_grid(rows: Sequence[Sequence[str]]) -> str:
    table = Table.grid(padding=(0, 3))
    for row in rows:
        table.add_row(*(Text(format_single_line(cell)) for cell in row))
    console = Console(width=100_000, color_system=None, force_jupyter=False)  # Wide enough never to wrap.
    with console.capture() as capture:
        console.print(table)
    return "\n".join(line.rstrip() for line in capture.get().splitlines())
