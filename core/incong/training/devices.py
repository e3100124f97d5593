"""Device and precision selection, and deterministic kernels on a GPU."""

import os
from collections.abc import Iterator
from contextlib import contextmanager

import torch

from incong.errors import IncongError
from incong.training import ranks


def select_device(name: str) -> torch.device:
    """Return the device `name`. "auto" is this worker's GPU if there is one, and otherwise the CPU."""
    if name == "auto":
        name = "cuda" if torch.cuda.is_available() else "cpu"
    if name == "cuda":
        name = f"cuda:{ranks.get_local_rank()}"
    if name.startswith("cuda"):
        # cuDNN would round float32 to a 10-bit mantissa, which makes a score depend on its batch.
        torch.backends.cudnn.allow_tf32 = False
    try:
        return torch.empty(0, device=name).device
    except (RuntimeError, AssertionError, ImportError) as error:
        raise IncongError(f"The device {name!r} cannot be used here: {str(error).splitlines()[0]}") from error


def select_precision(device: torch.device) -> torch.dtype:
    """Return bfloat16 if `device` is a CPU with instructions for it, and otherwise float32, which is then faster."""
    has_bfloat16 = device.type == "cpu" and torch.cpu.get_capabilities().get("avx512_bf16")
    return torch.bfloat16 if has_bfloat16 else torch.float32


@contextmanager
def enable_determinism(device: torch.device) -> Iterator[None]:
    """Use deterministic kernels if `device` is a GPU, whose default kernels sum in a varying order."""
    if device.type != "cuda" or torch.are_deterministic_algorithms_enabled():
        yield
        return
    os.environ.setdefault("CUBLAS_WORKSPACE_CONFIG", ":4096:8")
    # A plugin's network may use an operation that has no such kernel. It gets a warning, and still trains.
    torch.use_deterministic_algorithms(True, warn_only=True)
    try:
        yield
    finally:
        torch.use_deterministic_algorithms(False)
