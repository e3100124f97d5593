"""The stage that every comment row passes through: it links replies to their parents and redacts names.

A reply may precede its parent, and a mention the commenter's own row, so the whole input is read first.
"""

import re
import sqlite3
from collections.abc import Collection, Iterable, Iterator
from contextlib import closing
from typing import Any

from incong.errors import IncongError
from incong.readers.columns import normalize_column_name
from incong.readers.comment_exports.redaction import NameIndex
from incong.readers.comment_exports.spool import InputSpool
from incong.readers.schema import Row
from incong.results import Failure
from incong.utils.identifiers import normalize_id

NAMES_FIELD = "commenter_names"
_SPOOL_BATCH_SIZE = 64
_REDDIT_TYPE_PREFIX = re.compile(r"^t\d_")
_MAX_POST_SEARCH_CHARACTERS = 5000


def link_and_redact_rows(
    rows: Iterable[Row | Failure], show_authors: bool, verbatim_columns: Collection[str]
) -> Iterator[Row | Failure]:
    """Yield `rows` with `parent` resolved from `parent_id`, and with `NAMES_FIELD` removed.

    `comment` becomes the text to score. `display_comment`, the text to output, is set where it differs.

    Args:
        rows: The rows of all sources.
        show_authors: Whether the output keeps `author` and the original text.
        verbatim_columns: The normalised names of the kept columns that are never redacted.
    """
    try:
        with closing(sqlite3.connect("", check_same_thread=False)) as database:
            index = _ThreadIndex(database)
            spool = InputSpool(map(index.scan_row, rows), _SPOOL_BATCH_SIZE)
            index.store_parents(spool)
            for row in spool:
                if isinstance(row, dict):
                    index.resolve_row(row, show_authors)
                if not show_authors:
                    index.redact_extra(row, verbatim_columns)
                yield row
    except sqlite3.OperationalError as error:
        raise IncongError(f"Cannot store the comments in a temporary file: {error}. Set TMPDIR.") from error
    spool.raise_deferred_error()


class _ThreadIndex:
    """The names and parent comments of each thread, in `database`, so that memory does not grow with the input."""

    def __init__(self, database: sqlite3.Connection) -> None:
        database.execute("PRAGMA journal_mode = OFF")
        database.execute("CREATE TABLE comments (thread, id, file, text, author, PRIMARY KEY (thread, id, file))")
        self._database, self._names, self._has_replies = database, NameIndex(database), False

    def scan_row(self, row: Row | Failure) -> Row | Failure:
        if isinstance(row, dict):
            for name in row.pop(NAMES_FIELD):
                self._names.add_name(name, _compute_thread_key(row))
            self._has_replies |= _get_parent_id(row) is not None
        return row

    def store_parents(self, rows: Iterable[Row | Failure]) -> None:
        if self._has_replies:
            records = (
                (_compute_thread_key(row), normalize_id(row["id"]), _get_file(row), row["comment"], row.get("author"))
                for row in rows
                if isinstance(row, dict) and isinstance(row.get("comment"), str)
            )
            self._database.executemany("INSERT OR IGNORE INTO comments VALUES (?, ?, ?, ?, ?)", records)

    def resolve_row(self, row: Row, show_authors: bool) -> None:
        thread, addressee = _compute_thread_key(row), None
        if (parent_id := _get_parent_id(row)) is not None:
            # Ids may repeat between files, and a thread may span files.
            query = "SELECT text, author FROM comments WHERE thread = ? AND id IN (?, ?) ORDER BY file != ? LIMIT 1"
            parameters = thread, parent_id, _REDDIT_TYPE_PREFIX.sub("", parent_id), _get_file(row)
            if parent_id != normalize_id(row["id"]) and (
                parent := self._database.execute(query, parameters).fetchone()
            ):
                row["parent"], addressee = parent
            elif normalize_id(row.get("parent")) == parent_id:
                row["parent"] = None
        if isinstance(parent_text := row.get("parent"), str):
            row["parent"] = self._names.redact_text(parent_text, thread).scored_text
        if isinstance(text := row.get("comment"), str):
            row["comment"], display_text = self._names.redact_text(text, thread, _get_post_texts(row), addressee or "")
            if (display_text := text if show_authors else display_text) != row["comment"]:
                row["display_comment"] = display_text
        author = row.pop("author", None)
        if show_authors:
            row.setdefault("extra", {})["author"] = author

    def redact_extra(self, row: Row | Failure, verbatim_columns: Collection[str]) -> None:
        extra, fields = (row.extra, {}) if isinstance(row, Failure) else (row.get("extra", {}), row)
        for column, value in extra.items():
            if not verbatim_columns or normalize_column_name(column) not in verbatim_columns:
                extra[column] = self._redact_value(value, fields)

    def _redact_value(self, value: Any, row: Row) -> Any:
        if isinstance(value, list):
            return [self._redact_value(item, row) for item in value]
        if isinstance(value, str):
            return self._names.redact_text(value, _compute_thread_key(row), _get_post_texts(row)).display_text
        return value


def _compute_thread_key(row: Row) -> int:
    post_id = normalize_id(row.get("post_id"))
    return hash(post_id or (str(row.get("post_title") or ""), str(row.get("post_body") or "")))


def _get_post_texts(row: Row) -> list[str]:
    return [str(row.get(field) or "")[:_MAX_POST_SEARCH_CHARACTERS] for field in ("post_title", "post_body")]


def _get_file(row: Row) -> str:
    return row.get("origin", {}).get("file", "")


def _get_parent_id(row: Row) -> str | None:
    """Return `parent_id`, or `parent` if it is an id: yt-dlp and WordPress call the parent's id `parent`."""
    if (parent_id := normalize_id(row.get("parent_id"))) is not None:
        return parent_id
    parent_id = normalize_id(row.get("parent")) if isinstance(row.get("parent"), str | int | float) else None
    return parent_id if parent_id and parent_id.isascii() and " " not in parent_id else None
