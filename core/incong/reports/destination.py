"""Validation of a report's output path, and inference of the format from its suffix."""

import os
import stat
import sys
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import IO, Any

from incong.errors import IncongError

_FORMATS_BY_SUFFIX = {
    **dict.fromkeys((".jsonl", ".ndjson", ".json"), "jsonl"),
    **dict.fromkeys((".html", ".htm"), "html"),
    ".csv": "csv",
    ".xlsx": "xlsx",
}
_UNSUPPORTED_SUFFIXES = (".xls", ".xlsm", ".ods", ".parquet", ".tsv", ".pdf", ".docx", ".xml", ".zip")
_NON_MODEL_SUFFIXES = (".jsonl", ".csv", ".xlsx", ".html")


def infer_format(output: Path | None) -> str:
    """Return the report format for the suffix of `output`; the default is text."""
    suffix = Path(output.name.lower().removesuffix(".gz")).suffix if output else ""
    if suffix in _UNSUPPORTED_SUFFIXES:
        raise IncongError(f"Reports are not written as {suffix}. Name a .csv, .xlsx, .jsonl, .html or .txt file.")
    return _FORMATS_BY_SUFFIX.get(suffix, "text")


def is_stream(output: Path) -> bool:
    """Return whether `output` is a pipe or device, such as /dev/stdout, which must be written to and not replaced."""
    return output.exists() and (not output.is_file() or _is_same_file(output.stat(), _stat_file(sys.stdout)))


def validate_output_path(output: Path | None, inputs: Iterable[Path | str]) -> None:
    """Raise `IncongError` if `output` is one of `inputs` or a model file. `None` and `-` are the standard streams."""
    if output and output.is_dir():
        raise IncongError(f"{output} is a directory. Name a file with -o.")
    if (output_stat := _stat_file(output or sys.stdout)) is None or not stat.S_ISREG(output_stat.st_mode):
        return
    if any(_is_same_file(output_stat, _stat_file(sys.stdin if name == "-" else Path(name))) for name in inputs):
        raise IncongError(f"{output or 'Standard output'} is also an input. Write the report to another file.")
    if output and output.resolve().with_name("model.json").exists() and output.suffix not in _NON_MODEL_SUFFIXES:
        raise IncongError(f"{output} belongs to a model. Write the report to another file.")


def _stat_file(file: Path | IO[Any] | None) -> os.stat_result | None:
    with suppress(OSError, ValueError, AttributeError):
        return file.stat() if isinstance(file, Path) else os.fstat(file.fileno())  # type: ignore[union-attr]
    return None


def _is_same_file(first: os.stat_result, second: os.stat_result | None) -> bool:
    return second is not None and os.path.samestat(first, second)
