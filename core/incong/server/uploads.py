"""Temporary copies of uploaded files, which the readers open by path."""

import logging
import re
import shutil
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from fastapi import UploadFile

from incong.errors import IncongError, RowError
from incong.readers.schema import Row
from incong.results import Failure

_INVALID_NAME_CHARACTERS = re.compile(r'[\x00-\x1f<>:"|?*]|^[. ]+')
_MAX_NAME_BYTES = 240


@dataclass(frozen=True)
class SavedUpload:
    path: Path

    def remove_directory(self, text: str) -> str:
        """Return `text` with the temporary path replaced by the name that the client gave the file."""
        return text.replace(str(self.path), self.path.name)

    def relabel_row(self, row: Row | Failure) -> Row | Failure:
        """Remove the temporary directory from the id, origin and error of `row`, in place, and return it."""
        fields = vars(row) if isinstance(row, Failure) else row
        for values, key in ((fields, "id"), (fields, "error"), (fields.get("origin", {}), "file")):
            if isinstance(values.get(key), str):
                values[key] = self.remove_directory(values[key])
        return row


@contextmanager
def save_upload(upload: UploadFile, warnings: list[str]) -> Iterator[SavedUpload]:
    """Copy `upload` to a file that exists inside the block, and append the block's logged warnings to `warnings`."""
    base_name = re.split(r"[/\\]", upload.filename or "")[-1]
    # The end of the name is kept, because its suffix selects the reader.
    base_name = base_name.encode(errors="replace")[-_MAX_NAME_BYTES:].decode(errors="ignore")
    logger, handler = logging.getLogger("incong"), _ThreadWarningHandler()
    with tempfile.TemporaryDirectory(prefix="incong-") as directory:
        saved = SavedUpload(Path(directory, _INVALID_NAME_CHARACTERS.sub("_", base_name) or "upload"))
        with saved.path.open("wb") as file:
            shutil.copyfileobj(upload.file, file)
        logger.addHandler(handler)
        try:
            yield saved
        except IncongError as error:
            raise RowError(saved.remove_directory(str(error)), getattr(error, "code", "bad_file")) from error
        finally:
            logger.removeHandler(handler)
    warnings.extend(map(saved.remove_directory, dict.fromkeys(handler.messages)))


class _ThreadWarningHandler(logging.Handler):
    """Collects the warnings of the thread that created it; other threads read other clients' files."""

    def __init__(self) -> None:
        super().__init__(logging.WARNING)
        self.thread_id, self.messages = threading.get_ident(), list[str]()

    def emit(self, record: logging.LogRecord) -> None:
        if record.thread == self.thread_id:
            self.messages.append(record.getMessage())
