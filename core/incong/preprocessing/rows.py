"""Row handling that all tasks share."""

import logging
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping

from incong.errors import RowError
from incong.results import Failure

log = logging.getLogger(__name__)


def iter_valid_items[R, T](rows: Iterable[R | Failure], parse_row: Callable[[R], T]) -> Iterator[T]:
    """Yield `parse_row(row)` for each of `rows`, skipping `Failure` rows and rows for which it raises `RowError`.

    After the last row, one warning per error code gives the number of skipped rows and the first of them.
    """
    skipped_counts = Counter[str]()
    first_errors: dict[str, str] = {}
    for row in rows:
        if isinstance(row, Failure):
            code, row_id, message = row.code, row.id, row.error
        else:
            try:
                item = parse_row(row)
            except RowError as error:
                code, row_id, message = error.code, row.get("id", "") if isinstance(row, Mapping) else "", str(error)
            else:
                yield item
                continue
        skipped_counts[code] += 1
        first_errors.setdefault(code, f"row {row_id!r}: {message}")
    for code, count in skipped_counts.items():
        log.warning("Skipped %s row(s), such as %s", f"{count:,}", first_errors[code])
