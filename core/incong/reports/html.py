"""HTML output: a self-contained report without scripts, and fragments for notebooks and other pages."""

from collections import Counter
from collections.abc import Iterable, Iterator
from functools import cache
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from incong import __version__
from incong.reports import html_graph, html_highlights, verdicts
from incong.reports.layouts import get_layout
from incong.reports.summary import ResultSummary
from incong.reports.verdicts import Verdict, get_report_notes, get_verdict
from incong.results import CommentResult, Result
from incong.utils.disk_list import DiskBackedList
from incong.utils.escaping import escape_control_characters

LOADER = PackageLoader("incong.reports", "html_templates")
TEMPLATES = Environment(
    loader=LOADER, autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True, auto_reload=False
)
TEMPLATES.globals.update(graph=html_graph, highlights=html_highlights, verdicts=verdicts, version=__version__)


class HtmlFragment(str):
    """A string that Jupyter displays as HTML."""

    def _repr_html_(self) -> str:
        return str(self)


def to_html(results: Result | Iterable[Result]) -> HtmlFragment:
    """Return `results`, in order, as an HTML fragment that includes its styles and that Jupyter displays.

    A single result is expanded to show its evidence; several are a list of expandable rows.
    """
    results = [results] if isinstance(results, Result) else list(results)
    rows = [_render_row(result, expanded=len(results) == 1) for result in results]
    notes = dict.fromkeys(note for result in results for note in _get_header_notes(result))
    return HtmlFragment(TEMPLATES.get_template("fragment.html").render(rows=rows, notes=notes))


def render_evidence(result: Result) -> Markup:
    """Return the findings, notes and highlighted story of `result` as a fragment that `render_stylesheet` styles."""
    return Markup('<div class="incong">{}</div>').format(_call_macro("render_evidence", result))


@cache
def render_stylesheet() -> Markup:
    """Return the CSS for result rows and evidence. It applies only inside elements of the class `incong`."""
    return Markup(TEMPLATES.get_template("results.css").render())


def render_html(
    task: str, results: Iterable[Result], summary: ResultSummary, notes: Iterable[str] = ()
) -> Iterator[str]:
    """Yield the report on the `results` of `task` in fragments, worst row first, with `notes` in its header.

    `summary` covers the whole job, of which `results` may be only the worst rows.
    """
    header_notes = dict.fromkeys(map(escape_control_characters, notes))
    model_names = set()
    verdict_counts: Counter[Verdict] = Counter()
    rows: DiskBackedList[Markup] = DiskBackedList()  # Only the sort keys stay in memory.
    sort_keys: list[tuple[int, float, int]] = []
    for index, result in enumerate(results):
        verdict, score = get_verdict(result)
        verdict_counts[verdict] += 1
        model_names.add(getattr(result, "model", ""))
        header_notes.update(dict.fromkeys(_get_header_notes(result)))
        sort_keys.append((verdict.rank, -(score or 0), index))
        rows.extend([_render_row(result, expanded=summary.counts["rows"] == 1)])

    layout, row_count = get_layout(task), summary.counts["rows"]
    summary_lines = summary.format_judged_rows(layout) if row_count != 1 else []
    if row_count > len(rows):
        summary_lines.append(f"Only the worst {len(rows):,} of {row_count:,} rows are shown.")
    return TEMPLATES.get_template("report.html").generate(
        title=layout.title,
        summary_lines=summary_lines,
        notes=header_notes,
        verdict_counts=verdict_counts,
        model_names=sorted(model_names - {""}),
        rows=(rows[index] for *_, index in sorted(sort_keys)),
    )


def _get_header_notes(result: Result) -> Iterator[str]:
    # A comment's notes describe its whole export.
    notes = result.notes if isinstance(result, CommentResult) else get_report_notes(result)
    return map(escape_control_characters, notes)


def _render_row(result: Result, expanded: bool) -> Markup:
    return _call_macro("render_row", result, expanded)


def _call_macro(name: str, result: Result, *arguments: Any) -> Markup:
    html = getattr(TEMPLATES.get_template("rows.html").module, name)(result, type(result).__name__, *arguments)
    return Markup(escape_control_characters(str(html).replace("\r\n", "\n")))
