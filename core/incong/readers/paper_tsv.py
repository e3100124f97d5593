"""The tokenised TSV in which the GHDE authors released their data."""

import re
from collections.abc import Iterator
from typing import Any

from incong.errors import RowError
from incong.readers.columns import ColumnMapper
from incong.readers.csv_files import CsvParser
from incong.readers.schema import Record
from incong.readers.stream import Stream

_COLUMNS = ("id", "headline", "body", "label", "fake_para_len", "fake_para_index", "fake_type")
_FIRST_ROW = re.compile(r"\s*+(?:[^\t\n]*\t){3}(?:[01](?:\t[^\t\n]*){3}(?:\n|$)|label\tfake_para_len\t)")
_TRUNCATED_FIRST_ROW = re.compile(r"\s*+(?:[^\t\n]*\t){2}[^\t\n]*<EOP>")


def is_paper_tsv(stream: Stream) -> bool:
    """Return whether the head of `stream` is in this format."""
    return bool(_FIRST_ROW.match(stream.head_text) or _TRUNCATED_FIRST_ROW.match(stream.head_text))


def read_paper_records(stream: Stream, mapper: ColumnMapper) -> Iterator[Record]:
    """Yield the labelled articles of `stream`."""
    for cells, row_number, _ in CsvParser(stream.name, stream.iter_lines(), "\t", len(_COLUMNS)).iter_rows():
        try:
            if isinstance(cells, RowError):
                raise cells
            if len(cells) != len(_COLUMNS):
                raise RowError(f"{stream.name}, row {row_number} has {len(cells)} cells, not 7.", "bad_csv")
            if cells[3].strip() != "label":
                article = _convert_row(dict(zip(_COLUMNS, map(str.strip, cells), strict=True)))
                yield Record(mapper.rename_fields(article), row_number)
        except RowError as error:
            yield Record(error, row_number)


def _convert_row(cells: dict[str, str]) -> dict[str, Any]:
    paragraphs = [_remove_sentence_markers(text) for text in cells["body"].split("<EOP>")]
    index_strings = re.findall(r"(?<![-\d])\d{1,9}", cells["fake_para_index"]) if cells["label"] == "1" else []
    swapped_indices = set(map(int, index_strings))
    if (max_index := max(swapped_indices, default=0)) >= len(paragraphs):
        raise RowError(f"Row {cells['id']} labels paragraph {max_index}, which its body lacks.", "bad_label")
    return {
        "id": cells["id"],
        "headline": _remove_sentence_markers(cells["headline"].replace("<EOP>", " ")),
        "paragraphs": [text for text in paragraphs if text],
        "label": {"0": 0, "1": 1}.get(cells["label"], cells["label"]),
        "paragraph_labels": [int(index in swapped_indices) for index, text in enumerate(paragraphs) if text],
        "kind": "intact" if cells["label"] == "0" else cells["fake_type"],
    }


def _remove_sentence_markers(text: str) -> str:
    return " ".join(text.replace("<EOS>", " ").split())
