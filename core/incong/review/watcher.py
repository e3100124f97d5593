"""One poll of a set of feeds: retrieve, enqueue, download, score and store."""

import logging
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import Executor, ThreadPoolExecutor, as_completed
from dataclasses import dataclass, replace
from itertools import batched

from incong import __version__
from incong.readers.feeds import fetch_entry_article
from incong.readers.values import to_json_value
from incong.readers.web import DownloadError
from incong.results import CheckResult, Failure
from incong.review import entries
from incong.review.entries import DueEntry
from incong.review.feeds import describe_error, fetch_feed, register_feed, save_feed
from incong.review.store import Store, write_transaction
from incong.review.versions import FetchedArticle, insert_version, match_version, set_current_version
from incong.tasks.incongruence.scorer import Checker
from incong.utils.progress import track_progress

log = logging.getLogger(__name__)
_DOWNLOAD_THREAD_COUNT = 8
_MAX_BATCH_SIZE = 64


@dataclass
class PollCounts:
    """The outcome of one poll."""

    new_articles: int = 0
    edited_articles: int = 0
    flagged_versions: int = 0
    failed_feeds: int = 0
    failed_entries: int = 0


@dataclass(frozen=True)
class _FetchFailure:
    entry: DueEntry
    error: Exception


class Watcher:
    """Polls the feeds at `sources` (URLs or paths), scores their articles with `checker`, and writes them to `store`.

    `on_flag` is called with the id of each newly flagged version, after its commit. Several watchers may share a store.
    """

    def __init__(
        self, store: Store, sources: Iterable[str], checker: Checker, on_flag: Callable[[int], None] = lambda _: None
    ) -> None:
        self._store, self._sources, self._checker, self._on_flag = store, list(sources), checker, on_flag
        self._scorer_key = f"{__version__} {checker.lang} {checker.model and checker.model.metadata.name}"
        self._counts = PollCounts()

    def poll_feeds(self) -> PollCounts:
        """Poll every feed once. A failing feed or entry is logged and recorded, and does not stop the others."""
        self._counts = PollCounts()
        with write_transaction(self._store):
            feeds = {feed.id: feed for feed in (register_feed(self._store, source) for source in self._sources)}
            for feed_id in feeds:
                entries.requeue_failed_entries(self._store, feed_id, self._scorer_key)
        executor = ThreadPoolExecutor(_DOWNLOAD_THREAD_COUNT)
        try:
            # An interrupted poll's entries come first, because the feed may now replace them with edited ones.
            self._process_entries(executor, feeds, lambda entry: entry.state == "pending")
            for future in as_completed(executor.submit(fetch_feed, feed) for feed in feeds.values()):
                response = future.result()
                with write_transaction(self._store):
                    entries.enqueue_entries(self._store, response.feed.id, response.entries)
                    save_feed(self._store, response.feed)
                if response.feed.error:
                    self._counts.failed_feeds += 1
                    log.warning("Feed failed: %s", response.feed.error)
                self._process_entries(executor, [response.feed.id], lambda entry: not entry.requires_download)
            self._process_entries(executor, feeds, lambda entry: entry.requires_download)
        finally:
            executor.shutdown(wait=False, cancel_futures=True)
        return self._counts

    def _process_entries(
        self, executor: Executor, feed_ids: Iterable[int], predicate: Callable[[DueEntry], bool]
    ) -> None:
        due_entries = list(filter(predicate, entries.find_due_entries(self._store, feed_ids)))
        if any(entry.requires_download for entry in due_entries):
            outcomes = executor.map(_fetch_article, due_entries, buffersize=_MAX_BATCH_SIZE)
        else:  # Unresponsive feeds may occupy every thread.
            outcomes = map(_fetch_article, due_entries)
        batch_size = min(_MAX_BATCH_SIZE, self._checker.batch_size)
        for batch in batched(track_progress(outcomes, "Checking", len(due_entries)), batch_size):
            self._process_batch(batch)

    def _process_batch(self, outcomes: Sequence[FetchedArticle | _FetchFailure]) -> None:
        # Scoring precedes the transaction, so that a reviewer's decision never waits for a model.
        unscored_rows = {
            (outcome.headline, outcome.body_hash): {"headline": outcome.headline, "body": outcome.row["body"]}
            for outcome in outcomes
            if isinstance(outcome, FetchedArticle) and not match_version(self._store, outcome).version_id
        }
        scored = self._checker.score_many(list(unscored_rows.values()), workers=1)
        results = dict(zip(unscored_rows, scored, strict=True))
        flagged_ids = []
        with write_transaction(self._store):
            for outcome in outcomes:
                if entries.is_entry_stale(self._store, outcome.entry):
                    continue
                if isinstance(outcome, _FetchFailure):
                    self._save_fetch_failure(outcome)
                elif flagged_id := self._save_article(outcome, results.get((outcome.headline, outcome.body_hash))):
                    flagged_ids.append(flagged_id)
        self._counts.flagged_versions += len(flagged_ids)
        for version_id in flagged_ids:
            self._on_flag(version_id)

    def _save_article(self, article: FetchedArticle, result: CheckResult | Failure | None) -> int | None:
        """Return the version's id if it is new and flagged."""
        entry, match = article.entry, match_version(self._store, article)
        if match.article_id and match.version_id:
            # An edit was reverted. A new entry with old text is only a second feed that lags behind the first.
            if entry.version_id not in (None, match.version_id):
                set_current_version(self._store, match.article_id, match.version_id)
            entries.complete_entry(self._store, entry, match.version_id)
        elif isinstance(result, Failure):
            self._save_error(entry, f"{_get_entry_name(entry)}: {result.error}", is_transient=False)
        elif result:
            version_id = insert_version(self._store, article, result, match.article_id)
            entries.complete_entry(self._store, entry, version_id)
            self._counts.edited_articles += bool(match.article_id)
            self._counts.new_articles += not match.article_id
            return version_id if result.incongruent else None
        return None

    def _save_fetch_failure(self, failure: _FetchFailure) -> None:
        entry = failure.entry
        if entry.state == "stored":  # Only a recheck failed, so the stored version stays valid.
            entries.complete_entry(self._store, entry, entry.version_id)
        else:
            message = describe_error(failure.error, _get_entry_name(entry))
            self._save_error(entry, message, is_transient=isinstance(failure.error, DownloadError))

    def _save_error(self, entry: DueEntry, message: str, *, is_transient: bool) -> None:
        entries.fail_entry(self._store, entry, message, self._scorer_key, is_transient=is_transient)
        if message != entry.error:
            self._counts.failed_entries += 1
            log.warning("Entry not checked: %s", message)


def _fetch_article(entry: DueEntry) -> FetchedArticle | _FetchFailure:
    feed_entry = entry.parse_payload()
    if entry.state == "stored":  # If a recheck fails, the feed's summary must not replace the page's text.
        feed_entry = replace(feed_entry, fallback_body=None)
    try:
        return FetchedArticle(entry, to_json_value(fetch_entry_article(feed_entry, entry.source)))
    except Exception as error:  # No page's content may stop the others.
        return _FetchFailure(entry, error)


def _get_entry_name(entry: DueEntry) -> str:
    feed_entry = entry.parse_payload()
    return feed_entry.link or f"{feed_entry.headline[:80]!r} in {entry.source}"
