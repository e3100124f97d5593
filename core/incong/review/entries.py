"""The durable work queue of feed entries.

Entries are committed together with their feed's validators, before any is scored. After a crash they are therefore
still due, even if the feed now responds with 304 or no longer lists them.
"""

import hashlib
import re
import time
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal

import orjson

from incong.readers.feeds import FeedEntry
from incong.readers.values import to_json_value
from incong.review.store import Store

MAX_IMMEDIATE_RETRIES = 3
# A page is downloaded again about 1, 4, 16 and 64 hours after its entry changed, since an edit may not reach the feed.
_MIN_RECHECK_DELAY_SECONDS = 3600
_RECHECK_DELAY_TO_AGE_RATIO = 3
_MAX_RECHECK_AGE_SECONDS = 48 * 3600
_TRACKING_PARAMETER = re.compile(r"(?:utm_\w+|at_\w+|fbclid|gclid|ocid|cmpid)=", re.IGNORECASE)


@dataclass(frozen=True)
class DueEntry:
    """A row of the `entries` table, with its feed's `source`."""

    id: int
    source: str
    key: str
    fingerprint: str
    has_shared_link: bool
    requires_download: bool
    state: Literal["pending", "stored", "failed"]
    changed_at: float
    failure_count: int
    error: str | None
    version_id: int | None
    payload: str

    def parse_payload(self) -> FeedEntry:
        """Return the entry as its feed delivered it."""
        return FeedEntry(**orjson.loads(self.payload))


def normalize_link(link: str) -> str:
    """Return `link` without its scheme, tracking parameters and fragment, which differ between an outlet's feeds."""
    address, _, query = link.partition("#")[0].partition("?")
    parameters = [part for part in query.split("&") if not _TRACKING_PARAMETER.match(part)]
    return f"{address.partition('://')[2].rstrip('/') or address}?{'&'.join(parameters)}"


def enqueue_entries(store: Store, feed_id: int, entries: Sequence[FeedEntry]) -> None:
    """Make those of `entries`, one document of the feed `feed_id`, due that are new or have changed."""
    entries_by_key = dict(zip(_compute_keys(entries), entries, strict=True))
    link_counts = Counter(normalize_link(entry.link) for entry in entries_by_key.values() if entry.link)
    now = time.time()
    for key, entry in entries_by_key.items():
        payload = orjson.dumps(to_json_value(vars(entry)))
        store.execute(
            """INSERT INTO entries
                (feed_id, key, fingerprint, has_shared_link, requires_download, payload, changed_at, due_at, state)
            VALUES (?, ?, ?, ?, ?, ?, ?, ?, 'pending')
            ON CONFLICT DO UPDATE SET
                fingerprint = excluded.fingerprint, has_shared_link = excluded.has_shared_link,
                requires_download = excluded.requires_download, payload = excluded.payload,
                changed_at = excluded.changed_at, due_at = excluded.due_at,
                state = 'pending', failure_count = 0, error = NULL
            WHERE fingerprint != excluded.fingerprint""",
            (
                feed_id,
                to_json_value(key),
                hashlib.sha256(payload).hexdigest()[:32],
                bool(entry.link and link_counts[normalize_link(entry.link)] > 1),
                bool(entry.link) and not entry.body,
                payload.decode(),
                now,
                0,
            ),
        )


def requeue_failed_entries(store: Store, feed_id: int, scorer_key: str) -> None:
    """Make the entries of `feed_id` due that failed under options other than `scorer_key`, such as another --lang."""
    store.execute(
        """UPDATE entries SET state = 'pending', due_at = 0, error = NULL
        WHERE feed_id = ? AND state = 'failed' AND scorer_key != ?""",
        (feed_id, scorer_key),
    )


def find_due_entries(store: Store, feed_ids: Iterable[int]) -> list[DueEntry]:
    """Return the due entries of `feed_ids`, new ones first. Feeds alternate, to spread the requests over hosts."""
    rows = store.execute(
        """SELECT entries.id, source, key, fingerprint, has_shared_link, requires_download, state, changed_at,
            failure_count, entries.error, version_id, payload
        FROM entries JOIN feeds ON feeds.id = feed_id
        WHERE feed_id IN (SELECT value FROM json_each(?)) AND due_at <= ?
        ORDER BY state != 'pending', row_number() OVER (PARTITION BY feed_id ORDER BY entries.id)""",
        (orjson.dumps(list(feed_ids)).decode(), time.time()),
    )
    return [DueEntry(**row) for row in rows]


def is_entry_stale(store: Store, entry: DueEntry) -> bool:
    """Return whether another process has changed or completed `entry` since it was read."""
    row = store.execute("SELECT fingerprint, version_id FROM entries WHERE id = ?", (entry.id,)).fetchone()
    return tuple(row) != (entry.fingerprint, entry.version_id)


def complete_entry(store: Store, entry: DueEntry, version_id: int | None) -> None:
    """Record that the content of `entry` is the version `version_id`."""
    due_at = _schedule_recheck(entry)
    store.execute(
        """UPDATE entries SET state = 'stored', version_id = ?, due_at = ?, payload = ?, error = NULL, failure_count = 0
        WHERE id = ?""",
        (version_id, due_at, entry.payload if due_at else None, entry.id),
    )


def fail_entry(store: Store, entry: DueEntry, error: str, scorer_key: str, *, is_transient: bool) -> None:
    """Record the `error` of `entry` under the options `scorer_key`. If `is_transient`, the next poll retries it."""
    due_at = 0 if is_transient and entry.failure_count < MAX_IMMEDIATE_RETRIES else _schedule_recheck(entry)
    store.execute(
        """UPDATE entries SET state = 'failed', error = ?, scorer_key = ?, due_at = ?, failure_count = failure_count + 1
        WHERE id = ?""",
        (error, scorer_key, due_at, entry.id),
    )


def list_errors(store: Store, since: float = 0) -> list[str]:
    """Return the errors of feeds' latest polls and of unscored entries from the Unix time `since`, newest first."""
    rows = store.execute(
        """SELECT strftime('%Y-%m-%d %H:%M UTC: ', time, 'unixepoch') || error FROM (
            SELECT polled_at AS time, error FROM feeds WHERE error IS NOT NULL
            UNION ALL SELECT changed_at, error FROM entries WHERE state = 'failed'
        ) WHERE time >= ? ORDER BY time DESC""",
        (since,),
    )
    return [message for (message,) in rows]


def _schedule_recheck(entry: DueEntry) -> float | None:
    now = time.time()
    age = now - entry.changed_at
    if not entry.requires_download or age > _MAX_RECHECK_AGE_SECONDS:
        return None
    return now + max(_MIN_RECHECK_DELAY_SECONDS, _RECHECK_DELAY_TO_AGE_RATIO * age)


def _compute_keys(entries: Sequence[FeedEntry]) -> list[str]:
    """Return each entry's id. Some feeds repeat an id, so a repeated one is extended until it is unique."""
    keys = [entry.id for entry in entries]
    for field_name in ("link", "headline", "date"):
        counts = Counter(keys)
        keys = [
            key if counts[key] == 1 else f"{key}\n{getattr(entry, field_name)}"
            for key, entry in zip(keys, entries, strict=True)
        ]
    return keys
