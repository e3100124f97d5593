"""Decoding of HTML and XML, which declare their own charset."""

import codecs
import re
from contextlib import suppress

from incong.errors import RowError

ENCODING_HELP = "Name its encoding with --encoding (cp1252, gb18030, big5, utf-16-le), or save it as UTF-8."
# The UTF-32 LE BOM starts with the UTF-16 LE one, so it is tested first.
_BOM_ENCODINGS = {
    codecs.BOM_UTF8: "utf-8-sig",
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
}
# Documents declare the first and use the second, which browsers accept (WHATWG Encoding Standard, section 4.2).
_SUPERSETS = {
    "ascii": ("cp1252",),
    "iso8859-1": ("cp1252",),
    "gb2312": ("gb18030",),
    "gbk": ("gb18030",),
    "big5": ("cp950", "big5hkscs"),
    "shift_jis": ("cp932",),
    "euc_kr": ("cp949",),
}
_DECLARATION = re.compile(rb"""<(?:meta\s[^<>]*?charset|\?xml\s[^<>]*?encoding)\s*=\s*["']?\s*([\w-]+)""", re.I)


def get_bom_encoding(content: bytes) -> str | None:
    """Return the encoding that the byte order mark of `content` selects, if it has one."""
    return next((encoding for bom, encoding in _BOM_ENCODINGS.items() if content.startswith(bom)), None)


def list_markup_encodings(content: bytes, charset: str | None = None) -> list[str]:
    """Return the candidate encodings of the HTML or XML `content`, given the `charset` that its transport declares."""
    if encoding := get_bom_encoding(content):
        return [encoding]
    declaration = _DECLARATION.search(content)
    encodings: list[str] = []
    for label in filter(None, (charset, declaration and declaration[1].decode())):
        with suppress(LookupError, ValueError):
            " ".encode(label)  # Rejects codecs that are not text encodings, such as zlib.
            encodings += _SUPERSETS.get(name := codecs.lookup(label).name, (name,))
    # cp1252 accepts nearly any bytes and is the default of many servers, so it is tried last.
    return sorted(encodings, key=lambda name: name == "cp1252") or ["utf-8"]


def select_encoding(content: bytes, charset: str | None = None) -> str:
    """Return the first candidate encoding in which `content` is valid, else the declared one."""
    encodings = list_markup_encodings(content, charset)
    # Editors convert a page to UTF-8 and leave its declaration. Other encodings are almost never valid UTF-8.
    is_utf16_or_has_bom = b"\0" in content[:100] or get_bom_encoding(content)
    for encoding in encodings if is_utf16_or_has_bom else ["utf-8", *encodings]:
        with suppress(UnicodeError):
            content.decode(encoding)
            return encoding
    return encodings[0]


def decode_markup(content: bytes, charset: str | None = None) -> str:
    """Decode the HTML or XML `content`, given the `charset` that its transport declares.

    Invalid bytes become U+FFFD, since they may lie outside the article; see `validate_decoded_text`.
    """
    return content.decode(select_encoding(content, charset), "replace")


def validate_decoded_text(text: str, source_name: str) -> None:
    """Raise `RowError` if over a tenth of the non-ASCII characters of `text`, from `source_name`, are U+FFFD."""
    if 10 * text.count("\ufffd") > len(text) - len(text.encode("ascii", "ignore")):
        raise RowError(f"{source_name} is not in the encoding that it declares. {ENCODING_HELP}", "bad_encoding")
