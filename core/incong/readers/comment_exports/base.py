"""The interface of the export readers."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from incong.errors import RowError
from incong.readers.columns import ColumnMapper
from incong.results import Failure

type Json = dict[str, Any]


class ExportRecord(NamedTuple):
    """One comment of an export."""

    record: Json
    """The comment's own columns."""
    fields: Json
    """The field values that the export's structure determines. They override the columns."""


class ExportReader(ABC):
    """Reads the documents of one file in two passes, `scan_document` and then `read_document`."""

    def __init__(self, mapper: ColumnMapper) -> None:
        self.mapper = mapper

    @staticmethod
    @abstractmethod
    def accepts_document(document: Mapping[Any, Any]) -> bool:
        """Return whether `document`, a JSON object or table row, has this reader's layout."""

    def scan_document(self, document: Json) -> None:  # noqa: B027 (optional)
        """Record what reading the other documents requires from `document`."""

    @abstractmethod
    def read_document(self, document: Json) -> Iterator[ExportRecord | RowError | Failure]:
        """Yield the comments in `document`."""

    @abstractmethod
    def iter_notes(self) -> Iterator[str]:
        """Yield what the file lacks, after the second pass. Each note is a predicate that follows the file's name."""


def omit_empty_fields(**fields: Any) -> Json:
    """Return the `fields` that have a value."""
    return {name: value for name, value in fields.items() if value not in (None, "")}
