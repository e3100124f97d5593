"""Selection of an input's reader by flag, signature, content type or suffix."""

import re
from collections.abc import Callable, Iterator

from incong.errors import create_unknown_name_error
from incong.readers.charsets import ENCODING_HELP
from incong.readers.columns import ColumnMapper
from incong.readers.csv_files import find_header_delimiter, read_csv_records
from incong.readers.file_types import SUFFIXES, create_unsupported_type_error, reject_unsupported_signature
from incong.readers.json_files import read_json_line_records, read_json_records
from incong.readers.pages import PAGE_CONTENT_TYPES
from incong.readers.paper_tsv import is_paper_tsv, read_paper_records
from incong.readers.parquet import read_parquet_records
from incong.readers.plain_text import read_text_records
from incong.readers.schema import Record
from incong.readers.stream import Stream
from incong.readers.tables import HEADER_SEARCH_ROWS
from incong.readers.warc import read_warc_records
from incong.readers.web_documents import read_feed_records, read_page_records
from incong.readers.workbooks import read_workbook_records
from incong.readers.xml_files import read_wxr_records, read_xml_records

READERS: dict[str, Callable[[Stream, ColumnMapper], Iterator[Record]]] = {
    "jsonl": read_json_line_records,
    "json": read_json_records,
    "csv": read_csv_records,
    "tsv": read_csv_records,
    "paper-tsv": read_paper_records,
    "xlsx": read_workbook_records,
    "parquet": read_parquet_records,
    "text": read_text_records,
    "html": read_page_records,
    "feed": read_feed_records,
    "wxr": read_wxr_records,
    "xml": read_xml_records,
    "warc": read_warc_records,
}
_SIGNATURES = {b"PK\x03\x04": "xlsx", b"PAR1\x15": "parquet", b"WARC/1.": "warc", b"WARC/0.": "warc"}
_JSON_START = re.compile(r"\s*+(?:\{|\[\s*+(?:[{\]]|$))")
_JSON_LINE = re.compile(r'^\{\s*+"[^"\n]*"\s*+:', re.MULTILINE)
_TWO_JSON_LINES = re.compile(r"\s*+\{[^\n]*\}[ \r]*\n\s*\{")
_XML_PROLOG = r"\s*+(?:(?:<!--.*?-->|<[?!][^>]*+>)\s*+)*+"
_FEED_START = re.compile(rf"{_XML_PROLOG}<(?:\w+:)?(?:rss|feed|RDF)[\s>]", re.DOTALL)
_XML_START = re.compile(r"\s*+<(?:\?xml\s|items>)")
_WXR_NAMESPACE = re.compile(r"""xmlns:wp=["']https?://wordpress\.org/export/""")
_PAGE_TAG = re.compile(r"<(?:!doctype html|html|head|body|article|h1)\b", re.IGNORECASE)
_PAGE_ROOT = re.compile(r"<(?:!doctype html|html)\b", re.IGNORECASE)
_COLUMN_NAME = r'(?:"?[A-Za-z_][A-Za-z0-9_.*-]*+(?: [A-Za-z]++){0,2}"?)'
_COLUMN_NAMES = re.compile(rf"\ufeff?{_COLUMN_NAME}?([,;\t|]){_COLUMN_NAME}(?:\1{_COLUMN_NAME})*+")
_CELL_DELIMITER = re.compile(r"\t|[,;](?![\s\d])")


def read_records(stream: Stream, mapper: ColumnMapper) -> Iterator[Record]:
    """Yield the records of `stream`; `mapper` determines which row is the header."""
    return READERS[detect_format(stream, mapper)](stream, mapper)


def detect_format(stream: Stream, mapper: ColumnMapper) -> str:
    """Return the key in `READERS` for `stream`, or raise `IncongError` if its type is unsupported."""
    name = stream.options.input_format or _detect_by_signature(stream) or _detect_text_format(stream, mapper)
    if name not in READERS:
        raise create_unknown_name_error("input format", name, READERS)
    if name in ("csv", "tsv") and is_paper_tsv(stream) and "body" in mapper.schema.fields:
        return "paper-tsv"
    return name


def _detect_by_signature(stream: Stream) -> str | None:
    reject_unsupported_signature(stream.name, stream.head)
    if _FEED_START.match(stream.head_text):
        return "wxr" if _WXR_NAMESPACE.search(stream.head_text) else "feed"
    return next((name for signature, name in _SIGNATURES.items() if stream.head.startswith(signature)), None)


def _detect_text_format(stream: Stream, mapper: ColumnMapper) -> str:
    head = stream.head_text
    # Servers label any script output as HTML, so JSON and tables without a page's tags are exempt.
    is_served_as_page = stream.download and stream.download.content_type in PAGE_CONTENT_TYPES
    if is_served_as_page and not _JSON_START.match(head) and not _has_header(head.splitlines()[:1], mapper):
        return "html"
    if stream.suffix == ".json" and _TWO_JSON_LINES.match(head):
        return "jsonl"
    if (name := SUFFIXES.get(stream.suffix, "text")) != "text":
        return name
    if stream.is_binary:
        raise create_unsupported_type_error(stream.name, f"binary, or not UTF-8 text. {ENCODING_HELP.rstrip('.')}")
    if _XML_START.match(head) and not _PAGE_ROOT.search(head):
        return "xml"
    if head.lstrip().startswith("<") and _PAGE_TAG.search(head):
        return "html"
    if _JSON_START.match(head) or _JSON_LINE.search(head):
        return "jsonl"
    return "csv" if is_paper_tsv(stream) or _is_table(head, mapper) else "text"


def _has_header(lines: list[str], mapper: ColumnMapper) -> bool:
    return any(find_header_delimiter(line, mapper) for line in lines)


def _has_delimited_header(lines: list[str]) -> bool:
    """Return whether one of the first `lines` lists column names, and the next lines use its delimiter unlike prose."""
    return any(
        (match := _COLUMN_NAMES.fullmatch(line))
        and all(match[1] in row.replace(f"{match[1]} ", "") for row in lines[index + 1 : index + 3])
        for index, line in enumerate(lines[:-1][:5])
    )


def _is_table(head: str, mapper: ColumnMapper) -> bool:
    """Return whether `head` starts a table. Excel's "Unicode Text" is named .txt, and a pipe has no name."""
    lines = head.splitlines()[:HEADER_SEARCH_ROWS]
    if len(mapper.schema.required) == 1:  # In a list of headlines, a later line may resemble a header.
        return _has_header(lines[:1], mapper) or _has_delimited_header([line for line in lines if line.strip()])
    if _has_header(lines, mapper):
        return True
    # A table with unrecognised column names must raise the error that lists them, not be scored as one article.
    first, second = [*lines, "", ""][:2]
    return bool(first.isascii() and (delimiter := _CELL_DELIMITER.search(first)) and delimiter[0] in second)
