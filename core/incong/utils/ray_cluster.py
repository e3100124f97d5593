"""An ordered map over shards on a Ray cluster. Ray Data schedules them, and retries a shard whose worker dies."""

import logging
import os
import pickle
import socket
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import chdir, contextmanager, nullcontext
from itertools import batched
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from incong.errors import IncongError
from incong.extras import import_optional
from incong.utils.process_pool import CapturedError, raise_if_captured, serialize_function

_BLOCK_BYTES = 8_000_000
_CONNECT_TIMEOUT_SECONDS = 10


@contextmanager
def connect_to_ray(address: str) -> Iterator[Any]:
    """Yield the `ray` module, connected to the cluster at `address`. An existing connection is used and left open."""
    os.environ.setdefault("RAY_USAGE_STATS_ENABLED", "0")
    ray = import_optional("ray")
    import_optional("ray.data")
    if ray.is_initialized():
        yield ray
        return
    try:
        if address != "auto":
            _check_reachable(address)
        ray.init(address, log_to_driver=False, logging_level=logging.ERROR)
    except (OSError, ValueError, RuntimeError) as error:
        raise IncongError(f"Cannot connect to the Ray cluster at {address!r}: {error}") from error
    logging.getLogger("ray.data").setLevel(logging.CRITICAL)
    try:
        yield ray
    finally:
        ray.shutdown()


def flat_map_on_ray[Shard, Output](
    function: Callable[[Shard], Iterable[Output]], shards: Sequence[Shard], address: str
) -> Iterator[Output]:
    """Yield all that `function` yields for each of `shards`, in order, computed on the cluster at `address`.

    `function` must be picklable and deterministic. It runs in the current directory on workers that have it.
    """
    if not shards:
        return
    arguments = {"pickled_function": serialize_function(function), "directory": Path.cwd()}
    with connect_to_ray(address) as ray:
        context = ray.data.DataContext.get_current()
        context.execution_options.preserve_order = True
        context.enable_progress_bars = context.print_on_execution_start = False
        context.target_max_block_size = _BLOCK_BYTES
        # Pickled, because a round trip through Arrow changes the types of Python values.
        items = [{"shard": pickle.dumps(shard)} for shard in shards]
        dataset = ray.data.from_items(items, override_num_blocks=len(items))
        outputs = dataset.map_batches(_process_block, fn_kwargs=arguments, batch_size=None, num_cpus=1)
        try:
            for block in outputs.iter_batches(batch_size=None, batch_format="pyarrow", prefetch_batches=0):
                for value in block["value"]:
                    yield raise_if_captured(pickle.loads(value.as_py()))
        except ray.exceptions.RayError as error:
            raise IncongError(f"The job failed on the Ray cluster: {error}") from error


def map_on_ray[Shard, Output](
    function: Callable[[Shard], Output], shards: Iterable[Shard], address: str, buffer_size: int = 64
) -> Iterator[Output]:
    """Yield `function(shard)` in order, computed on the cluster at `address`, `buffer_size` shards at a time."""
    with connect_to_ray(address):
        for group in batched(shards, buffer_size):
            yield from flat_map_on_ray(lambda shard: [function(shard)], group, address)


def _check_reachable(address: str) -> None:
    """Ray itself would retry a mistyped address for minutes."""
    url = urlsplit(f"//{address}")
    if not (url.hostname and url.port):
        raise ValueError("expected the head node's HOST:PORT, or auto on a node of the cluster.")
    socket.create_connection((url.hostname, url.port), timeout=_CONNECT_TIMEOUT_SECONDS).close()


def _process_block(block: dict[str, Any], pickled_function: bytes, directory: Path) -> Iterator[Any]:
    import pyarrow

    def create_block(value: Any) -> Any:
        return pyarrow.table({"value": pyarrow.array([pickle.dumps(value)], pyarrow.large_binary())})

    with chdir(directory) if directory.is_dir() else nullcontext():
        function = pickle.loads(pickled_function)
        try:
            for shard in block["shard"]:
                yield from map(create_block, function(pickle.loads(shard)))
        except IncongError as error:
            yield create_block(CapturedError(error))
