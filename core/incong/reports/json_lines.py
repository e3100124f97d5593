"""Results as JSON Lines: the public format, and the intermediate one that also keeps each result's type and origin."""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import fields, is_dataclass
from functools import cache
from typing import Any, get_args, get_origin, get_type_hints

import orjson

from incong.reports.layouts import LAYOUTS
from incong.results import CheckResult, Failure, Result

_DUMP_OPTIONS = orjson.OPT_APPEND_NEWLINE | orjson.OPT_SERIALIZE_NUMPY
_C1_CONTROL = re.compile(rb"\xc2([\x80-\x9f])")
_TYPES_BY_NAME = {result_type.__name__: result_type for result_type in (*LAYOUTS, Failure)}


def render_json_lines(results: Iterable[Result]) -> bytes:
    """Return one line of JSON for each of `results`."""
    lines = b"".join([orjson.dumps(result.to_dict(), option=_DUMP_OPTIONS) for result in results])
    # JSON allows these unescaped, but terminals interpret them and many parsers treat them as line breaks.
    lines = lines.replace("\u2028".encode(), rb"\u2028").replace("\u2029".encode(), rb"\u2029")
    return _C1_CONTROL.sub(lambda match: rb"\u%04x" % match[1][0], lines)


def parse_result(data: Mapping[str, Any], result_type: Any = CheckResult) -> Any:
    """Return the instance of `result_type` whose JSON object is `data`. Unknown keys become `extra` columns."""
    names = {field.name for field in fields(result_type)} - {"extra", "origin"}
    original_names = {f"input_{name}": name for name in names}
    values = {key: value for key, value in data.items() if key in names}
    values["extra"] = {original_names.get(key, key): value for key, value in data.items() if key not in names}
    return _build_dataclass(result_type, values)


def serialize_results(results: Iterable[Result]) -> bytes:
    """Return `results` in the intermediate format."""
    return b"".join([orjson.dumps([type(result).__name__, result], option=_DUMP_OPTIONS) for result in results])


def deserialize_results(lines: Iterable[bytes]) -> Iterator[Result]:
    """Yield the results in `lines`, the output of `serialize_results`."""
    for type_name, values in map(orjson.loads, lines):
        yield _build_dataclass(_TYPES_BY_NAME[type_name], values)


def _build_dataclass(dataclass_type: Any, values: dict[str, Any]) -> Any:
    nested_values = {
        name: [_build_dataclass(item_type, item) for item in values[name]]
        for name, item_type in _get_nested_types(dataclass_type).items()
    }
    return dataclass_type(**values | nested_values)


@cache
def _get_nested_types(dataclass_type: type) -> dict[str, Any]:
    """Return the item type of each field that is a list of dataclasses."""
    hints = get_type_hints(dataclass_type)
    item_types = {name: get_args(hint)[0] for name, hint in hints.items() if get_origin(hint) is list}
    return {name: item_type for name, item_type in item_types.items() if is_dataclass(item_type)}
