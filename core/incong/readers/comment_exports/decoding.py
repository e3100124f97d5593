"""Decoding of the forms in which exporters store text and objects in a cell."""

import ast
import html
import re
import warnings
from contextlib import suppress
from typing import Any

import orjson

from incong.errors import RowError
from incong.readers.values import to_json_value

_MAX_PYTHON_LITERAL_CHARACTERS = 5_000_000
_LINE_BREAK = re.compile(r"<br\s*/?>")
_YOUTUBE_TAG = re.compile(r"</?(?:a|b|i|s|del)\b[^<>]*>")
_YOUTUBE_LINK = re.compile(r'<a href="https?://www\.youtube\.com/')
_TAKEOUT_START = re.compile(r'\{\s*"(?:takeoutSegments|text)"\s*:')
# A UTF-8 lead byte and a continuation byte, decoded as Latin-1 or Windows-1252.
_MOJIBAKE = re.compile("[\xc2-\xf4][\x80-\xbf\u0152-\u0192\u02c6\u02dc\u2013-\u2122]")
_WINDOWS_1252_TO_LATIN_1 = {
    ord(text): byte for byte in range(128, 160) for text in bytes([byte]).decode("cp1252", "ignore")
}


def decode_youtube_markup(text: str) -> str:
    """Return the plain text of the YouTube API's `textDisplay` value `text`."""
    return html.unescape(_YOUTUBE_TAG.sub("", _LINE_BREAK.sub("\n", text)))


def decode_comment(text: str, is_markup: bool) -> tuple[str, list[str]]:
    """Return the plain text of the cell `text` and the names that it tags. With `is_markup`, it is YouTube's HTML."""
    if _TAKEOUT_START.match(text):
        # Takeout writes {"takeoutSegments": [...]} or, since 2024, the segments alone, separated by commas.
        with suppress(orjson.JSONDecodeError, AttributeError, TypeError):
            segments = [item for part in orjson.loads(f"[{text}]") for item in part.get("takeoutSegments", [part])]
            names = [str(segment.get("text", "")) for segment in segments if "mention" in segment]
            return "".join(segment.get("text", "") for segment in segments), names
    return repair_mojibake(decode_youtube_markup(text) if is_markup or _YOUTUBE_LINK.search(text) else text), []


def repair_mojibake(value: Any) -> Any:
    """Return `value` decoded again if it is UTF-8 that was decoded as Latin-1, as in Facebook's data downloads."""
    if isinstance(value, str) and not value.isascii() and _MOJIBAKE.search(value, 0, 2000):
        with suppress(UnicodeError):
            return value.translate(_WINDOWS_1252_TO_LATIN_1).encode("latin-1").decode()
    return value


class _CallRemover(ast.NodeTransformer):
    """Replaces each call, such as facebook-scraper's `datetime.datetime(...)`, with None."""

    def visit_Call(self, node: ast.Call) -> ast.Constant:
        return ast.Constant(None)


def decode_serialized_cell(cell: Any) -> Any:
    """Return the object, or list of objects, of which `cell` is the JSON or Python repr; else `cell` itself."""
    if not isinstance(cell, str) or not cell.startswith(('{"', '[{"', "{'", "[{'")):
        return cell
    with suppress(ValueError, SyntaxError, TypeError, MemoryError, RecursionError):
        if cell.startswith(('{"', '[{"')):
            return to_json_value(orjson.loads(cell))
        if len(cell) <= _MAX_PYTHON_LITERAL_CHARACTERS:
            with warnings.catch_warnings(action="ignore"):  # Invalid escapes warn.
                return to_json_value(ast.literal_eval(_CallRemover().visit(ast.parse(cell, mode="eval"))))
    raise RowError(
        "A cell holds a list or object that is truncated, invalid or longer than "
        f"{_MAX_PYTHON_LITERAL_CHARACTERS:,} characters. Save the comments as JSON."
    )
