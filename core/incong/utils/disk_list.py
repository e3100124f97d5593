"""A list stored on disk, so that a corpus or a set of batches may be larger than memory."""

import os
import pickle
import tempfile
import weakref
from array import array
from collections.abc import Iterable, Sequence
from typing import Any


class DiskBackedList[Item](Sequence[Item]):
    """An append-only sequence, initially `items`. Pickle is safe here: only this process writes the unnamed file."""

    def __init__(self, items: Iterable[Item] = ()) -> None:
        self._file = tempfile.TemporaryFile()  # noqa: SIM115 (closed with the object)
        weakref.finalize(self, self._file.close)
        self._offsets = array("q", [0])
        self.extend(items)

    def extend(self, items: Iterable[Item]) -> None:
        self._file.seek(0, os.SEEK_END)
        for item in items:
            self._offsets.append(self._offsets[-1] + self._file.write(pickle.dumps(item, pickle.HIGHEST_PROTOCOL)))
        self._file.flush()

    def __len__(self) -> int:
        return len(self._offsets) - 1

    def __getitem__(self, key: Any) -> Any:
        if isinstance(key, slice):
            return [self[index] for index in range(len(self))[key]]
        index = range(len(self))[key]
        start, end = self._offsets[index], self._offsets[index + 1]
        if hasattr(os, "pread"):  # Forked workers share the file offset.
            return pickle.loads(os.pread(self._file.fileno(), end - start, start))
        self._file.seek(start)
        return pickle.loads(self._file.read(end - start))
