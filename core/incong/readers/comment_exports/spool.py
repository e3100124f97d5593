"""Temporary storage that makes any input, including a pipe, readable more than once."""

from collections.abc import Iterable, Iterator
from itertools import batched, chain

from incong.errors import IncongError
from incong.utils.disk_list import DiskBackedList


class InputSpool[Item]:
    """Stores `items` on disk in batches of `batch_size`, up to the first `IncongError`."""

    def __init__(self, items: Iterable[Item], batch_size: int = 1) -> None:
        self._error: IncongError | None = None
        try:
            self._batches = DiskBackedList(batched(self._defer_error(items), batch_size, strict=False))
        except OSError as error:
            raise IncongError(f"Cannot store the comments in a temporary file: {error}. Set TMPDIR.") from error

    def __iter__(self) -> Iterator[Item]:
        return chain.from_iterable(self._batches)

    def raise_deferred_error(self) -> None:
        """Raise the error that ended the input, if any. The items before it are valid, so use them first."""
        if self._error:
            raise self._error

    def _defer_error(self, items: Iterable[Item]) -> Iterator[Item]:
        try:
            yield from items
        except IncongError as error:
            self._error = error
