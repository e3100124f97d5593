"""Extraction of the records from a JSON value: API envelopes, objects keyed by id, and pandas' orientations."""

from collections.abc import Iterable
from itertools import chain, zip_longest
from typing import Any

from incong.readers.columns import ColumnMapper

_MAX_ENVELOPE_DEPTH = 3
_SAMPLE_SIZE = 20


def extract_records(value: Any, mapper: ColumnMapper) -> Iterable[Any]:
    """Return the records that `value` contains, or `[value]` if it is a single record."""
    if not isinstance(value, dict) or mapper.is_document(value):
        return [value]
    if mapper.has_required_columns(value):
        return _transpose_columns(value) if _is_column_oriented(value) else [value]
    if _is_split_oriented(value):
        names = list(map(str, value["columns"]))
        return (dict(zip_longest(names, cells[: len(names)])) for cells in value["data"])
    if arrays := _find_record_arrays(value, mapper, _MAX_ENVELOPE_DEPTH):
        return chain.from_iterable(arrays)
    if all(isinstance(item, dict) for item in value.values()) and _contains_record(list(value.values()), mapper):
        return (
            item if "id" in mapper.get_layout(tuple(item)).field_columns else {"id": key, **item}
            for key, item in value.items()
        )
    return [value]


def _contains_record(items: list[Any], mapper: ColumnMapper) -> bool:
    return any(isinstance(item, dict) and mapper.has_required_columns(item) for item in items[:_SAMPLE_SIZE])


def _find_record_arrays(envelope: dict[str, Any], mapper: ColumnMapper, depth: int) -> list[list[Any]]:
    arrays = []
    for member in envelope.values():
        if isinstance(member, list) and _contains_record(member, mapper):
            arrays.append(member)
        elif isinstance(member, dict) and depth > 1 and not mapper.has_required_columns(member):
            arrays += _find_record_arrays(member, mapper, depth - 1)
    return arrays


def _is_column_oriented(value: dict[str, Any]) -> bool:
    """Return whether `value` is {column: {index: cell}}, pandas' default, and not WordPress's {"rendered": ...}."""
    first = next(iter(value.values()), None)
    if not isinstance(first, dict) or "rendered" in first:
        return False
    return all(isinstance(column, dict) and column.keys() == first.keys() for column in value.values())


def _transpose_columns(columns: dict[str, dict[str, Any]]) -> Iterable[dict[str, Any]]:
    return ({name: cells[index] for name, cells in columns.items()} for index in next(iter(columns.values())))


def _is_split_oriented(value: dict[str, Any]) -> bool:
    """Return whether `value` is the output of `DataFrame.to_json(orient="split")`."""
    names, rows = value.get("columns"), value.get("data")
    return isinstance(names, list) and isinstance(rows, list) and all(isinstance(cells, list) for cells in rows)
