"""Excel workbooks."""

import logging
import warnings
import zipfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing
from functools import cache, partial
from itertools import islice
from typing import IO, Any

from incong.errors import RowError
from incong.readers.columns import ColumnMapper
from incong.readers.file_types import create_unsupported_type_error
from incong.readers.limits import validate_blank_count, validate_expansion
from incong.readers.schema import Record
from incong.readers.stream import Stream
from incong.readers.tables import HEADER_SEARCH_ROWS, iter_records_by_header, select_probable_header

log = logging.getLogger(__name__)
type NumberedRows = Iterator[tuple[int, tuple[Any, ...]]]


def read_workbook_records(stream: Stream, mapper: ColumnMapper) -> Iterator[Record]:
    """Yield the rows of every visible sheet of `stream` that has the columns that `mapper` requires."""
    with stream.open_seekable() as file, stream.translate_parser_errors("an Excel workbook"), ExitStack() as stack:
        members = zipfile.ZipFile(file).infolist()
        if not any(member.filename.startswith("xl/") for member in members):
            raise create_unsupported_type_error(stream.name, "a zip archive or a document, not an Excel workbook")
        validate_expansion(stream.name, file.seek(0, 2), sum(member.file_size for member in members))
        # openpyxl loads either values or formulas. Few workbooks need the second, so it is loaded on demand.
        get_formula_workbook = cache(partial(_open_workbook, file, stack, data_only=False))
        unmatched_headers: dict[str, list[str]] = {}
        has_matching_sheet = False
        for sheet in _open_workbook(file, stack, data_only=True).worksheets:
            if sheet.sheet_state != "visible":
                log.warning("Skipped the hidden sheet %r of %s.", sheet.title, stream.name)
                continue
            rows = _iter_numbered_rows(sheet, stream.name)
            if not (header := _find_header(rows, mapper)):
                continue
            if mapper.has_required_columns(header):
                has_matching_sheet = True
                formula_rows = _iter_formula_rows(get_formula_workbook, sheet.title, stream.name)
                source_name = f"{stream.name}, sheet {sheet.title!r}"
                values = _iter_row_values(source_name, rows, formula_rows, _get_required_indices(header, mapper))
                records = (Record(value, row_number, sheet.title) for row_number, value in values)
                yield from iter_records_by_header(source_name, header, records, mapper)
            else:
                unmatched_headers[sheet.title] = header
        if unmatched_headers and not has_matching_sheet:
            mapper.validate_header(stream.name, select_probable_header(list(unmatched_headers.values())))
        for title in unmatched_headers:
            log.warning("Skipped sheet %r of %s, which lacks the required columns.", title, stream.name)


def _open_workbook(file: IO[bytes], stack: ExitStack, data_only: bool) -> Any:
    from openpyxl import load_workbook

    with warnings.catch_warnings(action="ignore"):  # The warnings concern styles, which are not read.
        return stack.enter_context(closing(load_workbook(file, read_only=True, data_only=data_only, keep_links=False)))


def _iter_numbered_rows(sheet: Any, source_name: str) -> NumberedRows:
    sheet.reset_dimensions()  # Some programs declare dimensions that exclude rows.
    blank_count = 0
    for row_number, cells in enumerate(sheet.iter_rows(), 1):
        if cells:
            yield row_number, cells
        else:
            blank_count += 1
            validate_blank_count(source_name, blank_count, row_number)


def _iter_formula_rows(get_workbook: Callable[[], Any], title: str, source_name: str) -> NumberedRows:
    yield from _iter_numbered_rows(get_workbook()[title], source_name)


def _find_header(rows: NumberedRows, mapper: ColumnMapper) -> list[str]:
    """Consume `rows` up to the header and return it. If none matches, return the probable one, or []."""
    texts = (["" if value is None else str(value).strip() for value in _get_values(cells)] for _, cells in rows)
    leading_rows = []
    for names in islice(filter(any, texts), HEADER_SEARCH_ROWS):
        if mapper.has_required_columns(names):
            return names
        leading_rows.append(names)
    return select_probable_header(leading_rows) if leading_rows else []


def _get_required_indices(header: list[str], mapper: ColumnMapper) -> list[int]:
    field_columns = mapper.get_layout(tuple(header)).field_columns
    fields = {field for group in mapper.schema.required for field in group} & field_columns.keys()
    return sorted(header.index(field_columns[field]) for field in fields)


def _iter_row_values(
    source_name: str, rows: NumberedRows, formula_rows: NumberedRows, required_indices: list[int]
) -> Iterator[tuple[int, list[Any] | RowError]]:
    """Yield each row's number and values, or a `RowError` if a required cell is a formula with no usable result."""
    for row_number, cells in rows:
        required_cells = [cells[index] for index in required_indices if index < len(cells)]
        invalid_cells = [cell for cell in required_cells if cell.data_type == "e"]
        # For a formula that was never calculated, openpyxl stores no value and XlsxWriter stores 0.
        if suspects := [cell for cell in required_cells if hasattr(cell, "column") and cell.value in (None, 0)]:
            formulas = next(formulas for number, formulas in formula_rows if number == row_number)
            invalid_cells += [c for c in suspects if c.data_type == "n" and formulas[c.column - 1].data_type == "f"]
        if invalid_cells:
            message = (
                f"{source_name}, cell {invalid_cells[0].coordinate} is a formula with an error or no saved result. "
                "Recalculate and save the workbook or, if the cell is text that starts with '=', format it as text."
            )
            yield row_number, RowError(message, "formula_no_value")
        else:
            yield row_number, _get_values(cells)


def _get_values(cells: tuple[Any, ...]) -> list[Any]:
    from openpyxl.utils.escape import unescape

    values = (None if cell.data_type == "e" else cell.value for cell in cells)
    return [unescape(value) if isinstance(value, str) else value for value in values]
