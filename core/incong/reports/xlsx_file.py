"""The xlsx report: the results on one sheet, and the summary on another."""

import re
from collections.abc import Iterable
from itertools import chain, islice
from typing import Any, BinaryIO

from openpyxl import Workbook
from openpyxl.cell import WriteOnlyCell
from openpyxl.styles import Font
from openpyxl.utils import get_column_letter

from incong.reports.layouts import RESULT_TYPES
from incong.reports.summary import ResultSummary
from incong.reports.table import ResultTable
from incong.results import Result
from incong.utils.escaping import format_cell_text

MAX_SHEET_ROWS = 1_048_575
"""Excel's row limit, minus the header."""
_MAX_EXACT_INTEGER = 10**15 - 1
_WIDE_COLUMNS = frozenset({"headline", "comment", "reasons", "reason", "evidence", "sentences", "notes"})
# Excel decodes `_x0041_` as "A" unless the first underscore is itself escaped.
_ESCAPE_PREFIX = re.compile(r"_(?=x[0-9A-Fa-f]{4}_)")


def write_xlsx(task: str, results: Iterable[Result], summary: ResultSummary, output: BinaryIO) -> None:
    """Write the `results` of `task` and their `summary` to `output`. Rows past Excel's limit continue on new sheets."""
    table = ResultTable(RESULT_TYPES[task], summary.kept_columns)
    workbook = Workbook(write_only=True)
    rows = map(table.flatten_result, results)
    _add_result_sheet(workbook, "Results", table.header, islice(rows, MAX_SHEET_ROWS))
    for sheet_number, first_row in enumerate(rows, 2):
        sheet_rows = chain([first_row], islice(rows, MAX_SHEET_ROWS - 1))
        _add_result_sheet(workbook, f"Results {sheet_number}", table.header, sheet_rows)
    sheet = workbook.create_sheet("Summary")
    for line in summary.format_lines(task):
        sheet.append([_create_text_cell(sheet, line)])
    workbook.save(output)


def _add_result_sheet(workbook: Workbook, title: str, header: list[str], rows: Iterable[list[Any]]) -> None:
    sheet = workbook.create_sheet(title)
    sheet.freeze_panes = "A2"
    for number, name in enumerate(header, 1):
        sheet.column_dimensions[get_column_letter(number)].width = 60 if name in _WIDE_COLUMNS else 18
    header_cells = [_create_text_cell(sheet, name) for name in header]
    for cell in header_cells:
        cell.font = Font(name="Calibri", size=11, bold=True)
    sheet.append(header_cells)
    row_count = 1
    for row in rows:
        sheet.append([_convert_value(sheet, value) for value in row])
        row_count += 1
    sheet.auto_filter.ref = f"A1:{get_column_letter(len(header))}{row_count}"


def _convert_value(sheet: Any, value: Any) -> Any:
    if value is None or value == "":
        return None
    if isinstance(value, int) and abs(value) > _MAX_EXACT_INTEGER:  # Excel would round a longer id.
        value = str(value)
    return value if isinstance(value, int | float) else _create_text_cell(sheet, value)


def _create_text_cell(sheet: Any, value: Any) -> Any:
    cell = WriteOnlyCell(sheet, _ESCAPE_PREFIX.sub("_x005F_", format_cell_text(value)))
    cell.data_type = "s"  # openpyxl infers a formula from "=1+1" and an error from "#N/A".
    return cell
