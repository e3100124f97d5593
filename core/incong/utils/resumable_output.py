"""Append-only staged output with checkpoints, from which a killed job resumes."""

import hashlib
import json
import logging
import os
import shutil
import time
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any, BinaryIO

from incong import __version__
from incong.errors import IncongError
from incong.utils.atomic_write import LOCK_FILE, StagingDirectory

log = logging.getLogger(__name__)
CHECKPOINT_SECONDS = 0.5


def compute_fingerprint(settings: Any, paths: Iterable[Path]) -> str:
    """Hash `settings` (JSON, or values with a stable `repr`) and the size and modification time of each of `paths`."""
    file_versions = [(str(path.resolve()), path.stat().st_size, path.stat().st_mtime_ns) for path in paths]
    description = json.dumps([__version__, settings, file_versions], sort_keys=True, default=repr)
    return hashlib.sha256(description.encode()).hexdigest()


class ResumableOutput(StagingDirectory):
    """Append-only files for `target`, with a checkpoint of their sizes and of the caller's `state`.

    With `resume`, a checkpoint with the same `fingerprint` is restored. A `fingerprint` of None disables checkpoints.
    """

    def __init__(self, target: Path, fingerprint: str | None, resume: bool = False) -> None:
        super().__init__(target)
        self.fingerprint, self.resume = fingerprint, resume
        self.state: Any = None
        """The state in the restored checkpoint, or None."""
        self._checkpoint_path = self.path / "checkpoint.json"
        self._files: dict[str, BinaryIO] = {}
        self._checkpoint_time = time.monotonic()

    def __exit__(self, error_type: type[BaseException] | None, *_: object) -> None:
        for file in self._files.values():
            with suppress(OSError):  # On a full disk, closing fails as the write did.
                file.close()
        if error_type and self.is_resumable():
            log.warning("The partial output is in %s. Run the same command with --resume to continue.", self.path)
        super().__exit__(error_type)

    def prepare(self) -> None:
        file_sizes = self._restore_checkpoint()
        for path in list(self.path.iterdir()):
            if path.name in file_sizes:
                os.truncate(path, file_sizes[path.name])
                self.get_file(path.name)
            elif path.name != LOCK_FILE and (path != self._checkpoint_path or not file_sizes):
                path.unlink()

    def is_resumable(self) -> bool:
        return self._checkpoint_path.exists()

    def get_file(self, name: str) -> BinaryIO:
        """Return the staged file `name`, open for appending and reading."""
        if name not in self._files:
            self._files[name] = (self.path / name).open("a+b")
        return self._files[name]

    def save_checkpoint(self, state: Any) -> None:
        """Record that the files are complete up to the JSON value `state`, at most once in `CHECKPOINT_SECONDS`."""
        if self.fingerprint and time.monotonic() - self._checkpoint_time >= CHECKPOINT_SECONDS:
            file_sizes = {name: _sync_file(file) for name, file in self._files.items()}
            checkpoint = {"fingerprint": self.fingerprint, "sizes": file_sizes, "state": state}
            temporary_path = self._checkpoint_path.with_suffix(".new")
            with temporary_path.open("wb") as file:
                file.write(json.dumps(checkpoint).encode())
                _sync_file(file)
            temporary_path.replace(self._checkpoint_path)
            self._checkpoint_time = time.monotonic()

    def publish_file(self, name: str, destination: Path) -> None:
        """Rename the staged file `name` to `destination`, keeping the permissions of a file that it replaces."""
        with self.get_file(name) as file:
            _sync_file(file)
        del self._files[name]
        with suppress(FileNotFoundError):
            shutil.copymode(destination, self.path / name)
        (self.path / name).replace(destination.resolve())

    def _restore_checkpoint(self) -> dict[str, int]:
        """Set `state`, and return the size of each file to keep."""
        if not self.is_resumable():
            return {}
        if not self.resume:
            log.warning("Restarting; --resume would have continued the unfinished %s.", self.target.name)
            return {}
        with suppress(OSError, ValueError, KeyError, TypeError):
            checkpoint = json.loads(self._checkpoint_path.read_bytes())
            if checkpoint["fingerprint"] != self.fingerprint:
                raise IncongError(
                    f"The unfinished {self.target.name} was made from other inputs or options. "
                    "Pass the same ones, or omit --resume to restart."
                )
            if all((self.path / name).stat().st_size >= size for name, size in checkpoint["sizes"].items()):
                self.state = checkpoint["state"]
                return checkpoint["sizes"]
        log.warning("Restarting, because the unfinished %s is damaged.", self.target.name)
        return {}


def _sync_file(file: BinaryIO) -> int:
    """Flush `file` to disk, and return its size."""
    file.flush()
    os.fsync(file.fileno())
    return os.fstat(file.fileno()).st_size
