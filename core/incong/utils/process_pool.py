"""A pool of worker processes that apply one function, on `ProcessPoolExecutor`."""

import gc
import io
import multiprocessing
import os
import pickle
import signal
import sys
import threading
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future
from concurrent.futures.process import BrokenProcessPool, ProcessPoolExecutor
from contextlib import contextmanager, nullcontext
from multiprocessing.connection import Connection
from typing import Any, Literal

from incong.errors import IncongError
from incong.utils.idle_timeout import PAUSE

type StartMethod = Literal["fork", "spawn"]
_POLL_SECONDS = 0.1

# These three are set in worker processes only.
_is_worker = False
_is_interruptible = True
_worker_function: Callable[[Any], Any]


class SerializationError(IncongError):
    """A function, or an object that it references, cannot be sent to another process."""


class ProcessPool[Item, Output]:
    """Applies `function` to items on `worker_count` processes. It is thread-safe.

    With `start_method="fork"` workers inherit `function`, which is safe only if no other thread holds a lock that it
    needs. With `"spawn"` they are new interpreters that receive it pickled, and do not import `__main__`.
    Workers exit when the pool is closed or this process dies. If one dies, the next `submit` starts new ones.
    """

    def __init__(self, function: Callable[[Item], Output], worker_count: int, start_method: StartMethod) -> None:
        self.worker_count = worker_count
        self._function = function if start_method == "fork" else serialize_function(function)
        self._context = _get_context(start_method)
        self._cancel_reader, self._cancel_writer = multiprocessing.Pipe(duplex=False)
        self._lock = threading.Lock()
        self._executor = self._create_executor()

    def submit(self, item: Item) -> Future[Output]:
        """Schedule `function(item)`. The future raises `BrokenProcessPool` if a worker dies."""
        with self._lock, nullcontext() if sys.platform == "win32" else _block_interrupts():
            try:
                return self._executor.submit(_call_worker_function, item)
            except BrokenProcessPool:
                self._executor = self._create_executor()
                return self._executor.submit(_call_worker_function, item)

    def map(self, items: Iterable[Item]) -> Iterator[Output]:
        """Yield `function(item)` in input order, with at most two items pending for each worker.

        All pending outputs are yielded at a `PAUSE`, and before an error from `items` is raised. `Executor.map` does
        neither.
        """
        pending: deque[Future[Output]] = deque()
        try:
            for item in capture_iteration_error(items):
                if item is PAUSE or isinstance(item, CapturedError):
                    while pending:
                        yield pending.popleft().result()
                    raise_if_captured(item)
                    continue
                pending.append(self.submit(item))
                while pending and (pending[0].done() or len(pending) >= 2 * self.worker_count):
                    yield pending.popleft().result()
            while pending:
                yield pending.popleft().result()
        except BrokenProcessPool as error:
            raise IncongError("A worker process died. If memory ran out, use fewer with --workers.") from error
        finally:
            for future in pending:
                future.cancel()

    def close(self) -> None:
        """Stop the workers, without waiting for items in progress."""
        if self._cancel_writer.closed:
            return
        with self._cancel_reader, self._cancel_writer:
            self._cancel_writer.send_bytes(b"")
            self._executor.shutdown(cancel_futures=True)

    def _create_executor(self) -> ProcessPoolExecutor:
        arguments = (self._function, os.getpid(), self._cancel_reader)
        return ProcessPoolExecutor(self.worker_count, self._context, _initialize_worker, arguments)


class CapturedError:
    """An exception passed as a value, to be raised once the values before it have been yielded."""

    def __init__(self, error: Exception) -> None:
        self.error = error


def capture_iteration_error[Item](items: Iterable[Item]) -> Iterator[Item | CapturedError]:
    """Yield `items`, then a `CapturedError` if iterating over them raised."""
    try:
        yield from items
    except Exception as error:
        yield CapturedError(error)


def raise_if_captured[Value](value: Value | CapturedError) -> Value:
    """Return `value`, or raise its exception if it is a `CapturedError`."""
    if isinstance(value, CapturedError):
        raise value.error
    return value


def serialize_function(function: Callable[..., Any]) -> bytes:
    """Pickle `function` with all that it references. A lock, such as one around a cache, becomes a new lock."""
    import cloudpickle

    class Pickler(cloudpickle.Pickler):
        def reducer_override(self, value: Any) -> Any:
            return (_create_lock, ()) if isinstance(value, threading.Lock) else super().reducer_override(value)

    buffer = io.BytesIO()
    try:
        Pickler(buffer).dump(function)
    except Exception as error:  # Each extension type raises its own.
        raise SerializationError(f"The model cannot be sent to worker processes: {error}.") from error
    return buffer.getvalue()


def is_pool_worker() -> bool:
    """Return whether this process belongs to a `ProcessPool`."""
    return _is_worker


@contextmanager
def _block_interrupts() -> Iterator[None]:
    """Ctrl-C reaches the whole process group, and only the parent handles it. A new worker inherits this mask."""
    signal_mask = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, signal_mask)


def _create_lock() -> threading.Lock:
    return threading.Lock()


def _get_context(start_method: StartMethod) -> Any:
    if start_method == "fork":
        return multiprocessing.get_context("fork")
    # The standard library's "spawn" imports `__main__` again, which reruns a script that has no main guard.
    from joblib.externals.loky.backend import get_context

    return get_context("loky")


def _initialize_worker(function: Callable[[Any], Any] | bytes, parent_pid: int, cancel_reader: Connection) -> None:
    global _is_worker, _is_interruptible, _worker_function
    from threadpoolctl import threadpool_limits

    _is_worker = True
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    # An inherited handler, such as a server's, would keep the executor from terminating this process.
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    threading.Thread(target=_exit_when_cancelled, args=(parent_pid, cancel_reader), daemon=True).start()
    gc.freeze()  # A collection would copy every page that is shared with the parent.
    # The workers already fill the cores, and OpenMP's threads do not survive a fork.
    os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1", TOKENIZERS_PARALLELISM="false")
    _worker_function = pickle.loads(function) if isinstance(function, bytes) else function
    threadpool_limits(1)
    if "torch" in sys.modules:
        sys.modules["torch"].set_num_threads(1)
    _is_interruptible = False


def _call_worker_function(item: Any) -> Any:
    global _is_interruptible
    _is_interruptible = True
    try:
        return _worker_function(item)
    finally:
        _is_interruptible = False


def _exit_when_cancelled(parent_pid: int, cancel_reader: Connection) -> None:
    """Replaces `kill_workers`, after which the executor waits forever for the rest of a partly sent result."""
    while os.getppid() == parent_pid and not (cancel_reader.poll() and _is_interruptible):
        time.sleep(_POLL_SECONDS)
    os._exit(1)
