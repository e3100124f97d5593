"""This process's rank among the workers that torchrun started. Importing it does not import torch."""

import os


def _read_torchrun_variable(name: str, default: int) -> int:
    # Cluster schedulers set RANK and WORLD_SIZE too, for jobs that never join a group.
    return int(os.environ[name]) if "TORCHELASTIC_RUN_ID" in os.environ else default


def get_world_size() -> int:
    return _read_torchrun_variable("WORLD_SIZE", 1)


def get_rank() -> int:
    return _read_torchrun_variable("RANK", 0)


def get_local_rank() -> int:
    """Return the rank on this machine, which selects the GPU."""
    return _read_torchrun_variable("LOCAL_RANK", 0)


def is_leader() -> bool:
    """Return whether this is rank 0, the only process that writes files and logs."""
    return get_rank() == 0
