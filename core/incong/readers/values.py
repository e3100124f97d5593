"""Conversion of cell values to JSON types, which every later stage can pickle and serialise."""

import math
import re
from collections.abc import Mapping
from datetime import date, time
from decimal import Decimal
from typing import Any

from incong.errors import RowError
from incong.readers.limits import MAX_NESTING_DEPTH

SURROGATE = re.compile("[\ud800-\udfff]")
_JSON_INTEGERS = range(-(2**63), 2**64)


def to_json_value(value: Any, depth: int = 0) -> Any:
    """Convert `value`, at nesting level `depth`, to strings, numbers, lists and dicts.

    NaN becomes None, an unpaired surrogate U+FFFD, and a date or an integer beyond 64 bits a string.
    """
    if isinstance(value, str):
        try:
            value.encode()
        except UnicodeEncodeError:  # The round trip joins surrogate pairs, as which Excel escapes an emoji.
            return value.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
        return value if type(value) is str else str.__str__(value)
    if value is None or isinstance(value, bool):
        return value
    if isinstance(value, int):
        return int(value) if int(value) in _JSON_INTEGERS else str(Decimal(value))
    if isinstance(value, float):
        return float(value) if math.isfinite(value) else None
    if depth >= MAX_NESTING_DEPTH:
        raise RowError(f"A value is nested more than {MAX_NESTING_DEPTH} levels deep, which is the limit.", "too_deep")
    if isinstance(value, list | tuple):
        return [to_json_value(item, depth + 1) for item in value]
    if isinstance(value, Mapping):
        return {to_json_value(str(key)): to_json_value(item, depth + 1) for key, item in value.items()}
    return _convert_library_value(value, depth)


def _convert_library_value(value: Any, depth: int) -> Any:
    """Convert a `value` of a type that openpyxl, pyarrow, numpy or pandas returns."""
    if type(value).__name__ in ("NAType", "NaTType"):
        return None
    if isinstance(value, date | time):
        return value.isoformat()
    if isinstance(value, bytes):
        try:
            return value.decode()
        except UnicodeDecodeError as error:
            raise RowError("A value holds bytes that are not UTF-8 text.", "bad_encoding") from error
    return to_json_value(value.tolist(), depth + 1) if hasattr(value, "tolist") else to_json_value(str(value))
