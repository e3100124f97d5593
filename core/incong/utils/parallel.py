"""An ordered map that starts worker processes once its input is large enough to repay them."""

import logging
import multiprocessing
import os
import sys
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from itertools import chain

from incong.errors import IncongError
from incong.utils.idle_timeout import PAUSE
from incong.utils.process_pool import (
    CapturedError,
    ProcessPool,
    SerializationError,
    StartMethod,
    capture_iteration_error,
    is_pool_worker,
    raise_if_captured,
)

log = logging.getLogger(__name__)
MAX_DEFAULT_WORKERS = 16
"""One process cannot read input fast enough for more."""


def map_in_processes[Item, Output](
    function: Callable[[Item], Output],
    items: Iterable[Item],
    workers: int | None = None,
    *,
    max_serial_items: int = 1,
    warm_up: bool = False,
    start_method: StartMethod = "fork",
) -> Iterator[Output]:
    """Yield `function(item)` for each of `items`, in order, using `workers` processes (default: one for each core).

    A run of at most `max_serial_items` items, ended by a `PAUSE` or by the input, is mapped in this process. With
    `warm_up`, so is the first item, so that forked workers share what it loads. `start_method` is as in `ProcessPool`.
    """
    remaining = capture_iteration_error(items)
    buffered: list[Item | CapturedError] = []
    for item in remaining:
        if item is not PAUSE:
            buffered.append(item)
        if item is PAUSE or warm_up:
            yield from (function(raise_if_captured(value)) for value in buffered)
            buffered, warm_up = [], False
        elif len(buffered) > max_serial_items:
            break
    unmapped = (raise_if_captured(value) for value in chain(buffered, remaining))
    if len(buffered) > max_serial_items and (worker_count := get_worker_count(workers)) > 1:
        try:
            pool = ProcessPool(function, worker_count, start_method)
        except SerializationError as error:
            log.warning("%s Using one process.", error)
        else:
            with closing(pool):
                yield from pool.map(unmapped)
            return
    yield from (function(item) for item in unmapped if item is not PAUSE)


def get_worker_count(requested: int | None = None) -> int:
    """Return `requested`, or the number of cores. It is 1 on a GPU, outside Linux, and inside any child process."""
    if requested is not None and requested < 1:
        raise IncongError(f"workers must be at least 1, not {requested}.")
    uses_gpu = "torch" in sys.modules and sys.modules["torch"].cuda.is_initialized()
    if sys.platform != "linux" or uses_gpu or is_worker_process() or multiprocessing.current_process().daemon:
        return 1
    if requested:
        return requested
    from joblib import cpu_count  # Unlike the standard library's, it reads a container's CPU quota.

    return min(cpu_count(), MAX_DEFAULT_WORKERS)


def get_safe_start_method() -> StartMethod:
    """Return "spawn" if another thread is running, since a forked worker would inherit its locks, and else "fork"."""
    return "fork" if threading.active_count() == 1 else "spawn"


def is_worker_process() -> bool:
    """Return whether this process is a pool or Ray worker, in which a library should use one thread."""
    return is_pool_worker() or multiprocessing.parent_process() is not None or "RAY_JOB_ID" in os.environ
