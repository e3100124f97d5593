"""The entry points through which every job reads its input."""

from collections.abc import Iterator
from dataclasses import is_dataclass, replace
from itertools import islice
from os import PathLike, fspath
from pathlib import Path
from typing import Any, cast

from incong.errors import IncongError, RowError
from incong.readers.columns import ColumnMapper, MissingColumnError, create_mapper
from incong.readers.formats import READERS, detect_format, read_records
from incong.readers.frames import is_frame, iter_frame_records
from incong.readers.schema import ReadOptions, Record, RecordWithOrigin, Row, Schema
from incong.readers.sources import (
    DiscoveredPath,
    is_directory,
    is_live,
    list_directory_files,
    normalize_sources,
    validate_source,
)
from incong.readers.stream import STANDARD_INPUT, open_source, open_url
from incong.readers.values import to_json_value
from incong.readers.web import DownloadError, is_url
from incong.results import Failure
from incong.utils.idle_timeout import PAUSE, insert_pause_markers

MAX_BATCH_CHARACTERS = 2_000_000
_ORIGIN_KEYS = {"file", "sheet", "row"}
_FORMATS_WITH_COLUMNS = {"csv", "tsv", "xlsx", "parquet", "json", "jsonl", "xml"}


def read_rows(sources: Any, schema: Schema, options: ReadOptions | None = None) -> Iterator[Row | Failure]:
    """Yield a row, or the reason why it could not be read, for each non-blank record.

    Args:
        sources: A path, URL, `-`, row (mapping or dataclass) or data frame, or an iterable of these.
        schema: The fields to read.
        options: The read options.
    """
    return (row for row in _iter_rows(sources, create_mapper(schema, options)) if row is not PAUSE)


def read_batches(
    sources: Any,
    schema: Schema,
    options: ReadOptions | None = None,
    size: int = 256,
    *,
    pauses: bool = False,
    skip: int = 0,
    rows_before: int = 0,
) -> Iterator[list[Row | Failure]]:
    """Yield the rows of `read_rows` in batches. A batch ends early at `MAX_BATCH_CHARACTERS` or when a pipe is idle.

    Args:
        sources: As for `read_rows`.
        schema: The fields to read.
        options: The read options.
        size: The maximum number of rows in a batch.
        pauses: Whether to yield `PAUSE` each time that a pipe is idle.
        skip: The number of leading rows to omit.
        rows_before: The offset of the default ids.
    """
    batch: list[Row | Failure] = []
    character_count = 0
    try:
        for row in islice(_iter_rows(sources, create_mapper(schema, options), rows_before), skip, None):
            if row is not PAUSE:
                batch.append(row)
                character_count += _count_characters(row)
            if batch and (row is PAUSE or len(batch) >= size or character_count >= MAX_BATCH_CHARACTERS):
                yield batch
                batch, character_count = [], 0
            if row is PAUSE and pauses:
                yield cast(Any, PAUSE)
    except IncongError:
        if batch:  # The rows before the error are valid.
            yield batch
        raise
    if batch:
        yield batch


def read_column_names(path: str | Path, schema: Schema, options: ReadOptions | None = None) -> list[str]:
    """Return the column names of the file `path`, or [] if its format has no columns.

    The header is the row that has the required fields of `schema` or, if there is none, the most probable one.
    """
    options = replace(options or ReadOptions(), keep=("*",))
    mapper = create_mapper(schema, options)
    try:
        with open_source(path, options) as stream:
            if (format_name := detect_format(stream, mapper)) not in _FORMATS_WITH_COLUMNS:
                return []
            values = (record.value for record in islice(READERS[format_name](stream, mapper), 20))
            names = (to_json_value(name) for value in values if isinstance(value, dict) for name in value)
            return list(dict.fromkeys(names))
    except MissingColumnError as error:
        return error.column_names


def _count_characters(row: Row | Failure) -> int:
    count = 0
    for value in () if isinstance(row, Failure) else (*row.values(), *row.get("extra", {}).values()):
        if type(value) is str:
            count += len(value)
        elif type(value) is list:
            count += sum(len(item) for item in value if type(item) is str)
    return count


def _iter_rows(sources: Any, mapper: ColumnMapper, row_count: int = 0) -> Iterator[Row | Failure]:
    sources = normalize_sources(sources)
    if isinstance(sources, list | tuple):  # Report a mistyped path before reading the files that precede it.
        for source in sources:
            if isinstance(source, str | Path):
                validate_source(source, mapper.options)
    records = mapper.expand_records(item for source in sources for item in _read_source(source, mapper))
    yield from mapper.finalize_rows(islice(_convert_records(records, mapper, row_count), mapper.schema.max_rows))


def _convert_records(records: Iterator[RecordWithOrigin], mapper: ColumnMapper, row_count: int) -> Iterator[Any]:
    for item in records:
        if item is PAUSE:
            yield PAUSE
            continue
        row_count += 1
        record, origin = item
        row = _convert_record(record, mapper, row_count)
        if isinstance(row, Failure):
            row.origin = origin | row.origin
        elif origin:
            row["origin"] = origin
        yield row


def _convert_record(record: Any, mapper: ColumnMapper, default_id: int) -> Row | Failure:
    if isinstance(record, RowError):
        return Failure(id=default_id, error=to_json_value(str(record)), code=record.code)
    if isinstance(record, Failure):
        return replace(record, id=to_json_value(record.id or default_id), error=to_json_value(record.error))
    return mapper.convert_record(record, default_id)


def _read_source(source: Any, mapper: ColumnMapper) -> Iterator[RecordWithOrigin]:
    if isinstance(source, str | PathLike):
        yield from _read_path_or_url(source if isinstance(source, str) else Path(fspath(source)), mapper)
    elif is_frame(source):
        yield from ((record, {}) for record in iter_frame_records(source, mapper))
    elif is_dataclass(source) and not isinstance(source, Failure):
        yield {name: getattr(source, name) for name in source.__dataclass_fields__}, {}
    elif (
        isinstance(source, dict) and isinstance(origin := source.get("origin"), dict) and origin.keys() <= _ORIGIN_KEYS
    ):
        # A row that was read before, such as a joined FNC-1 pair, keeps its origin.
        yield {name: value for name, value in source.items() if name != "origin"}, to_json_value(origin)
    else:
        yield source, {}


def _read_path_or_url(source: str | Path, mapper: ColumnMapper) -> Iterator[RecordWithOrigin]:
    validate_source(source, mapper.options)
    if is_directory(source):
        for path in list_directory_files(source, mapper.options):
            yield from _read_path_or_url(path, mapper)
    else:
        records = _attach_origins(
            source, _read_url(str(source), mapper) if is_url(source) else _read_file(source, mapper)
        )
        yield from insert_pause_markers(records) if is_live(source) else records


def _attach_origins(source: str | Path, records: Iterator[Record]) -> Iterator[RecordWithOrigin]:
    file_origin = {} if str(source) == STANDARD_INPUT else {"file": to_json_value(str(source))}
    try:
        for value, row_number, sheet in records:
            origin = file_origin.copy()
            if sheet is not None:
                origin["sheet"] = sheet
            if row_number is not None:
                origin["row"] = row_number
            yield value, origin
    except IncongError as error:
        if not isinstance(source, DiscoveredPath):
            raise
        yield Failure(id=source, error=str(error), code="bad_file"), file_origin


def _read_url(url: str, mapper: ColumnMapper) -> Iterator[Record]:
    try:
        with open_url(url, mapper.options) as stream:
            yield from read_records(stream, mapper)
    except DownloadError as error:
        yield Record(Failure(id=url, error=str(error), code=error.code))


def _read_file(source: str | Path, mapper: ColumnMapper) -> Iterator[Record]:
    with open_source(source, mapper.options) as stream:
        yield from read_records(stream, mapper)
