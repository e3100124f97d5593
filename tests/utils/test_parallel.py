import multiprocessing
import os
import signal
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from itertools import count, islice

import pytest

from incong.errors import IncongError, RowError
from incong.utils.idle_timeout import PAUSE
from incong.utils.parallel import get_safe_start_method, get_worker_count, is_worker_process, map_in_processes
from incong.utils.process_pool import ProcessPool


@pytest.fixture(autouse=True)
def hide_gpu(monkeypatch):
    """An earlier test in this process may have initialised CUDA."""
    monkeypatch.setattr("torch.cuda.is_initialized", lambda: False)


def get_process_id(_):
    return os.getpid()


def test_process_that_uses_a_gpu_is_not_forked(monkeypatch):
    monkeypatch.setattr("torch.cuda.is_initialized", lambda: True)
    assert set(map_in_processes(get_process_id, range(9), 2)) == {os.getpid()}


def test_outputs_keep_input_order():
    def square_slowly(number):
        time.sleep(0.02 * (number % 7 == 0))
        return number * number

    assert list(map_in_processes(square_slowly, range(40), 3)) == [number * number for number in range(40)]


def test_items_larger_than_the_pipe_buffer_do_not_block():
    items = [bytes([number]) * 3_000_000 for number in range(6)]
    assert list(map_in_processes(bytes.upper, items, 2)) == items


def test_short_runs_of_items_start_no_worker():
    assert set(map_in_processes(get_process_id, range(3), 2, max_serial_items=3)) == {os.getpid()}
    assert set(map_in_processes(get_process_id, [1, 2, PAUSE] * 5, 2, max_serial_items=3)) == {os.getpid()}


def test_warm_maps_only_the_first_item_in_the_parent():
    assert list(map_in_processes(lambda _: is_worker_process(), range(9), 2, warm_up=True)) == [False] + [True] * 8


def test_pause_yields_all_pending_outputs_before_more_input_is_read():
    outputs = []

    def iter_items():
        yield from range(5)
        yield PAUSE
        assert outputs == [0, 1, 2, 3, 4]
        yield 5

    for output in map_in_processes(abs, iter_items(), 2):
        outputs.append(output)
    assert outputs == [0, 1, 2, 3, 4, 5]


def test_read_ahead_is_bounded_and_closing_stops_busy_workers():
    numbers = count()
    outputs = map_in_processes(lambda number: time.sleep(3600 * (number > 2)), numbers, 2)
    assert len(list(islice(outputs, 3))) == 3
    assert next(numbers) <= 3 + 4
    outputs.close()
    assert not multiprocessing.active_children()


def test_closing_while_workers_send_large_outputs_does_not_hang():
    for _ in range(10):
        with closing(map_in_processes(bytes, [5_000_000] * 100, 2)) as outputs:
            next(outputs)
    assert not multiprocessing.active_children()


@pytest.mark.parametrize("workers", [1, 2])
@pytest.mark.parametrize("error_source", ["function", "items"])
def test_error_is_raised_after_the_preceding_outputs(workers, error_source):
    def fail_at_six(number):
        if number == 6:
            raise RowError("Six.", "six")
        return number

    function, items = (fail_at_six, range(20)) if error_source == "function" else (abs, map(fail_at_six, range(20)))
    outputs = map_in_processes(function, items, workers)
    assert list(islice(outputs, 6)) == [0, 1, 2, 3, 4, 5]
    with pytest.raises(RowError, match="Six") as raised:
        next(outputs)
    assert raised.value.code == "six"


def test_killed_worker_is_reported_and_the_pool_restarts():
    pool = ProcessPool(lambda number: os.kill(os.getpid(), signal.SIGKILL) if number == 4 else number, 2, "fork")
    with closing(pool):
        with pytest.raises(IncongError, match="worker process died"):
            list(pool.map(range(30)))
        assert list(pool.map(range(4))) == [0, 1, 2, 3]


def test_spawned_pool_serves_several_threads_and_replaces_a_held_lock():
    lock = threading.Lock()

    def negate(number):
        with lock:
            return -number, is_worker_process()

    with lock, closing(ProcessPool(negate, 2, "spawn")) as pool, ThreadPoolExecutor(3) as threads:
        assert threads.submit(get_safe_start_method).result() == "spawn"
        outputs = list(threads.map(lambda size: list(pool.map(range(size))), (5, 9, 20)))
    assert outputs == [[(-number, True) for number in range(size)] for size in (5, 9, 20)]


def test_unpicklable_function_is_mapped_in_the_parent():
    generator = (number for number in range(5))
    assert list(map_in_processes(lambda _: next(generator), range(5), 2, start_method="spawn")) == [0, 1, 2, 3, 4]


def test_worker_count_must_be_positive():
    with pytest.raises(IncongError, match="at least 1"):
        get_worker_count(0)


def test_workers_use_one_thread_after_the_parent_used_more():
    import torch

    thread_count = torch.get_num_threads()
    torch.set_num_threads(2)
    try:
        matrix = torch.ones(300, 300)

        def multiply_matrices(_):
            return torch.get_num_threads(), float((matrix @ matrix).sum())

        assert list(map_in_processes(multiply_matrices, range(3), 2, warm_up=True)) == [(2, 27e6), (1, 27e6), (1, 27e6)]
    finally:
        torch.set_num_threads(thread_count)
