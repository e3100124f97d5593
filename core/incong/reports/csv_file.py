"""The CSV report. Excel requires the UTF-8 byte-order mark to decode Bangla and Chinese."""

import codecs
import csv
import io
from collections.abc import Iterable, Sequence
from typing import Any

from incong.reports.layouts import RESULT_TYPES
from incong.reports.table import ResultTable
from incong.results import Result
from incong.utils.escaping import sanitize_csv_cell


def render_csv_header(task: str, kept_columns: Sequence[str] = ()) -> bytes:
    """Return the byte-order mark and the header line for `task`, ending with `kept_columns`."""
    return codecs.BOM_UTF8 + _encode_rows([ResultTable(RESULT_TYPES[task], kept_columns).header])


def render_csv_rows(task: str, results: Iterable[Result], kept_columns: Sequence[str] = ()) -> bytes:
    """Return one line for each of `results`, matching the header for `task` and `kept_columns`."""
    return _encode_rows(map(ResultTable(RESULT_TYPES[task], kept_columns).flatten_result, results))


def _encode_rows(rows: Iterable[Iterable[Any]]) -> bytes:
    buffer = io.StringIO()
    csv.writer(buffer).writerows(map(sanitize_csv_cell, row) for row in rows)
    return buffer.getvalue().encode()
