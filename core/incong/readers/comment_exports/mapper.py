"""Conversion of the records of any comment source to rows."""

import logging
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache
from itertools import chain, groupby
from pathlib import PurePath
from typing import Any, cast

from incong.errors import RowError
from incong.readers.columns import ColumnLayout, ColumnMapper, normalize_column_name
from incong.readers.comment_exports.base import ExportReader, ExportRecord
from incong.readers.comment_exports.decoding import decode_comment, repair_mojibake
from incong.readers.comment_exports.facebook import GraphReader
from incong.readers.comment_exports.facepager import FacepagerReader
from incong.readers.comment_exports.identity_columns import (
    is_identity_value,
    iter_names,
)
from incong.readers.comment_exports.layout import CommentLayout, create_comment_layout
from incong.readers.comment_exports.nested import NestedReader
from incong.readers.comment_exports.spool import InputSpool
from incong.readers.comment_exports.threads import NAMES_FIELD, link_and_redact_rows
from incong.readers.comment_exports.youtube import YouTubeApiReader
from incong.readers.schema import ReadOptions, RecordWithOrigin, Row, Schema
from incong.readers.values import to_json_value
from incong.results import Failure
from incong.utils.identifiers import normalize_id
from incong.utils.idle_timeout import PAUSE

log = logging.getLogger(__name__)
_READER_CLASSES: tuple[type[ExportReader], ...] = (FacepagerReader, YouTubeApiReader, GraphReader, NestedReader)
_LAYOUT_ERRORS = (AttributeError, KeyError, TypeError, ValueError)
_YOUTUBE_REPLY_ID = re.compile(r"(Ug[\w-]+)\.[\w-]+")


class CommentMapper(ColumnMapper):
    """Reads exports and plain rows. `author` in `options.keep` turns redaction off."""

    def __init__(self, schema: Schema, options: ReadOptions) -> None:
        keep = tuple(name for name in options.keep if normalize_column_name(name) != "author")
        super().__init__(schema, replace(options, keep=keep))
        self._show_authors = len(keep) < len(options.keep)
        self._verbatim_columns = set(map(normalize_column_name, keep)) - {"*"}
        self._omitted_columns: dict[Any, None] = {}
        self._notes: defaultdict[str | None, list[str]] = defaultdict(list)
        # The rows of a thread then share one string, which is also pickled once for each batch.
        self._decode_post_text = lru_cache(16)(repair_mojibake)

    def _compute_layout(self, names: tuple[Any, ...]) -> ColumnLayout:
        return create_comment_layout(super()._compute_layout(names), names, self.options, self._show_authors)

    def is_document(self, value: dict[str, Any]) -> bool:
        return find_reader_class(value) is not None

    def expand_records(self, records: Iterator[RecordWithOrigin]) -> Iterator[RecordWithOrigin]:
        """Replace each document of an export in `records` with its comments."""
        records = (item for item in records if item is not PAUSE)
        for file, items in groupby(records, lambda item: item[1].get("file")):
            for item in items:
                if find_reader_class(item[0]):
                    yield from self._read_export(file, chain([item], items))  # noqa: B031 (it consumes the rest)
                else:
                    yield item

    def _read_export(self, file: str | None, items: Iterator[RecordWithOrigin]) -> Iterator[RecordWithOrigin]:
        readers = {reader_class: reader_class(self) for reader_class in _READER_CLASSES}

        def scan_item(item: RecordWithOrigin) -> tuple[Any, dict[str, Any], type[ExportReader] | None]:
            record, origin = item
            try:
                record = record if isinstance(record, RowError | Failure) else to_json_value(record)
            except RowError as error:
                record = error
            if reader_class := find_reader_class(record):
                with suppress(RowError, *_LAYOUT_ERRORS):  # The second pass reports it.
                    readers[reader_class].scan_document(record)
            return record, origin, reader_class

        spool = InputSpool(map(scan_item, items))
        for document, origin, reader_class in spool:
            for record in _read_document(readers[reader_class], document) if reader_class else [document]:
                is_nested = isinstance(record, ExportRecord) and not record.record.keys() >= document.keys()
                yield record, {key: value for key, value in origin.items() if key != "row"} if is_nested else origin
        source_name = PurePath(file).name if file else "The input"
        for note in (f"{source_name} {note}" for reader in readers.values() for note in reader.iter_notes()):
            log.warning("%s", note)
            self._notes[file].append(note)
        spool.raise_deferred_error()

    def convert_record(self, record: object, default_id: int) -> Row | Failure:
        is_export = isinstance(record, ExportRecord)
        cells, fields = cast(ExportRecord, record if is_export else (record, {}))
        row = super().convert_record(cells, default_id)
        if not isinstance(cells, Mapping):
            return row
        layout = cast(CommentLayout, self.get_layout(tuple(cells)))
        self._omit_identity_values(row.extra if isinstance(row, Failure) else row.get("extra", {}), layout)
        if isinstance(row, Failure):
            return row
        row |= fields
        try:
            values = [fields.get("author"), *(to_json_value(cells[column]) for column in layout.name_columns)]
            if row.get("post_id") in (None, "") and layout.video_id_column:  # Takeout has both columns.
                row["post_id"] = to_json_value(cells[layout.video_id_column])
        except RowError as error:
            return Failure(id=row["id"], error=str(error), code=error.code)
        parent = cells.get("parent")  # In Graph JSON, it names its author.
        names = [repair_mojibake(name) for name in iter_names([values, parent] if isinstance(parent, dict) else values)]
        numeric_author = normalize_id(row.get("author")) if isinstance(row.get("author"), int | float) else None
        row["author"] = repair_mojibake(next(iter_names(values[:2]), numeric_author))
        if isinstance(row.get("comment"), str):
            row["comment"], tagged_names = decode_comment(row["comment"], layout.is_markup)
            names += tagged_names
        row[NAMES_FIELD] = list(dict.fromkeys(names))
        for field in ("post_title", "post_body", "parent"):
            if isinstance(row.get(field), str):
                row[field] = self._decode_post_text(row[field])
        if not row.get("parent_id") and (match := _YOUTUBE_REPLY_ID.fullmatch(str(row["id"]))):
            row["parent_id"] = match[1]
        if is_export and not str(row.get("comment") or "").strip():
            row["wordless"] = True  # A sticker or a picture.
        return row

    def _omit_identity_values(self, extra: dict[str, Any], layout: CommentLayout) -> None:
        self._omitted_columns |= dict.fromkeys(layout.omitted_columns)
        for column, value in () if self._show_authors else extra.items():
            if is_identity_value(value) and normalize_column_name(column) not in self._verbatim_columns:
                extra[column] = self._omitted_columns[column] = None

    def finalize_rows(self, rows: Iterator[Row | Failure]) -> Iterator[Row | Failure]:
        """Link and redact `rows`, and attach each file's notes to its first comment."""
        for row in link_and_redact_rows(rows, self._show_authors, self._verbatim_columns):
            if isinstance(row, dict) and (notes := self._notes.pop(row.get("origin", {}).get("file"), None)):
                row["notes"] = notes
            yield row
        if self._omitted_columns:
            names = ", ".join(repr(str(column)[:40]) for column in list(self._omitted_columns)[:20])
            log.warning("Omitted the columns that may identify commenters: %s.", names)


def find_reader_class(record: object) -> type[ExportReader] | None:
    """Return the reader for `record`, or None if it is a plain row."""
    if isinstance(record, Mapping):
        return next((reader_class for reader_class in _READER_CLASSES if reader_class.accepts_document(record)), None)
    return None


def _read_document(reader: ExportReader, document: dict[str, Any]) -> Iterator[ExportRecord | RowError | Failure]:
    try:
        yield from reader.read_document(document)
    except RowError as error:
        yield error
    except _LAYOUT_ERRORS as error:
        yield RowError(f"The rest of this comment export has an unexpected structure ({error!r}).", "bad_file")
