"""Decided versions as labelled rows for `evaluate` and `train`."""

import codecs
import csv
import io
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any, BinaryIO

import orjson

from incong.errors import IncongError
from incong.readers.schema import Row
from incong.review.queue import LATEST_DECISION_JOIN, QueueFilter
from incong.review.store import Store
from incong.utils.escaping import MAX_CELL_LENGTH, sanitize_csv_cell


def iter_labelled_rows(store: Store, queue_filter: QueueFilter) -> Iterator[Row]:
    """Yield each decided version that matches `queue_filter`, with the text that was read and label 1 if misleading."""
    condition, parameters = replace(queue_filter, all_versions=True).build_condition()
    rows = store.execute(
        f"""SELECT versions.id, headline, body, versions.decision = 'misleading' AS label, lang, outlet, date, url,
            versions.decision, note, decided_at
        FROM versions CROSS JOIN contents USING (id) {LATEST_DECISION_JOIN}
        WHERE versions.decision IS NOT NULL AND {condition} ORDER BY versions.id""",
        parameters,
    )
    return map(dict, rows)


def write_labelled_rows(rows: Iterable[Row], file: BinaryIO, *, as_csv: bool = False) -> Counter[str]:
    """Write `rows` to `file` as JSON Lines or, with `as_csv`, as CSV; return the number with each decision."""
    decision_counts: Counter[str] = Counter()
    for row in rows:
        if not as_csv:
            file.write(orjson.dumps(row, option=orjson.OPT_APPEND_NEWLINE))
        elif len(row["body"].encode("utf-16-le")) >= 2 * MAX_CELL_LENGTH:
            raise IncongError(f"The body of article {row['id']} does not fit in a CSV cell. Export to a .jsonl file.")
        else:
            header = b"" if decision_counts else codecs.BOM_UTF8 + _encode_csv_row(row.keys())
            file.write(header + _encode_csv_row(row.values()))
        decision_counts[row["decision"]] += 1
    if not decision_counts:
        raise IncongError("There is no decision to export. Record one with `incong review set`, or remove a filter.")
    return decision_counts


def _encode_csv_row(values: Iterable[Any]) -> bytes:
    buffer = io.StringIO()
    csv.writer(buffer).writerow(map(sanitize_csv_cell, values))
    return buffer.getvalue().encode()
