"""Detection of an idle pipe, so that the rows read so far are processed without waiting for a full batch."""

import queue
import threading
import time
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

PAUSE: Any = object()
"""The sentinel that precedes an item that is not yet available."""
_IDLE_TIMEOUT_SECONDS = 0.01
_MAX_CUMULATIVE_WAIT_SECONDS = 0.25
"""Waits below the idle timeout also yield `PAUSE` once they add up to this."""
_END_OF_INPUT = object()


def insert_pause_markers(items: Iterator[Any]) -> Iterator[Any]:
    """Yield `items`, which a background thread reads, with `PAUSE` wherever the idle timeout expires."""
    buffer: queue.Queue[Any] = queue.Queue(64)
    errors: list[BaseException] = []

    def fill_buffer() -> None:
        try:
            for item in items:
                buffer.put(item)
        except BaseException as error:
            errors.append(error)
        buffer.put(_END_OF_INPUT)

    threading.Thread(target=fill_buffer, daemon=True).start()
    item, waited_seconds = buffer.get(), 0.0
    while item is not _END_OF_INPUT:
        yield item
        start_time = time.monotonic()
        with suppress(queue.Empty):
            if waited_seconds < _MAX_CUMULATIVE_WAIT_SECONDS:
                item = buffer.get(timeout=_IDLE_TIMEOUT_SECONDS)
                waited_seconds += time.monotonic() - start_time
                continue
        yield PAUSE
        item, waited_seconds = buffer.get(), 0.0
    if errors:
        raise errors[0]
