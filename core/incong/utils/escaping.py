"""Escaping of user text for terminals and spreadsheets."""

import re
from typing import Any

import orjson

# Control codes, bidirectional overrides, and code points that UTF-8 or XML cannot represent.
# Zero-width joiners are excluded because Bangla and emoji require them.
_CONTROL_CHARACTER = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")
_FORMULA_PREFIX = re.compile(r"\t|[\s\u200b\ufeff]*[=+\-@＝＋－＠]")
_NUMBER = re.compile(r"[+-]?[0-9]+(\.[0-9]+)?")
MAX_CELL_LENGTH = 32_767
"""Excel's limit in UTF-16 code units. It overflows a longer CSV cell into new rows."""


def escape_control_characters(text: str) -> str:
    """Replace each control character in `text`, except tab and line feed, with an escape such as `\\x1b`."""
    return text if text.isprintable() else _CONTROL_CHARACTER.sub(lambda match: ascii(match[0])[1:-1], text)


def format_single_line(value: object, max_length: int = 2_000) -> str:
    """Return `value` as one escaped line, truncated with an ellipsis after `max_length` characters."""
    line = " ".join(str(value).split())
    return escape_control_characters(line if len(line) <= max_length else f"{line[:max_length].rstrip()}…")


def format_cell_text(value: Any) -> str:
    """Return `value` as escaped text that fits in a spreadsheet cell. A non-string `value` is serialised as JSON."""
    text = value if isinstance(value, str) else orjson.dumps(value).decode()
    text = escape_control_characters(text.replace("\r\n", "\n"))
    if len(text) > MAX_CELL_LENGTH / 2 and len(encoded := text.encode("utf-16-le")) >= 2 * MAX_CELL_LENGTH:
        prefix = encoded[: 2 * (MAX_CELL_LENGTH - 100)].decode("utf-16-le", "ignore")
        return f"{prefix}… [{len(text) - len(prefix):,} more characters do not fit in a cell; JSON Lines has them]"
    return text


def sanitize_csv_cell(value: Any) -> Any:
    """Return `value` as a CSV cell that a spreadsheet does not evaluate as a formula."""
    if value is None or isinstance(value, int | float):
        return value
    text = format_cell_text(value)
    return f"'{text}" if _FORMULA_PREFIX.match(text) and not _NUMBER.fullmatch(text) else text
