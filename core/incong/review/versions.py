"""Article identity, and storage of an article's scored versions."""

import hashlib
from dataclasses import dataclass
from functools import cached_property
from urllib.parse import urlsplit

from incong.plugins.registry import get_registry
from incong.preprocessing.dates import parse_date
from incong.readers.schema import Row
from incong.readers.web import is_url
from incong.reports.json_lines import render_json_lines
from incong.results import CheckResult
from incong.review.entries import DueEntry, normalize_link
from incong.review.store import Store, get_timestamp


@dataclass(frozen=True)
class FetchedArticle:
    """The article `row` that `entry` delivered."""

    entry: DueEntry
    row: Row

    @cached_property
    def headline(self) -> str:
        return " ".join(self.row["headline"].split())

    @cached_property
    def body_hash(self) -> str:
        """A change of whitespace alone is not an edit."""
        return hashlib.sha256(" ".join(self.row["body"].split()).encode()).hexdigest()[:32]

    @cached_property
    def outlet(self) -> str:
        source = self.entry.source
        return " ".join((self.row["outlet"] or "").split()) or (is_url(source) and urlsplit(source).hostname) or source

    @cached_property
    def link_key(self) -> str:
        """The key by which other feeds' entries for the same article are found."""
        url = self.row["url"]
        return normalize_link(url) if url else f"{self.outlet}\n{self.entry.parse_payload().id}"


@dataclass(frozen=True)
class VersionMatch:
    """The stored article that a fetched one belongs to, and the version with the same text; None if there is none."""

    article_id: int | None = None
    version_id: int | None = None


def match_version(store: Store, article: FetchedArticle) -> VersionMatch:
    """Find `article` in `store`.

    Feeds reuse GUIDs and links, and a false match would hide an article behind another. So a match requires the same
    GUID and link, or one of these together with the same headline or body.
    """
    entry = article.entry
    candidates = store.execute(
        """WITH entry_article AS (SELECT article_id FROM versions WHERE id = :version_id)
        SELECT id, article_id, article_id IN entry_article AS is_same_entry, entry_key, link_key, headline, body_hash
        FROM versions JOIN contents USING (id)
        WHERE id IN (
            SELECT id FROM versions WHERE article_id IN entry_article
            UNION SELECT id FROM (SELECT id FROM contents WHERE link_key = :link_key ORDER BY id DESC LIMIT 1000)
        )
        ORDER BY link_key = :link_key DESC, is_same_entry DESC, id DESC""",
        {"version_id": entry.version_id, "link_key": article.link_key},
    )
    article_id = None
    for candidate in candidates.fetchall():
        equal_parts = (candidate["headline"] == article.headline, candidate["body_hash"] == article.body_hash)
        if all(equal_parts):
            return VersionMatch(candidate["article_id"], candidate["id"])
        is_same_link = candidate["link_key"] == article.link_key
        if candidate["is_same_entry"]:
            is_match = is_same_link or any(equal_parts)
        elif article.row["url"] and candidate["entry_key"] == entry.key:
            is_match = True
        else:
            is_match = any(equal_parts) and not entry.has_shared_link
        article_id = article_id or (candidate["article_id"] if is_match else None)
    return VersionMatch(article_id)


def insert_version(store: Store, article: FetchedArticle, result: CheckResult, article_id: int | None) -> int:
    """Store `article` and its `result` as the current version of `article_id` or of a new article; return its id."""
    (version_id,) = store.execute("SELECT coalesce(max(id), 0) + 1 FROM versions").fetchone()
    result.id, stored_at = version_id, get_timestamp()
    date = parse_date(article.row["date"] or "", get_registry().get_language(result.lang))
    is_checked = result.status == "ok"
    # Flags, then near misses, then other checked articles, each by score; unchecked ones last.
    priority = result.score + 4 * result.incongruent + 2 * result.near_miss if is_checked else -1
    store.execute(
        """INSERT INTO versions (id, article_id, is_current, outlet, date, lang, is_checked, is_flagged, priority)
        VALUES (?, ?, 1, ?, ?, ?, ?, ?, ?)""",
        (
            version_id,
            article_id or version_id,
            article.outlet,
            date.isoformat() if date else stored_at[:10],
            result.lang,
            is_checked,
            bool(result.incongruent),
            float(priority),
        ),
    )
    store.execute(
        """INSERT INTO contents (id, entry_key, link_key, url, stored_at, headline, body_hash, result, body)
        VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)""",
        (
            version_id,
            article.entry.key,
            article.link_key,
            article.row["url"],
            stored_at,
            article.headline,
            article.body_hash,
            render_json_lines([result]).decode().rstrip(),
            article.row["body"],
        ),
    )
    if article_id:
        set_current_version(store, article_id, version_id)
    return version_id


def set_current_version(store: Store, article_id: int, version_id: int) -> None:
    """Make `version_id` the only current version of `article_id`."""
    store.execute("UPDATE versions SET is_current = (id = ?) WHERE article_id = ?", (version_id, article_id))
