"""Recognition of a file as a comment export, without reading all of it."""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from incong.errors import IncongError
from incong.readers.columns import create_mapper, normalize_column_name
from incong.readers.comment_exports.fields import YOUTUBE_MARKUP_COLUMNS, YOUTUBE_TEXT_COLUMNS
from incong.readers.comment_exports.mapper import find_reader_class
from incong.readers.comment_exports.nested import TOOL_KEYS
from incong.readers.comment_exports.schema import COMMENTS
from incong.readers.formats import detect_format, read_records
from incong.readers.schema import ARTICLES, ReadOptions
from incong.readers.stream import open_source

_EXPORT_FORMATS = {"json", "jsonl", "csv", "tsv", "xlsx", "parquet"}
_TOOL_COLUMNS = {
    normalize_column_name(name)
    for name in (
        "cid",
        "comment_id",
        "is_reply_to",
        "thread_id",
        "parent",
        *YOUTUBE_TEXT_COLUMNS,
        *YOUTUBE_MARKUP_COLUMNS,
    )
}


def is_comment_export(path: str | Path, options: ReadOptions) -> bool:
    """Return whether the first record of the file `path`, read with `options`, is from a comment exporter."""
    mapper = create_mapper(COMMENTS, replace(options, columns={}, keep=()))
    with suppress(IncongError), open_source(path, options) as stream:
        records = read_records(stream, mapper) if detect_format(stream, mapper) in _EXPORT_FORMATS else ()
        record = next((record.value for record in records), None)
        if not isinstance(record, dict):
            return False
        if any(key in record for key in TOOL_KEYS):
            return True
        if create_mapper(ARTICLES).has_required_columns(record):  # An article may carry its comments.
            return False
        return find_reader_class(record) is not None or not _TOOL_COLUMNS.isdisjoint(map(normalize_column_name, record))
    return False
