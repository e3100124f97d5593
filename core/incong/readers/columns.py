"""Mapping of the input's columns to a schema's fields."""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import orjson

from incong.errors import IncongError, RowError, create_unknown_name_error
from incong.readers.cells import decode_fields, unwrap_scalar
from incong.readers.schema import ReadOptions, RecordWithOrigin, Row, Schema
from incong.readers.values import to_json_value
from incong.results import Failure, RowId

_SEPARATORS = re.compile(r"[\s_.\-\ufeff\u200b]")
_MAX_LISTED_COLUMNS = 40


def normalize_column_name(name: object) -> str:
    """Return `name` without letter case and separators, so that `Body ID` equals `body_id`."""
    return _SEPARATORS.sub("", unicodedata.normalize("NFKC", str(name))).casefold()


class MissingColumnError(IncongError):
    """A table, whose header is `column_names`, lacks a required or requested column."""

    def __init__(self, message: str, column_names: Iterable[Any] = ()) -> None:
        super().__init__(message)
        self.column_names = [str(name) for name in column_names if name != ""]


@dataclass(frozen=True)
class ColumnLayout:
    """The role of each column of one header."""

    field_columns: dict[str, Any]
    fallback_body_columns: list[Any]
    """Used where the body's column is empty: news-please writes a null `text` beside `maintext`."""
    kept_columns: list[Any]
    missing_fields: list[str]

    @property
    def used_columns(self) -> set[Any]:
        return {*self.field_columns.values(), *self.fallback_body_columns, *self.kept_columns}


class ColumnMapper:
    """Converts records, keyed by the input's column names, to rows of `schema`."""

    def __init__(self, schema: Schema, options: ReadOptions) -> None:
        if unknown_fields := sorted(set(options.columns) - set(schema.fields)):
            raise create_unknown_name_error("field", unknown_fields[0], schema.fields)
        self.schema, self.options = schema, options
        # The records of one file nearly always have the same keys.
        self.get_layout = lru_cache(256)(self._compute_layout)

    def _compute_layout(self, names: tuple[Any, ...]) -> ColumnLayout:
        unassigned = {name: normalize_column_name(name) for name in names}
        requested = self.options.columns
        # A requested column excludes the other fields of its group, as --body-column excludes `paragraphs`.
        excluded = {field for group in self.schema.required if requested.keys() & group for field in group}
        automatic = [field for field in self.schema.fields if field not in requested and field not in excluded]
        candidates = [*requested.items(), *((field, field) for field in automatic)]
        candidates += [(field, alias) for field in automatic for alias in self.schema.fields[field]]
        field_columns: dict[str, Any] = {}
        for field, candidate in candidates:
            if field not in field_columns and (column := _find_column(candidate, unassigned)) is not None:
                field_columns[field] = column
                del unassigned[column]
        body_aliases = self.schema.fields["body"] if "body" in automatic else ()
        fallbacks = [column for alias in body_aliases if (column := _find_column(alias, unassigned)) is not None]
        keep = {normalize_column_name(name) for name in self.options.keep}
        kept = [name for name in names if normalize_column_name(name) in keep or ("*" in keep and name in unassigned)]
        kept = [name for name in kept if not (name == "id" == field_columns.get("id"))]
        missing = [group[0] for group in self.schema.required if not field_columns.keys() & group]
        return ColumnLayout(field_columns, fallbacks, kept, missing)

    def has_required_columns(self, names: Iterable[Any]) -> bool:
        """Return whether the column `names` supply every required field."""
        return not self.get_layout(tuple(names)).missing_fields

    def validate_header(self, source_name: str, names: Iterable[Any]) -> None:
        """Raise `IncongError` if the column `names` of `source_name` lack a needed column or have it twice."""
        names = tuple(names)
        if not self.has_required_columns(names):
            raise MissingColumnError(f"{source_name} has {self._describe_missing_field(names)}", names)
        available = {normalize_column_name(name) for name in names} | {"*"}
        for requested in (*self.options.columns.values(), *self.options.keep):
            if normalize_column_name(requested) not in available:
                raise MissingColumnError(f"{source_name} has {_describe_missing_column(requested, names)}", names)
        for field, column in self.get_layout(names).field_columns.items():
            if names.count(column) > 1:
                raise IncongError(
                    f"{source_name} has two columns named {column!r}. Rename the one that is not the {field}."
                )

    def rename_fields(self, fields: dict[str, Any]) -> dict[str, Any]:
        """Key the `fields` of a format without columns by the column names that were requested for other inputs."""
        return {self.options.columns.get(field, field): value for field, value in fields.items()}

    def convert_record(self, record: object, default_id: int) -> Row | Failure:
        """Return the row for `record`, whose id is `default_id` if it has none."""
        if not isinstance(record, dict | Mapping):
            type_name = "null" if record is None else type(record).__name__
            message = f"A row must be an object with named fields, not {type_name}."
            return Failure(id=default_id, error=message, code="bad_row")
        names = tuple(record)
        layout = self.get_layout(names)
        row_id: RowId = default_id
        extra = {}
        try:
            if "id" in layout.field_columns:
                row_id = _convert_id(record[layout.field_columns["id"]], default_id)
            extra = {to_json_value(str(column)): to_json_value(record[column]) for column in layout.kept_columns}
            if layout.missing_fields:
                raise RowError(f"The row has {self._describe_missing_field(names)}", "missing_field")
            row = {field: to_json_value(record[column]) for field, column in layout.field_columns.items()}
            for column in layout.fallback_body_columns:
                row["body"] = row["body"] or to_json_value(record[column])
            decode_fields(row)
        except RowError as error:
            return Failure(id=row_id, error=str(error), code=error.code, extra=extra)
        row["id"] = row_id
        if extra:
            row["extra"] = extra
        return row

    def is_document(self, value: dict[str, Any]) -> bool:
        """Return whether the JSON object `value` must reach `expand_records` whole. Subclasses override this."""
        return False

    def expand_records(self, records: Iterator[RecordWithOrigin]) -> Iterator[RecordWithOrigin]:
        """Return the input of `convert_record`, given the `records` of all sources. Subclasses override this."""
        return records

    def finalize_rows(self, rows: Iterator[Row | Failure]) -> Iterator[Row | Failure]:
        """Return the reader's output, given the `rows` of all sources. Subclasses override this."""
        return rows

    def _describe_missing_field(self, names: tuple[Any, ...]) -> str:
        field = self.get_layout(names).missing_fields[0]
        if field in self.options.columns:
            return _describe_missing_column(self.options.columns[field], names)
        return f"no {field} column. It has {_format_names(names)}; name the right one with --column {field}=NAME."


def create_mapper(schema: Schema, options: ReadOptions | None = None) -> ColumnMapper:
    """Return a new mapper of the class that `schema` names, for one read with `options`."""
    return (schema.mapper_class or ColumnMapper)(schema, options or ReadOptions())


def _find_column(name: str, normalized_names: dict[Any, str]) -> Any:
    if name in normalized_names:
        return name
    target = normalize_column_name(name)
    return next((column for column, normalized in normalized_names.items() if normalized == target), None)


def _describe_missing_column(name: str, names: tuple[Any, ...]) -> str:
    return f"no column named {name!r}. It has {_format_names(names)}."


def _format_names(names: tuple[Any, ...]) -> str:
    quoted = [repr(str(name)[:40]) for name in names[:_MAX_LISTED_COLUMNS] if name != ""]
    return ", ".join(quoted + ["..."] * (len(names) > _MAX_LISTED_COLUMNS)) or "none"


def _convert_id(value: Any, default_id: int) -> RowId:
    value = unwrap_scalar(to_json_value(value))
    if value is None or value == "":
        return default_id
    if isinstance(value, float) and value.is_integer() and abs(value) < 2**53:
        return int(value)
    return value if type(value) in (str, int) else orjson.dumps(value).decode()
