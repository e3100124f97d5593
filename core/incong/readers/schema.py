"""The fields that a task requires of a row, and the options for reading input."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

Row = dict[str, Any]
"""A schema's fields by name, plus `id`, the kept columns under `extra`, and for a row from a file its `origin`."""

Source = str | Path | Mapping[str, Any]
"""A file, a directory, a URL, `-` for standard input, or a row. The reader also accepts a data frame or dataclass."""

type RecordWithOrigin = tuple[Any, dict[str, Any]]


class Record(NamedTuple):
    """The output of a format's reader, before its columns are mapped to fields."""

    value: Any
    """A mapping keyed by the input's column names, or the `RowError` or `Failure` of an unreadable record."""
    row: int | None = None
    """The 1-based spreadsheet row or line or, in a format that has neither, the record's position."""
    sheet: str | None = None


@dataclass(frozen=True)
class Schema:
    """The fields that a task reads."""

    fields: Mapping[str, tuple[str, ...]]
    """Each field, with its column name aliases in order of precedence."""
    required: tuple[tuple[str, ...], ...]
    """A row must have at least one field of each group."""
    mapper_class: type | None = None
    """A `ColumnMapper` subclass, for task-specific layouts."""
    max_rows: int | None = None
    """Reading stops after this many rows, so that a caller can enforce a limit on a mapper that reads ahead."""


@dataclass(frozen=True)
class ReadOptions:
    """How input is read; the fields correspond to the command-line flags."""

    columns: Mapping[str, str] = field(default_factory=dict)
    """Maps a field to its column name, overriding the aliases."""
    keep: tuple[str, ...] = ()
    """Columns to copy to the output; `*` selects every column that no field uses."""
    encoding: str | None = None
    """The text encoding, if it is not UTF-8."""
    input_format: str | None = None
    """Overrides format detection."""
    allow_urls: bool = False
    """Whether URLs and the links in feeds are downloaded."""


LABELS = {"label": ("labels", "target"), "kind": ()}
COMMON = {"id": ("article_id", "uid"), "lang": ("language",)}
HEADLINE = {"headline": ("title", "heading", "head", "article_title")}
BODY = {
    "body": (
        "content",
        "text",
        "article",
        "article_body",
        "article_text",
        "body_text",
        "full_text",
        "maintext",
        "story",
        "content_html",
        "content_text",
    ),
    "paragraphs": (),
}

ARTICLES = Schema(
    fields={
        **COMMON,
        **HEADLINE,
        **BODY,
        **LABELS,
        "paragraph_labels": (),
        "split": (),
        "date": ("published", "published_date", "publish_date", "pubdate", "published_at", "date_publish"),
        "outlet": ("source", "publisher", "site", "domain", "source_domain"),
    },
    required=(("headline",), ("body", "paragraphs")),
)
