"""CSV and TSV, with the delimiter determined from the header."""

import csv
import re
from collections import deque
from collections.abc import Iterator
from contextlib import suppress

from incong.errors import IncongError, RowError
from incong.readers.columns import ColumnMapper
from incong.readers.limits import MAX_RECORD_CHARACTERS
from incong.readers.schema import Record
from incong.readers.stream import Stream
from incong.readers.tables import HEADER_SEARCH_ROWS, iter_records_by_header, select_probable_header

_DELIMITERS = ",\t;|"
_MAX_UNCLOSED_QUOTE_LINES = 1000


def find_header_delimiter(line: str, mapper: ColumnMapper) -> str | None:
    """Return the delimiter with which `line` names the columns that `mapper` requires, if there is one."""
    delimiters = [delimiter for delimiter in _DELIMITERS if mapper.has_required_columns(_split_line(line, delimiter))]
    return max(delimiters, key=lambda delimiter: len(_split_line(line, delimiter)), default=None)


def read_csv_records(stream: Stream, mapper: ColumnMapper) -> Iterator[Record]:
    """Yield the rows of `stream` below the first line that has the columns that `mapper` requires."""
    lines = stream.iter_lines()
    leading_rows: list[list[str]] = []
    hidden_line_count = 0
    for line_number, line in enumerate(lines, 1):
        if line.isspace():
            continue
        if line_number == 1 and line.lower().startswith("sep="):  # Excel does not display this directive.
            hidden_line_count = 1
        elif delimiter := find_header_delimiter(line[:1_000_000], mapper):
            header = _split_line(line, delimiter)
            parser = CsvParser(stream.name, lines, delimiter, len(header), line_number)
            rows = parser.iter_rows(line_number - hidden_line_count)
            yield from iter_records_by_header(stream.name, header, rows, mapper)
            return
        else:
            leading_rows.append(_split_line(line[:1_000_000], max(_DELIMITERS, key=line.count)))
            if len(leading_rows) == HEADER_SEARCH_ROWS:
                break
    if leading_rows:
        mapper.validate_header(stream.name, select_probable_header(leading_rows))


def _split_line(line: str, delimiter: str) -> list[str]:
    with suppress(csv.Error):
        return [cell.strip() for cell in next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))]
    return [line]


class CsvParser:
    """A strict CSV parser that resumes at the second line of a malformed record, so that no later row is lost.

    Args:
        source_name: The input's name, for error messages.
        lines: The lines below the header.
        delimiter: The cell delimiter.
        column_count: The header's number of columns.
        line_number: The number of the line that precedes `lines`.
    """

    def __init__(
        self, source_name: str, lines: Iterator[str], delimiter: str, column_count: int, line_number: int = 0
    ) -> None:
        csv.field_size_limit(max(csv.field_size_limit(), MAX_RECORD_CHARACTERS))
        self.source_name, self.delimiter, self.column_count = source_name, delimiter, column_count
        self._lines, self._line_number = lines, line_number
        self._unread_lines: deque[str] = deque()
        self._record_lines: list[str] = []

    def iter_rows(self, row_number: int = 0) -> Iterator[Record]:
        """Yield the cell list or `RowError` of each non-empty row, counting spreadsheet rows on from `row_number`."""
        empty_row = re.compile(rf'(?:(?:"")?[ \r\n{self.delimiter}])*+(?:"")?')
        while line := self._read_line():
            row_number += 1
            self._line_number += 1
            if not empty_row.fullmatch(line):
                # Each of several concatenated files keeps its byte order mark.
                self._record_lines = [line.removeprefix("\ufeff")]
                yield Record(self._parse_record(), row_number)
                self._line_number += len(self._record_lines) - 1

    def _read_line(self) -> str:
        return self._unread_lines.popleft() if self._unread_lines else next(self._lines, "")

    def _iter_record_lines(self) -> Iterator[str]:
        line, character_count = self._record_lines[0], 0
        while (character_count := character_count + len(line)) <= MAX_RECORD_CHARACTERS:
            yield line
            if not (line := self._read_line()):
                return
            self._record_lines.append(line)
        raise IncongError(
            f"{self._format_location()} starts a row of over {MAX_RECORD_CHARACTERS:,} characters, which is the limit. "
            "Check for an unclosed quotation mark."
        )

    def _parse_record(self) -> list[str] | RowError:
        lines, tab_count = self._record_lines, self.column_count - 1
        try:
            cells = next(
                csv.reader(self._iter_record_lines(), delimiter=self.delimiter, skipinitialspace=True, strict=True)
            )
        except csv.Error:
            return self._parse_first_line()
        if self.column_count == 1 and len(cells) > 1:  # In a single column, a delimiter is part of the text.
            return [lines[0] if len(lines) == 1 else self.delimiter.join(cells)]
        if self.delimiter == "\t" and len(lines) > 1 and all(line.count("\t") == tab_count for line in lines):
            return self._parse_first_line()
        if "".join(cells[self.column_count :]).strip():
            return RowError(
                f"{self._format_location()} has {len(cells)} cells, and the header {self.column_count}. "
                f"Quote each cell that contains {self.delimiter!r}.",
                "bad_csv",
            )
        return cells

    def _parse_first_line(self) -> list[str] | RowError:
        """Handle a record whose quotation marks are not CSV quoting. TSV and single columns need no quoting."""
        line, *other_lines = self._record_lines
        if len(other_lines) >= _MAX_UNCLOSED_QUOTE_LINES:
            raise IncongError(f"{self._format_location()} has an unclosed quotation mark.")
        self._unread_lines.extendleft(reversed(other_lines))
        self._record_lines = [line]
        if self.column_count == 1 and line.count('"') % 2 == 0:
            return [line]
        if self.delimiter == "\t" and len(cells := line.split("\t")) == self.column_count:
            return cells
        problem = "a quotation mark that is unclosed, not doubled, or followed by text before the delimiter"
        return RowError(f"{self._format_location()} has {problem}.", "bad_csv")

    def _format_location(self) -> str:
        return f"{self.source_name}, line {self._line_number}"
