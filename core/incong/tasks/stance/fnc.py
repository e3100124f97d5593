"""The Fake News Challenge's files: a table of headlines with body ids, a table of bodies, and the submission."""

import csv
import io
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any, BinaryIO

from incong.errors import IncongError, RowError
from incong.preprocessing.rows import iter_valid_items
from incong.readers.reader import read_rows
from incong.readers.schema import BODY, COMMON, HEADLINE, ReadOptions, Row, Schema, Source
from incong.results import Failure, Result, StanceResult
from incong.utils.escaping import sanitize_csv_cell
from incong.utils.identifiers import normalize_id

_FIELDS = {**COMMON, **HEADLINE, "body_id": (), "label": ("stance", "labels", "target")}
ROWS = Schema({**_FIELDS, **BODY}, required=(("headline",), ("body", "paragraphs", "body_id")))
HEADLINES = Schema(_FIELDS, required=(("headline",), ("body_id",)))
_BODIES = Schema({"body_id": ("id",), **BODY}, required=(("body_id",), ("body", "paragraphs")))


def get_headline_options(read: ReadOptions) -> ReadOptions:
    """Return `read` for the first table, which has no body column."""
    return replace(read, columns={field: name for field, name in read.columns.items() if field not in BODY})


class BodyTable:
    def __init__(self, path: str | Path, read: ReadOptions | None = None) -> None:
        read = read or ReadOptions()
        self.name = Path(path).name
        self._by_id: dict[str | None, Row] = {}
        columns = {field: name for field, name in read.columns.items() if field in _BODIES.fields}
        for row in iter_valid_items(read_rows([path], _BODIES, ReadOptions(columns, encoding=read.encoding)), dict):
            if key := normalize_id(row.get("body_id")):
                body = {field: row[field] for field in BODY if field in row}
                if self._by_id.setdefault(key, body) != body:
                    raise IncongError(f"{path} has two different bodies with the id {key!r}.")

    def join_body(self, row: Row) -> Row:
        if (key := normalize_id(row.get("body_id"))) not in self._by_id:
            message = f"{self.name} has no body with the id {key!r}." if key else "The row has no Body ID."
            raise RowError(message, "unknown_body")
        return row | self._by_id[key]


def read_paired_rows(inputs: Iterable[Source], bodies: str | Path, read: ReadOptions | None = None) -> Iterator[Any]:
    """Yield the rows of `inputs` joined to `bodies`, or a `RowError` for a row with no body."""
    read = read or ReadOptions()
    table = BodyTable(bodies, read)
    for row in read_rows(inputs, HEADLINES, get_headline_options(read)):
        try:
            if isinstance(row, Failure):
                raise RowError(row.error, row.code)
            joined = table.join_body(row)
            yield joined.pop("extra", {}) | {read.columns.get(field, field): value for field, value in joined.items()}
        except RowError as error:
            yield error


def write_submission(results: Iterable[Result], out: BinaryIO, inputs: Iterable[str] = ()) -> None:
    """Write `results` to `out`. An unscored row is empty, so that the other rows keep their positions."""
    untrimmed = _read_untrimmed_headlines(inputs)
    text = io.TextIOWrapper(out, "utf-8", newline="")
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(["Headline", "Body ID", "Stance"])
    for result in results:
        if isinstance(result, StanceResult):
            headline = untrimmed.get(result.headline, result.headline)
            cell = (
                headline
                if sanitize_csv_cell(single_line := headline.replace("\r", "")) == single_line
                else sanitize_csv_cell(headline)
            )
            writer.writerow([cell, sanitize_csv_cell(result.body_id or result.id), result.stance])
        else:
            writer.writerow(["", "", ""])
    text.detach()


def _read_untrimmed_headlines(inputs: Iterable[str]) -> dict[str, str]:
    """The reader trims cells, but the challenge's scorer needs each headline back exactly, and one ends in a space."""
    untrimmed: dict[str, str] = {}
    for path in map(Path, inputs):
        if path.suffix.lower() == ".csv" and path.is_file():
            with path.open(encoding="utf-8-sig", errors="replace", newline="") as lines:
                untrimmed |= {row[0].strip(): row[0] for row in csv.reader(lines) if row and row[0] != row[0].strip()}
    return untrimmed
