"""Conditional retrieval of one feed, and the feeds' state in the store."""

import hashlib
from dataclasses import dataclass, field, replace
from http import HTTPStatus
from pathlib import Path

from incong.errors import IncongError
from incong.readers.feeds import FeedEntry, iter_feed_entries
from incong.readers.limits import MAX_DOCUMENT_CHARACTERS
from incong.readers.values import to_json_value
from incong.readers.web import download_url, is_url
from incong.review.store import Store


@dataclass(frozen=True)
class Feed:
    """A row of the `feeds` table. The validators are those of the latest response that was read completely."""

    id: int
    source: str
    etag: str | None
    last_modified: str | None
    content_hash: str | None
    error: str | None


@dataclass(frozen=True)
class FeedResponse:
    """A feed's new state, and its entries; there are none if it has not changed."""

    feed: Feed
    entries: list[FeedEntry] = field(default_factory=list)


def register_feed(store: Store, source: str) -> Feed:
    """Return the state of the feed at the URL or path `source`, adding it to `store` if it is new."""
    source = to_json_value(source if is_url(source) else str(Path(source).resolve()))
    store.execute("INSERT OR IGNORE INTO feeds (source) VALUES (?)", (source,))
    query = "SELECT id, source, etag, last_modified, content_hash, error FROM feeds WHERE source = ?"
    return Feed(**store.execute(query, (source,)).fetchone())


def save_feed(store: Store, feed: Feed) -> None:
    """Write the validators and error of `feed` to `store`."""
    store.execute(
        """UPDATE feeds SET etag = :etag, last_modified = :last_modified, content_hash = :content_hash, error = :error,
            polled_at = unixepoch()
        WHERE id = :id""",
        vars(feed),
    )


def fetch_feed(feed: Feed) -> FeedResponse:
    """Retrieve and parse `feed`. A failure sets the response's `feed.error`, and keeps the entries before it."""
    entries: list[FeedEntry] = []
    updated_feed = replace(feed, error=None)
    try:
        if is_url(feed.source):
            validators = {"If-None-Match": feed.etag, "If-Modified-Since": feed.last_modified}
            headers = {name: value for name, value in validators.items() if value and value.isascii()}
            download = download_url(feed.source, headers=headers)
            if download.status == HTTPStatus.NOT_MODIFIED:
                return FeedResponse(updated_feed)
            updated_feed = replace(updated_feed, etag=download.etag, last_modified=download.last_modified)
            content, base_url, charset = download.content, download.url, download.charset
        else:
            content, base_url, charset = _read_feed_file(feed.source), feed.source, None
        content_hash = hashlib.sha256(content).hexdigest()
        if content_hash != feed.content_hash:
            entries.extend(iter_feed_entries(content, base_url, charset))
        return FeedResponse(replace(updated_feed, content_hash=content_hash), entries)
    except Exception as error:  # No feed's content may stop the others.
        return FeedResponse(replace(feed, error=describe_error(error, feed.source)), entries)


def describe_error(error: Exception, source: str) -> str:
    """Return a message for `error` that names `source`."""
    message = str(error) if isinstance(error, IncongError) else f"{type(error).__name__}: {error}"
    return to_json_value(message if source in message else f"{source}: {message}")


def _read_feed_file(source: str) -> bytes:
    path = Path(source)
    if not path.is_file():
        raise IncongError(f"There is no file named {source}. A feed's URL starts with http:// or https://.")
    if path.stat().st_size > MAX_DOCUMENT_CHARACTERS:
        raise IncongError(f"{source} exceeds the limit of {MAX_DOCUMENT_CHARACTERS:,} bytes.")
    return path.read_bytes()
