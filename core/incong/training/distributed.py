"""Data-parallel training under torchrun. In a single process, every function here is a no-op."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import timedelta

import torch
import torch.distributed as dist

from incong.training import ranks

_COLLECTIVE_TIMEOUT = timedelta(hours=6)
"""Each worker prepares the data by itself, and on a large corpus one may be far behind another."""


@contextmanager
def init_process_group() -> Iterator[None]:
    """Join the workers that torchrun started, if it did."""
    if ranks.get_world_size() == 1 or dist.is_initialized():
        yield
        return
    dist.init_process_group("cpu:gloo,cuda:nccl" if torch.cuda.is_available() else "gloo", timeout=_COLLECTIVE_TIMEOUT)
    try:
        yield
    finally:
        dist.destroy_process_group()


def shard_batches(order: list[int], batches_per_step: int) -> list[tuple[list[int], int]]:
    """Divide `order` into steps. For each, return this worker's batch indices and the batch count of all workers."""
    steps = (order[start : start + batches_per_step] for start in range(0, len(order), batches_per_step))
    return [(step[ranks.get_rank() :: ranks.get_world_size()], len(step)) for step in steps]


def sum_gradients(parameters: Sequence[torch.Tensor]) -> None:
    """Sum the gradients of `parameters` over the workers."""
    if ranks.get_world_size() == 1:
        return
    gradient_counts = torch.tensor([parameter.grad is not None for parameter in parameters], dtype=torch.int32)
    dist.all_reduce(gradient_counts)
    updated = [parameter for parameter, count in zip(parameters, gradient_counts.tolist(), strict=True) if count]
    gradients = [torch.zeros_like(parameter) if parameter.grad is None else parameter.grad for parameter in updated]
    flat = torch.cat([gradient.flatten() for gradient in gradients])
    dist.all_reduce(flat)
    for parameter, gradient in zip(updated, flat.split([tensor.numel() for tensor in updated]), strict=True):
        parameter.grad = gradient.view_as(parameter)


def gather_values(value: float) -> list[float]:
    """Return every worker's `value`, the leader's first. It is also a barrier."""
    if ranks.get_world_size() == 1:
        return [float(value)]
    values = torch.zeros(ranks.get_world_size(), dtype=torch.float64)
    values[ranks.get_rank()] = value
    dist.all_reduce(values)
    return values.tolist()
