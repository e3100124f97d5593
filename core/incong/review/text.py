"""The queue, one version's evidence, and the outlet summary as terminal text."""

from collections.abc import Iterable, Iterator

from incong.reports.text import render_text
from incong.reports.verdicts import format_score, get_report_notes, get_verdict
from incong.review.queue import Version
from incong.review.summary import OutletSummary, Rate, format_rate
from incong.utils.escaping import escape_control_characters, format_single_line

QUEUE_HEADER = f"{'id':>6}  {'score':6} {'threshold':9} {'verdict':17}  {'decision':10}  {'date':10}  headline [outlet]"


def format_queue_line(version: Version) -> str:
    """Return `version` as one line under `QUEUE_HEADER`. Text of variable width comes last, to keep the alignment."""
    score, threshold = format_score(version.result)
    labels = filter(None, (format_single_line(version.outlet), describe_version(version)))
    line = (
        f"{version.id:>6}  {score or '-':6} {threshold or '-':9} {get_verdict(version.result)[0].label:17}  "
        f"{version.decision or '-':10}  {version.date}  "
        f"{format_single_line(version.result.headline)} [{', '.join(labels)}]"
    )
    return f"{line} Note: {format_single_line(version.note)}" if version.note else line


def describe_version(version: Version) -> str:
    """Return a label for `version` if its article has several, and otherwise ""."""
    if version.version_count == 1:
        return ""
    return "edited" if version.is_current else "superseded"


def format_details(version: Version, history: Iterable[Version]) -> Iterator[str]:
    """Yield the evidence and story of `version`, then `history`, its article's versions."""
    yield render_text([version.result]).decode().rstrip()
    yield from (f"  Note: {format_single_line(note)}" for note in get_report_notes(version.result))
    if version.url:
        yield f"  {format_single_line(version.url)}"
    yield ""
    for number, paragraph in enumerate(version.result.paragraphs, 1):
        yield f"{number:>3}. {escape_control_characters(paragraph.text)}"
    yield f"\n{QUEUE_HEADER}"
    yield from map(format_queue_line, sorted(history, key=lambda item: item.id))


def format_summary(summaries: Iterable[OutletSummary]) -> Iterator[str]:
    """Yield a table of `summaries`."""
    template = "{:>8}  {:>13}  {:21}  {:>11}  {:21}  {:>6}  {}"
    yield template.format(
        "articles", "flagged", "rate (95% interval)", "confirmed", "rate (95% interval)", "missed", "outlet"
    )
    for summary in summaries:
        rate_cells = (*_format_rate_cells(summary.flag_rate), *_format_rate_cells(summary.confirmed_rate))
        yield template.format(
            summary.article_count, *rate_cells, summary.missed_count, format_single_line(summary.outlet)
        )


def _format_rate_cells(rate: Rate | None) -> tuple[str, str]:
    return f"{rate.count}/{rate.total}" if rate else "0/0", format_rate(rate)
