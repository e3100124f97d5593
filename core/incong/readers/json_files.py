"""JSON Lines, and JSON documents, whose top-level arrays are streamed."""

import json
import re
from collections.abc import Iterator
from typing import Any

import orjson

from incong.errors import IncongError, RowError
from incong.readers.charsets import ENCODING_HELP
from incong.readers.columns import ColumnMapper
from incong.readers.json_layouts import extract_records
from incong.readers.limits import (
    MAX_DOCUMENT_CHARACTERS,
    MAX_JSON_CONTAINERS,
    MAX_NESTING_DEPTH,
    MAX_RECORD_CHARACTERS,
)
from incong.readers.schema import Record
from incong.readers.stream import Stream
from incong.readers.values import SURROGATE

# Unlike orjson, it accepts NaN, unpaired surrogates, raw tabs and integers of any size, all of which scrapers write.
_LENIENT_DECODER = json.JSONDecoder(strict=False)
_DEPTH_ERROR = f"nested more than {MAX_NESTING_DEPTH} levels deep, which is the limit."
_CONTAINER_ERROR = f"a JSON value of over {MAX_JSON_CONTAINERS:,} objects and arrays, which is the limit."
_STREAMING_HELP = "Save the rows as a top-level array or as JSON Lines."
_DOCUMENT_START = re.compile(r'\s*+(?:\[\s*+(?:[{\]]|$)|\{[ \t\r]*+\n\s*+")')
_TOKEN_START = re.compile(r"[^\s,\ufeff]")


def read_json_records(stream: Stream, mapper: ColumnMapper) -> Iterator[Record]:
    """Yield the records of the JSON document `stream`, numbered by position."""
    values = (record for value in JsonValueReader(stream) for record in extract_records(value, mapper))
    return (Record(value, position) for position, value in enumerate(values, 1))


def read_json_line_records(stream: Stream, mapper: ColumnMapper) -> Iterator[Record]:
    """Yield the records of the JSON Lines `stream`, numbered by line."""
    if _DOCUMENT_START.match(stream.head_text):
        yield from read_json_records(stream, mapper)
        return
    lines = stream.iter_lines("surrogateescape")
    for line_number, line in enumerate(lines, 1):
        try:
            if len(line) > MAX_RECORD_CHARACTERS:
                while line[-1] not in "\r\n":
                    line = next(lines, "\n")
                raise RowError(f"longer than {MAX_RECORD_CHARACTERS:,} characters, which is the limit.", "too_long")
            if not line.isspace():
                for value in extract_records(_parse_line(line), mapper):
                    yield Record(value, line_number)
        except RowError as error:
            yield Record(RowError(f"{stream.name}, line {line_number} is {error}", error.code), line_number)


def _has_too_many_containers(text: str) -> bool:
    """An empty object takes 3 characters in `text` and 70 bytes in memory, so a length limit is not sufficient."""
    return len(text) > MAX_JSON_CONTAINERS and text.count("{") + text.count("[") > MAX_JSON_CONTAINERS


def _parse_line(line: str) -> Any:
    if _has_too_many_containers(line):
        raise RowError(f"{_CONTAINER_ERROR} {_STREAMING_HELP}", "too_long")
    try:
        value = orjson.loads(line)
        # orjson rounds an integer beyond 64 bits to a float, which would corrupt a long id.
        if type(value) is not dict or not any(type(item) is float and abs(item) > 9e18 for item in value.values()):
            return value
    except orjson.JSONDecodeError:
        if SURROGATE.search(line):
            raise RowError(f"not text in the file's encoding. {ENCODING_HELP}", "bad_encoding") from None
    try:
        return _LENIENT_DECODER.decode(line.strip().removeprefix("\ufeff").removesuffix(","))
    except RecursionError:
        raise RowError(_DEPTH_ERROR, "too_deep") from None
    except ValueError as error:
        reason = f"{error.msg}, character {error.pos + 1}" if isinstance(error, json.JSONDecodeError) else error
        raise RowError(f"not valid JSON ({reason}).", "bad_json") from None


class JsonValueReader:
    """Iterates over the top-level values and array items of `stream`, buffering one at a time."""

    def __init__(self, stream: Stream) -> None:
        self._name, self._file = stream.name, stream.open_text()
        self._buffer, self._position, self._discarded_line_count = "", 0, 0

    def __iter__(self) -> Iterator[Any]:
        in_array = False
        while character := self._seek_token():
            if character == ("]" if in_array else "["):
                in_array, self._position = not in_array, self._position + 1
            else:
                yield self._decode_value()
        if in_array:
            raise IncongError(f"{self._name} is truncated: it ends before its JSON array does.")

    def _seek_token(self) -> str:
        """Skip whitespace and commas, and return the next character, or "" at the end of the file."""
        while not (match := _TOKEN_START.search(self._buffer, self._position)):
            self._position = len(self._buffer)
            if not self._extend_buffer():
                return ""
        self._position = match.start()
        return match[0]

    def _decode_value(self) -> Any:
        while True:
            try:
                value, end = _LENIENT_DECODER.raw_decode(self._buffer, self._position)
                # A number may continue in the next chunk.
                if isinstance(value, int | float) and end == len(self._buffer) and self._extend_buffer():
                    continue
            except RecursionError:
                raise IncongError(f"{self._name} is {_DEPTH_ERROR}") from None
            except json.JSONDecodeError as error:
                is_incomplete = error.msg.startswith("Unterminated") or error.pos > len(self._buffer) - 16
                line_number = self._discarded_line_count + error.lineno
                if is_incomplete and self._extend_buffer():
                    continue
                raise IncongError(f"{self._name}, line {line_number} is not valid JSON ({error.msg}).") from None
            except UnicodeError:
                raise
            except ValueError as error:
                raise IncongError(f"{self._name} is not valid JSON ({error}).") from None
            self._position = end
            return value

    def _extend_buffer(self) -> bool:
        """Append the next chunk to the unconsumed text, and return whether there was one."""
        pending = self._buffer[self._position :]
        if len(pending) >= MAX_DOCUMENT_CHARACTERS:
            raise IncongError(
                f"{self._name} holds one JSON value of over {MAX_DOCUMENT_CHARACTERS:,} characters, which is the "
                f"limit. {_STREAMING_HELP}"
            )
        # The value is parsed again from its start after each chunk, so the buffer grows geometrically.
        chunk_length = min(max(1 << 18, 3 * len(pending)), MAX_DOCUMENT_CHARACTERS - len(pending))
        if not (chunk := self._file.read(chunk_length)):
            return False
        self._discarded_line_count += self._buffer.count("\n", 0, self._position)
        self._buffer, self._position = pending + chunk, 0
        if _has_too_many_containers(self._buffer):
            raise IncongError(f"{self._name} holds {_CONTAINER_ERROR} {_STREAMING_HELP}")
        return True
