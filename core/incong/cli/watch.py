import sys
import time
from pathlib import Path
from typing import TYPE_CHECKING

import click

if TYPE_CHECKING:
    from incong.review.watcher import PollCounts

_MAX_INTERVAL_SECONDS = 7 * 24 * 3600


@click.command()
@click.argument("sources", metavar="FEED...", nargs=-1, required=True)
@click.option(
    "--store",
    "store_path",
    required=True,
    type=click.Path(dir_okay=False, path_type=Path),
    help="The SQLite file of articles, results and decisions; created if missing.",
)
@click.option("--once", is_flag=True, help="Poll once and exit, with status 1 if a feed or an entry failed.")
@click.option("--interval", default=300.0, show_default=True, metavar="SECONDS", help="The time between polls.")
@click.option("--lang", help="The language of the articles.  [default: detected from the text]")
@click.option("--model", metavar="NAME|DIR", help="A bundled model or a model directory.")
@click.option("--fast", is_flag=True, help="As for check.")
@click.option("--deep", is_flag=True, help="As for check.")
def watch(
    sources: tuple[str, ...],
    store_path: Path,
    once: bool,
    interval: float,
    lang: str | None,
    model: str | None,
    fast: bool,
    deep: bool,
) -> None:
    """Poll feeds, and check each new or edited article.

    A FEED is the URL or path of an RSS or Atom feed. Each newly flagged article is printed as one line.
    """
    if not 0 < interval <= _MAX_INTERVAL_SECONDS:
        raise click.UsageError(f"--interval must be above 0 and at most {_MAX_INTERVAL_SECONDS}, not {interval:g}.")
    from incong.review.queue import get_version
    from incong.review.store import open_store
    from incong.review.text import format_queue_line
    from incong.review.watcher import Watcher
    from incong.tasks.incongruence.scorer import Checker
    from incong.utils.progress import suspend_progress

    checker = Checker(model, lang=lang, fast=fast, deep=deep)
    with open_store(store_path, create=True) as store:

        def print_flag(version_id: int) -> None:
            with suspend_progress():
                click.echo(format_queue_line(get_version(store, version_id)).encode())

        watcher = Watcher(store, sources, checker, print_flag)
        while True:
            next_poll_time = time.monotonic() + interval
            counts = watcher.poll_feeds()
            # cron mails any output, so a poll without changes prints only to a terminal.
            if any(vars(counts).values()) or sys.stderr.isatty():
                click.echo(_format_counts(counts), err=True)
            if once:
                sys.exit(int(counts.failed_feeds + counts.failed_entries > 0))
            time.sleep(max(0, next_poll_time - time.monotonic()))


def _format_counts(counts: PollCounts) -> str:
    line = (
        f"{time.strftime('%Y-%m-%d %H:%M:%S')} Articles: {counts.new_articles:,} new, "
        f"{counts.edited_articles:,} edited, {counts.flagged_versions:,} flagged."
    )
    if counts.failed_feeds or counts.failed_entries:
        line += f" Failed feeds: {counts.failed_feeds:,}. Failed entries: {counts.failed_entries:,}."
    return line
