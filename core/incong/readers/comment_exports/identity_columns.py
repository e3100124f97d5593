"""Recognition of the columns and values that identify a commenter."""

import re
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from typing import Any

from incong.errors import RowError
from incong.readers.columns import normalize_column_name
from incong.readers.comment_exports.decoding import decode_serialized_cell

_PERSON = (
    "author|user|comment[eo]r|reviewer|poster|sender|writer|owner|member|person|customer|participant|respondent|"
    "nick|handle|login|account|profile|from"
)
_QUALIFIER = "display|full|first|last|screen|real|is|in|reply|to|comment(?:ed)?|posted|parent|snippet|toplevel"
# Tables have headers in any language, whichever plugins are installed.
_LOCALIZED_NAME = (
    "作者|用[户戶]|使用者|[昵暱][称稱]|姓名|名字|[网網]名|[帐帳账賬][号號]|(?:留言|[评評][论論])[者人]|"
    "নাম|লেখক|ব্যবহারকারী|মন্তব্যকারী"
)
_NAME_COLUMN = re.compile(
    rf"(?:(?:lvl|level)\d+)?(?:{_QUALIFIER})*(?:(?:{_PERSON})+(?:{_QUALIFIER})*(?:name|channelname)?|name|by|who|uniqueid)\d?"
    rf"|(?:{_LOCALIZED_NAME})+(?:名[称稱]?|\u09c7?রনাম)?|messagetags(?:\*name)?|mentions?"
)
_IDENTITY_SUBSTRING = re.compile(
    "author|user|comment[eo]r|name|nick|handle|channel|profile|avatar|photo|picture|thumbnail|email|phone|mention|owner|"
    f"poster|sender|writer|reactor|account|uploader|creator|messagetag|address|"
    # শিরোনাম, "headline", contains নাম, "name".
    f"(?<!শিরো)(?:{_LOCALIZED_NAME})|[头頭]像|[邮郵]箱|[电電][话話]"
)
_IDENTITY_WORDS = {"from", "by", "who", "ip", "uid", "mail", "member", "person", "login", "mobile", "fbid"}
_WORD = re.compile("[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
_IDENTITY_VALUE = re.compile(r"^\[?\{|\w@[\w-]+\.\w|\w/(?:channel/|user/|u/|c/|people/|profile|@)")
_NON_NAME_COLUMN = re.compile("filename|sheetname")


@lru_cache(4096)
def is_name_column(column: Any) -> bool:
    """Return whether the values of `column` are commenters' names or handles."""
    name = normalize_column_name(column).partition("(")[0]
    return len(name) < 80 and _NAME_COLUMN.fullmatch(name) is not None


def is_identity_column(column: Any) -> bool:
    """Return whether `column` may identify a commenter, by name, account id, picture or contact details."""
    words = {word.lower() for word in _WORD.findall(str(column))}
    name = _NON_NAME_COLUMN.sub("", normalize_column_name(column))
    return is_name_column(column) or bool(words & _IDENTITY_WORDS or _IDENTITY_SUBSTRING.search(name))


def is_identity_value(value: Any) -> bool:
    """Return whether `value` is or may contain an account's details: an object, an email address or a profile link."""
    if isinstance(value, list):
        return any(map(is_identity_value, value))
    return isinstance(value, dict) or (isinstance(value, str) and _IDENTITY_VALUE.search(value) is not None)


def iter_names(value: Any) -> Iterator[str]:
    """Yield the names in `value`, the cell of a name column: text, an account object, or a list of those."""
    with suppress(RowError):
        value = decode_serialized_cell(value)
    if isinstance(value, str) and value.strip():
        yield value.strip()
    elif isinstance(value, list):
        for item in value:
            yield from iter_names(item)
    elif isinstance(value, dict) and value.get("type", "user") not in ("page", "group", "event", "application"):
        for key, item in value.items():
            if is_name_column(key):
                yield from iter_names(item)
