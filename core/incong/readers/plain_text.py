"""Plain text: one article, or one item on each line."""

import re
from collections.abc import Iterator

from incong.errors import IncongError
from incong.readers.columns import ColumnMapper
from incong.readers.limits import MAX_RECORD_CHARACTERS
from incong.readers.schema import Record
from incong.readers.stream import Stream

_LINE_BREAKS = ("\r\n", "\r", "\v", "\f", "\x85", "\u2028", "\u2029")
_MARKDOWN_HEADING = re.compile(r"^#+ +")


def read_text_records(stream: Stream, mapper: ColumnMapper) -> Iterator[Record]:
    """Yield each line of `stream` if the schema requires a single field; otherwise its headline and body."""
    schema = mapper.schema
    if len(schema.required) == 1:
        for line_number, line in enumerate(stream.iter_lines(), 1):
            _validate_length(line, f"{stream.name}, line {line_number}")
            if text := line.removeprefix("\ufeff").strip():
                yield Record(mapper.rename_fields({schema.required[0][0]: text}), line_number)
        return
    if not {"headline", "body"} <= schema.fields.keys():
        raise IncongError(f"{stream.name} is plain text, and this command requires a table or JSON.")
    text = stream.open_text().read(MAX_RECORD_CHARACTERS + 1)
    _validate_length(text, stream.name)
    if text.strip():
        for line_break in _LINE_BREAKS:
            text = text.replace(line_break, "\n")
        headline, _, body = text.strip().partition("\n")
        article = {"headline": _MARKDOWN_HEADING.sub("", headline).strip(), "body": body.strip()}
        yield Record(mapper.rename_fields({"id": stream.path and stream.name, **article}))


def _validate_length(text: str, location: str) -> None:
    if len(text) > MAX_RECORD_CHARACTERS:
        raise IncongError(f"{location} has over {MAX_RECORD_CHARACTERS:,} characters, the limit for one record.")
