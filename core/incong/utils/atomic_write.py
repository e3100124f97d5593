"""Staged output: it is written beside its target under a lock, then renamed, so that no reader sees part of it."""

import hashlib
import os
import shutil
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Self

from incong.errors import IncongError

LOCK_FILE = "lock"
_WEIGHT_PATTERNS = ("*.safetensors", "*.skops")
_MAX_NAME_CHARACTERS = 60


class StagingDirectory:
    """A context manager that reserves `target` for one job, and holds its unfinished files in `path`.

    `path` is by default a hidden sibling of `target`. It is removed on exit, unless the job failed and `is_resumable`.
    """

    def __init__(self, target: Path, path: Path | None = None) -> None:
        from filelock import FileLock

        self.target = target.resolve()
        self.path = path or self.target.with_name(f".{_shorten_name(self.target.name)}.partial")
        self._lock = FileLock(self.path / LOCK_FILE, blocking=False)

    def __enter__(self) -> Self:
        try:
            self.path.mkdir(parents=True, exist_ok=True)
            self._lock.acquire()
        except TimeoutError as error:
            raise IncongError(f"Another job is writing {self.target}.") from error
        except OSError as error:
            raise IncongError(f"Cannot write in {self.path.parent}: {error.strerror}.") from error
        try:
            self.prepare()
        except BaseException:
            self._release(keep_files=self.is_resumable())
            raise
        return self

    def __exit__(self, error_type: type[BaseException] | None, *_: object) -> None:
        self._release(keep_files=error_type is not None and self.is_resumable())

    def prepare(self) -> None:
        """Validate or restore what an earlier job left in `path`. It is called with the lock held."""

    def is_resumable(self) -> bool:
        """Return whether `path` holds work that a later job can resume."""
        return False

    def _release(self, keep_files: bool) -> None:
        if not keep_files:
            shutil.rmtree(self.path, ignore_errors=True)
        self._lock.release()


def validate_output_directory(directory: Path, overwrite: bool, marker: str = "model.json") -> None:
    """Require `directory` to be missing or empty or, with `overwrite`, an earlier output that has the file `marker`."""
    if not directory.exists() or (directory.is_dir() and not any(directory.iterdir())):
        return
    if not (directory / marker).is_file():
        raise IncongError(f"{directory} holds other files. Choose a new or empty directory with -o.")
    if not overwrite:
        raise IncongError(f"{directory} exists already. Choose another with -o, or replace it with --force.")


def write_directory_atomically(
    directory: Path, write_files: Callable[[Path], None], replaced: Sequence[str] = _WEIGHT_PATTERNS
) -> None:
    """Call `write_files` on an empty directory, then rename that to `directory`.

    Existing files in `directory` are kept, unless they are written again or match a glob pattern in `replaced`.
    """
    directory = directory.resolve()
    directory.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=f".{_shorten_name(directory.name)}-", dir=directory.parent) as temporary:
        staged, backup = Path(temporary, "staged"), Path(temporary, "backup")
        staged.mkdir()
        write_files(staged)
        for path in staged.iterdir():
            if path.is_file():  # safetensors creates files with mode 0600.
                path.chmod(staged.stat().st_mode & 0o666)
        try:
            if directory.exists():
                _copy_retained_files(directory, staged, replaced)
                directory.rename(backup)
            staged.rename(directory)
        except BaseException:
            if backup.exists() and not directory.exists():
                backup.rename(directory)
            raise


def _copy_retained_files(source: Path, destination: Path, replaced: Sequence[str]) -> None:
    for path in source.iterdir():
        if not os.path.lexists(destination / path.name) and not any(map(path.match, replaced)):
            (shutil.copytree if path.is_dir() else shutil.copy2)(path, destination / path.name)


def _shorten_name(name: str) -> str:
    """Replace the end of a long `name` with its hash, because a file name is limited to 255 bytes."""
    prefix, suffix = name[:_MAX_NAME_CHARACTERS], name[_MAX_NAME_CHARACTERS:]
    return prefix + (suffix and hashlib.sha256(os.fsencode(suffix)).hexdigest()[:4])
