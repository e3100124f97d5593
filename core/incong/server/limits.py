"""Limits on the decompressed content of a request, checked before any row is scored.

The limit on the request body bounds neither time nor memory: a small gzip or xlsx file can hold millions of rows.
"""

import gzip
import re
import sys
import zipfile
import zlib
from collections.abc import Iterable
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import IO, Any

from incong.errors import IncongError
from incong.readers.columns import create_mapper
from incong.readers.formats import read_records
from incong.readers.schema import ReadOptions, Row, Schema
from incong.readers.stream import open_source
from incong.results import Failure
from incong.server.guards import RequestError

MAX_ROWS = 100_000
MAX_LINES = 2_000_000
MAX_CONTENT_BYTES = 200_000_000
MAX_JSON_VALUES = 2_000_000
_JSON_CONTAINER_COST = 4
"""The memory of a parsed object or array, in scalar values."""
_MAX_HEADER_ROWS = 100
_CHUNK_BYTES = 1 << 20
_SHEET_ROW = re.compile(rb"<(?:x:)?row[ />]")
_JSON_UNIT = f"JSON values and {MAX_ROWS:,} rows"


def collect_rows(rows: Iterable[Row | Failure]) -> tuple[list[Row | Failure], int]:
    """Return `rows` as a list and the memory size of their text in bytes, or raise `RequestError` at a limit."""
    collected, byte_count = [], 0
    for row in rows:
        collected.append(row)
        byte_count += _measure_bytes(row.extra if isinstance(row, Failure) else row)
        validate_row_count(len(collected))
        _validate_limit(byte_count, MAX_CONTENT_BYTES, "bytes of text")
    return collected, byte_count


def validate_row_count(row_count: int) -> None:
    """Raise `RequestError` if `row_count` exceeds `MAX_ROWS`."""
    _validate_limit(row_count, MAX_ROWS, "rows")


def validate_json_size(body: bytes) -> None:
    """Raise `RequestError` if parsing `body` could exhaust memory. Delimiters inside strings are counted too."""
    value_count = body.count(b",") + _JSON_CONTAINER_COST * (body.count(b"{") + body.count(b"["))
    _validate_limit(value_count, MAX_JSON_VALUES, _JSON_UNIT)


def validate_file_size(path: Path, schema: Schema, options: ReadOptions) -> None:
    """Raise `RequestError` if the file at `path`, read with `schema` and `options`, exceeds a limit.

    Scanning bytes and counting records are both far faster than converting records to rows.
    """
    # The reader reports a damaged or unsupported file.
    read_errors = (IncongError, OSError, EOFError, RuntimeError, zlib.error, zipfile.BadZipFile)
    with path.open("rb") as file, suppress(*read_errors):
        signature = file.peek()[:4]
        if signature.startswith(b"PK\x03\x04"):
            _validate_workbook(file)
        elif signature == b"PAR1" or _scan_text(file, is_gzipped=signature.startswith(b"\x1f\x8b")) > MAX_ROWS:
            with open_source(path, options) as stream:
                records = read_records(stream, create_mapper(schema, options))
                validate_row_count(sum(1 for _ in islice(records, MAX_ROWS + 1)))


def _scan_text(file: IO[bytes], is_gzipped: bool) -> int:
    """Validate the size of `file`, and return an upper bound on its record count."""
    content = gzip.GzipFile(fileobj=file) if is_gzipped else file
    byte_count = line_count = json_value_count = 0
    while chunk := content.read(_CHUNK_BYTES):
        byte_count += len(chunk)
        line_count += max(chunk.count(b"\n"), chunk.count(b"\r"))
        json_value_count += chunk.count(b'":') + _JSON_CONTAINER_COST * chunk.count(b"{")
        _validate_limit(byte_count, MAX_CONTENT_BYTES, "bytes of text")
        _validate_limit(line_count, MAX_LINES, "lines")
        _validate_limit(json_value_count, MAX_JSON_VALUES, _JSON_UNIT)
    return max(line_count, json_value_count)


def _validate_workbook(file: IO[bytes]) -> None:
    with zipfile.ZipFile(file) as archive:
        _validate_limit(sum(member.file_size for member in archive.infolist()), MAX_CONTENT_BYTES, "bytes of text")
        row_count = -_MAX_HEADER_ROWS
        for name in archive.namelist():
            if name.startswith("xl/worksheets/"):
                with archive.open(name) as sheet:
                    while chunk := sheet.read(_CHUNK_BYTES):
                        row_count += len(_SHEET_ROW.findall(chunk))
                        _validate_limit(row_count, MAX_ROWS, "rows, including a workbook's formatted blank rows")


def _measure_bytes(value: Any) -> int:
    if type(value) is str:
        return sys.getsizeof(value)
    if isinstance(value, dict | list):
        return sum(map(_measure_bytes, value.values() if isinstance(value, dict) else value))
    return 0


def _validate_limit(count: int, limit: int, unit: str) -> None:
    if count > limit:
        message = f"One request may hold {limit:,} {unit}. Use the command line for more."
        raise RequestError(413, message, "too_large")
