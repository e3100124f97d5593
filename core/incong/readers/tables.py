"""Header handling that CSV files and worksheets share."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import zip_longest

from incong.errors import RowError
from incong.readers.columns import ColumnMapper
from incong.readers.limits import validate_blank_count
from incong.readers.schema import Record

HEADER_SEARCH_ROWS = 50
_MAX_COLUMN_NAME_CHARACTERS = 60


def select_probable_header(rows: Sequence[list[str]]) -> list[str]:
    """Return the probable header among the leading `rows` of a table in which no row has the required columns."""
    candidates = [row for row in rows[:5] if all(len(cell) <= _MAX_COLUMN_NAME_CHARACTERS for cell in row)]
    return max(candidates, key=lambda row: sum(map(bool, row)), default=rows[0])


def iter_records_by_header(
    source_name: str, header: list[str], rows: Iterable[Record], mapper: ColumnMapper
) -> Iterator[Record]:
    """Key the cell list of each of `rows` by `header`, skipping blank rows and repetitions of the header."""
    mapper.validate_header(source_name, header)
    names = _deduplicate_names(header)
    skipped_count = 0
    for row_count, record in enumerate(rows, 1):
        if isinstance(record.value, RowError):
            yield record
            continue
        cells = [cell.strip() if isinstance(cell, str) else cell for cell in record.value]
        if cells != header and any(cell not in ("", None) for cell in cells):
            yield Record(dict(zip_longest(names, cells[: len(names)])), record.row, record.sheet)
        else:
            skipped_count += 1
            validate_blank_count(source_name, skipped_count, row_count)


def _deduplicate_names(header: list[str]) -> list[str]:
    names, counts = [], Counter[str]()
    for position, name in enumerate(header, 1):
        counts[name] += 1
        names.append(f"column_{position}" if not name else name if counts[name] == 1 else f"{name}_{counts[name]}")
    return names
