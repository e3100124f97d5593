"""The training loop for torch architectures: early stopping, resuming, and data parallelism under torchrun."""

import math
import time
import zlib
from collections.abc import Callable, Mapping, Sequence

import numpy as np
import torch
from torch import nn

from incong.errors import IncongError
from incong.training import ranks
from incong.training.checkpoint import Checkpoint, TrainerState
from incong.training.distributed import gather_values, shard_batches, sum_gradients
from incong.training.run import Run
from incong.utils.progress import track_progress

CHECKPOINT_SECONDS = 120
"""The interval between checkpoints within an epoch."""


def count_trainable_parameters(network: nn.Module) -> int:
    """Return the number of trainable parameters in `network`."""
    return sum(parameter.numel() for parameter in network.parameters() if parameter.requires_grad)


def create_cosine_warmup_schedule(epochs: int) -> Callable[[float], float]:
    """Return a learning-rate multiplier by fractional epoch: a linear warm-up, then cosine decay over `epochs`."""
    return lambda epoch: min(1, 0.05 + 30 * epoch / epochs) * (0.51 + 0.49 * math.cos(math.pi * epoch / epochs))


def fit_network[Batch](
    network: nn.Module,
    batches: Sequence[Batch],
    loss: Callable[[Batch], torch.Tensor],
    validate: Callable[[], Mapping[str, float]],
    run: Run,
    *,
    optimizer: torch.optim.Optimizer | None = None,
    schedule: Callable[[float], float] = lambda epoch: 1.0,
    clip: float | None = 1.0,
    stage: str = "network",
) -> None:
    """Train `network` to minimise `loss` on `batches`, and leave it with the weights of its best epoch.

    Each epoch has its own seeded batch order. The first metric from `validate` selects the best epoch; higher is
    better. `schedule` scales the learning rate of `optimizer` (default: Adam), and `clip` is the maximum gradient
    norm. Each network of a `run` needs its own `stage` name.
    """
    settings = run.settings
    parameters = [parameter for parameter in network.parameters() if parameter.requires_grad]
    optimizer = optimizer or torch.optim.Adam(parameters, lr=settings.learning_rate)
    base_rates = [group["lr"] for group in optimizer.param_groups]
    checkpoint = Checkpoint(run.directory / f"{stage}.checkpoint", network, optimizer)
    state = checkpoint.restore() or TrainerState()
    if len(set(gather_values(state.elapsed_seconds))) > 1:
        raise IncongError(f"To resume, every machine must see the same {run.directory}. Put it on a shared disk.")
    if not batches:
        raise IncongError("There is nothing to train on.")
    for metrics in state.history:
        run.record_metrics(**metrics)
    budget_seconds = 60 * (settings.minutes or math.inf)
    checkpoint_seconds, start_time = state.elapsed_seconds, time.monotonic() - state.elapsed_seconds

    def run_step(batch_indices: list[int], global_batch_count: int) -> float:
        optimizer.zero_grad()
        step_loss = 0.0
        for index in batch_indices:
            # Seeding each batch makes dropout the same after a resume, and on any number of workers.
            _seed_generators(parameters[0].device, settings.seed, stage, state.epoch, index)
            batch_loss = loss(batches[index]) / global_batch_count
            batch_loss.backward()
            step_loss += batch_loss.item()
        if not math.isfinite(step_loss := sum(gather_values(step_loss))):
            raise IncongError(f"The loss became {step_loss} in epoch {state.epoch + 1}. Try a lower --learning-rate.")
        sum_gradients(parameters)
        if clip:
            nn.utils.clip_grad_norm_(parameters, clip, foreach=True)
        optimizer.step()
        return step_loss

    while (
        state.epoch < settings.epochs
        and state.epochs_since_best < settings.patience
        and state.elapsed_seconds < budget_seconds
    ):
        order = np.random.default_rng([settings.seed, state.epoch]).permutation(len(batches))
        steps = shard_batches(order.tolist(), settings.batches_per_step or ranks.get_world_size())
        network.train()
        for batch_indices, global_batch_count in track_progress(steps[state.step :], f"Epoch {state.epoch + 1}"):
            for group, base_rate in zip(optimizer.param_groups, base_rates, strict=True):
                group["lr"] = base_rate * schedule(state.epoch + state.step / len(steps))
            state.loss += run_step(batch_indices, global_batch_count)
            state.step += 1
            # All workers use the leader's clock and metrics, so that they stop together.
            state.elapsed_seconds = gather_values(time.monotonic() - start_time)[0]
            if state.elapsed_seconds >= budget_seconds:
                break
            if state.elapsed_seconds - checkpoint_seconds >= CHECKPOINT_SECONDS:
                checkpoint.save(state)
                checkpoint_seconds = state.elapsed_seconds
        network.eval()
        with torch.no_grad():
            state.finish_epoch(stage, {name: gather_values(value)[0] for name, value in validate().items()})
        checkpoint.save(state)
        checkpoint_seconds = state.elapsed_seconds
        run.record_metrics(**state.history[-1])
    checkpoint.restore_best_weights()
    network.eval()
    # Later random draws, such as another network's initialisation, must not depend on the batches seen here.
    _seed_generators(parameters[0].device, settings.seed, stage)


def _seed_generators(device: torch.device, *keys: object) -> None:
    seed = zlib.crc32(repr(keys).encode())
    torch.default_generator.manual_seed(seed)
    if device.type == "cuda":
        torch.cuda.default_generators[device.index].manual_seed(seed)
