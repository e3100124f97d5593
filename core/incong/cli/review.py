import sys
from collections.abc import Iterable, Iterator
from datetime import datetime
from functools import wraps
from itertools import batched
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click
import orjson

from incong.cli.options import Command, add_options
from incong.errors import IncongError, create_unknown_name_error
from incong.review.store import MAX_ID, Store, open_store

if TYPE_CHECKING:
    from incong.review.queue import Decision, QueueFilter, Version

_DECISIONS = ("misleading", "fine")
_VERSION_ID = click.IntRange(1, MAX_ID)
_VERSION_ID.name = "article id"
_DAY = click.DateTime(["%Y-%m-%d"])
_EXPORT_SUFFIXES = ("", ".jsonl", ".ndjson", ".json", ".csv")
_OUTPUT_BATCH_SIZE = 100


def _add_store_option(command: Command) -> Command:
    """Add --store, and pass the open connection to `command` as `store`."""

    @click.option(
        "--store",
        "store_path",
        required=True,
        type=click.Path(dir_okay=False, path_type=Path),
        help="The SQLite file that watch writes.",
    )
    @wraps(command)
    def run_with_store(store_path: Path, **arguments: Any) -> None:
        with open_store(store_path) as store:
            command(store=store, **arguments)

    return run_with_store


def _add_filter_options(command: Command) -> Command:
    """Add --store and the filters, and pass the latter to `command` as one `queue_filter`."""

    @wraps(command)
    def run_with_filter(
        store: Store,
        outlet: str | None,
        lang: str | None,
        since: datetime | None,
        until: datetime | None,
        **arguments: Any,
    ) -> None:
        from incong.plugins.registry import get_registry
        from incong.review.queue import QueueFilter, list_distinct_values

        if outlet is not None and outlet not in (outlets := list_distinct_values(store, "outlet")):
            raise create_unknown_name_error("outlet", outlet, outlets)
        queue_filter = QueueFilter(
            outlet=outlet,
            lang=get_registry().get_language(lang).code if lang else None,
            since=since.date() if since else None,
            until=until.date() if until else None,
            decision=arguments.pop("decision", None),
            all_versions=arguments.pop("all_versions", False),
        )
        command(store=store, queue_filter=queue_filter, **arguments)

    options = (
        click.option("--outlet", metavar="NAME", help="Only this outlet."),
        click.option("--lang", help="Only this language."),
        click.option("--since", type=_DAY, metavar="YYYY-MM-DD", help="Only articles of this day (UTC) or later."),
        click.option("--until", type=_DAY, metavar="YYYY-MM-DD", help="Only articles of this day (UTC) or earlier."),
    )
    return _add_store_option(add_options(run_with_filter, options))


@click.group()
def review() -> None:
    """Read and decide on the articles that watch has stored."""


@review.command("list")
@_add_filter_options
@click.option("--decision", type=click.Choice(["undecided", *_DECISIONS]), help="Only articles with this decision.")
@click.option("--all-versions", is_flag=True, help="Include superseded versions that have no decision.")
@click.option("--top", type=click.IntRange(1, MAX_ID), metavar="N", help="Only the N worst articles.")
@click.option("--format", "output_format", type=click.Choice(["text", "jsonl", "csv"]), default="text")
def list_articles(store: Store, queue_filter: QueueFilter, top: int | None, output_format: str) -> None:
    """List articles, worst first. A JSON Lines or CSV row is a check result plus its decision."""
    from incong.reports.csv_file import render_csv_header, render_csv_rows
    from incong.reports.json_lines import render_json_lines
    from incong.review.queue import REVIEW_COLUMNS, iter_versions

    versions = iter_versions(store, queue_filter, top)
    if output_format == "text":
        _print_lines(_format_queue(versions))
        return
    if output_format == "csv":
        sys.stdout.buffer.write(render_csv_header("incongruence", REVIEW_COLUMNS))
    for results in batched((version.to_result() for version in versions), _OUTPUT_BATCH_SIZE):
        if output_format == "csv":
            sys.stdout.buffer.write(render_csv_rows("incongruence", results, REVIEW_COLUMNS))
        else:
            sys.stdout.buffer.write(render_json_lines(results))


@review.command("show")
@click.argument("version_id", metavar="ID", type=_VERSION_ID)
@_add_store_option
def show_article(store: Store, version_id: int) -> None:
    """Show an article's evidence, story and versions."""
    from incong.review.queue import QueueFilter, get_version, iter_versions
    from incong.review.text import format_details

    version = get_version(store, version_id)
    history = iter_versions(store, QueueFilter(article_id=version.article_id, all_versions=True))
    _print_lines(format_details(version, history))


@review.command("set")
@click.argument("version_id", metavar="ID", type=_VERSION_ID)
@_add_store_option
@click.option("--decision", required=True, type=click.Choice(_DECISIONS))
@click.option("--note", help="The reason for the decision.  [default: the existing note]")
def set_decision(store: Store, version_id: int, decision: Decision, note: str | None) -> None:
    """Mark one version of an article as misleading or fine."""
    from incong.readers.values import to_json_value
    from incong.review.decisions import record_decision
    from incong.review.text import format_queue_line

    _print_lines([format_queue_line(record_decision(store, version_id, decision, to_json_value(note)))])


@review.command("undo")
@click.argument("version_id", metavar="[ID]", type=_VERSION_ID, required=False)
@_add_store_option
def undo_latest_decision(store: Store, version_id: int | None) -> None:
    """Undo the latest decision on ID or, by default, in the store."""
    from incong.review.decisions import undo_decision
    from incong.review.text import format_queue_line

    _print_lines([format_queue_line(undo_decision(store, version_id))])


@review.command("summary")
@_add_filter_options
@click.option("--format", "output_format", type=click.Choice(["text", "jsonl"]), default="text")
def print_summary(store: Store, queue_filter: QueueFilter, output_format: str) -> None:
    """Compare outlets by flag rate and confirmed rate.

    The flag rate is among checked articles, and the confirmed rate among flagged ones with a decision. Missed articles
    are unflagged ones that were marked misleading.
    """
    from incong.review.summary import summarize_outlets
    from incong.review.text import format_summary

    summaries = summarize_outlets(store, queue_filter)
    _print_lines(
        format_summary(summaries) if output_format == "text" else (orjson.dumps(row).decode() for row in summaries)
    )


@review.command("errors")
@_add_store_option
def print_errors(store: Store) -> None:
    """List failing feeds, and entries that could not be checked."""
    from incong.review.entries import list_errors
    from incong.utils.escaping import format_single_line

    _print_lines(map(format_single_line, list_errors(store)))


@review.command("export")
@_add_filter_options
@click.option("-o", "--output", required=True, metavar="FILE", help="A .jsonl or .csv file, or - for standard output.")
def export_decisions(store: Store, queue_filter: QueueFilter, output: str) -> None:
    """Write the decided articles as labelled rows for evaluate and train."""
    from incong.reports.destination import is_stream, validate_output_path
    from incong.review.export import iter_labelled_rows, write_labelled_rows
    from incong.utils.resumable_output import ResumableOutput

    path, store_path = Path(output), click.get_current_context().params["store_path"]
    validate_output_path(None if output == "-" else path, [f"{store_path}{suffix}" for suffix in ("", "-wal", "-shm")])
    if (suffix := path.suffix.lower()) not in _EXPORT_SUFFIXES:
        raise IncongError(f"Labelled rows are not written as {suffix}. Name a .jsonl or .csv file.")
    rows, as_csv = iter_labelled_rows(store, queue_filter), suffix == ".csv"
    if output == "-" or is_stream(path):
        stream: Any
        with click.open_file(output, "ab") as stream:
            counts = write_labelled_rows(rows, stream, as_csv=as_csv)
    else:
        with ResumableOutput(path, fingerprint=None) as staged:
            counts = write_labelled_rows(rows, staged.get_file("rows"), as_csv=as_csv)
            staged.publish_file("rows", path)
    click.echo(f"Exported {counts['misleading']:,} misleading and {counts['fine']:,} fine.", err=True)


def _format_queue(versions: Iterable[Version]) -> Iterator[str]:
    from incong.reports.verdicts import get_report_notes
    from incong.review.text import QUEUE_HEADER, format_queue_line

    notes: dict[str, None] = {}
    yield QUEUE_HEADER
    for version in versions:
        notes.update(dict.fromkeys(get_report_notes(version.result)))
        yield format_queue_line(version)
    yield from (f"Note: {note}" for note in notes)


def _print_lines(lines: Iterable[str]) -> None:
    """Write `lines` as UTF-8, whatever the locale."""
    sys.stdout.buffer.writelines(f"{line}\n".encode() for line in lines)
