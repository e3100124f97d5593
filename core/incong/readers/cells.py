"""Decoding of the wrappers in which scrapers, APIs and pandas store a field's value."""

import ast
import html
import re
import warnings
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any

import orjson

from incong.errors import RowError
from incong.readers.limits import MAX_JSON_CONTAINERS
from incong.readers.markup import convert_markup_to_text, is_markup
from incong.readers.schema import Row
from incong.readers.values import to_json_value

_LIST_FIELDS = ("paragraphs", "paragraph_labels")
_BODY_FIELDS = ("body", "post_body")
_LITERAL = r"""'(?:[^'\\\n]++|\\.)*+'|"(?:[^"\\\n]++|\\.)*+"|-?\d++\.?\d*+|True|False|None"""
# Python separates items by commas and numpy by whitespace. A numpy scalar in a list prints as np.str_('text').
_LIST_ITEM = re.compile(rf"\s*+(?:np\.\w+\(({_LITERAL})\)|({_LITERAL}|\.\.\.))(?:\s*+,|\s++|\Z)")
_SENTENCE_END = re.compile(r"""[.!?।。!?]["'”’」]?\s*\Z|\n\s*\Z""")
_HEADING_ELEMENT = re.compile(r"\s*<(h[1-3])[\s>].*</\1>\s*", re.DOTALL)
# Scrapers leave these in plain text, where &#8217; would be read as a number. &lt; and &amp; may be meant literally.
_CHARACTER_REFERENCE = re.compile(r"&(?:#\d{2,6}|#x[\da-fA-F]{2,5}|nbsp|quot|apos|[lr][sd]quo|[mn]dash|hellip);")
_EPOCH_MILLISECONDS = range(10**11, 10**13)


def decode_fields(row: Row) -> None:
    """Replace, in place, each wrapped, serialised or HTML value of `row` with its text or list."""
    for field, value in row.items():
        if field in _LIST_FIELDS:
            row[field] = _parse_list_cell(value)
        elif field in _BODY_FIELDS:
            row[field] = _decode_body(value, keep_items=bool(row.get("paragraph_labels")))
        elif isinstance(value, list | dict):
            row[field] = unwrap_scalar(value)
    if isinstance(headline := row.get("headline"), str) and _HEADING_ELEMENT.fullmatch(headline):
        row["headline"] = convert_markup_to_text(headline)  # A Scrapy selector without ::text.
    # The FNC-1 scorer requires each headline of a `body_id` table unchanged.
    for field in () if "body_id" in row else ("headline", "body"):
        if isinstance(text := row.get(field), str) and "&" in text:
            row[field] = _CHARACTER_REFERENCE.sub(lambda match: html.unescape(match[0]), text)
    if type(date := row.get("date")) is int and date in _EPOCH_MILLISECONDS:  # DataFrame.to_json writes dates so.
        row["date"] = datetime.fromtimestamp(date / 1000, UTC).isoformat()
    if isinstance(outlet := row.get("outlet"), dict):  # NewsAPI: {"id": ..., "name": ...}
        row["outlet"] = outlet.get("name")
    # Beside a body, a `paragraphs` column that holds no list is probably a count.
    if "paragraphs" in row and row.get("body") and not isinstance(row["paragraphs"], list):
        del row["paragraphs"]


def unwrap_scalar(value: Any) -> Any:
    """Return the scalar in WordPress's `{"rendered": html}` or in Scrapy's one-item list; else `value` itself."""
    if isinstance(value, dict) and "rendered" in value:
        return convert_markup_to_text(str(value["rendered"] or ""))
    if isinstance(value, list) and all(isinstance(item, str | int | float) for item in value):
        items = {item.strip() if isinstance(item, str) else item for item in value} - {""}
        return value if len(items) > 1 else next(iter(items), None)
    return value


def _decode_body(value: Any, keep_items: bool) -> Any:
    """Return a body as text or as a list of paragraphs; with `keep_items`, a list keeps its length."""
    if isinstance(value, dict):
        return unwrap_scalar(value)
    if _is_string_list(items := _parse_list_cell(value)):
        if keep_items:
            return items
        if len(items) > 1 and not any(map(is_markup, items)):
            return _join_text_nodes(items)
        value = "\n\n".join(items)
    return convert_markup_to_text(value) if isinstance(value, str) and is_markup(value) else value


def _is_string_list(value: Any) -> bool:
    return isinstance(value, list) and all(isinstance(item, str) for item in value)


def _join_text_nodes(nodes: list[str]) -> list[str]:
    """Return the paragraphs in `nodes`. Scrapy's `::text` selector splits a sentence at each inline element."""
    paragraphs: list[list[str]] = []
    for previous, node in zip(["\n", *nodes], nodes, strict=False):
        is_continuation = previous.endswith(" ") or node.startswith((" ", ",", "."))
        if is_continuation and not _SENTENCE_END.search(previous[-80:]):
            paragraphs[-1].append(node)
        else:
            paragraphs.append([node])
    return [text for parts in paragraphs if (text := "".join(parts).strip())]


def _parse_list_cell(cell: Any) -> Any:
    """Return the list of which `cell` is the JSON, Python or numpy representation; else `cell` itself."""
    if not isinstance(cell, str) or not cell.startswith("[") or not (text := cell.rstrip()).endswith("]"):
        return cell
    if text.count(",") > MAX_JSON_CONTAINERS:
        raise RowError(f"A list has more than {MAX_JSON_CONTAINERS:,} items, which is the limit.", "too_long")
    with suppress(orjson.JSONDecodeError):
        return to_json_value(orjson.loads(text))
    literals, position, end = [], 1, len(text[:-1].rstrip())
    while position < end:
        if not (match := _LIST_ITEM.match(text, position, end)):
            return cell
        literals.append(match[1] or match[2])
        position = match.end()
    if "..." in literals[1:]:
        raise RowError("A list was saved with '...' in place of its middle items. Save it as JSON Lines.", "bad_row")
    with suppress(ValueError, SyntaxError), warnings.catch_warnings(action="ignore"):  # Invalid escapes warn.
        return to_json_value([ast.literal_eval(literal) for literal in literals])
    return cell
