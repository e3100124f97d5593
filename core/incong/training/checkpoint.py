"""The trainer's state, network weights and optimiser state, in one safetensors file."""

import json
import math
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import torch
from safetensors import safe_open
from safetensors.torch import load_file, save_file
from torch import nn

from incong.training import ranks

CHECKPOINT_FORMAT = 2


@dataclass
class TrainerState:
    epoch: int = 0
    step: int = 0
    """Optimiser steps completed in the current epoch."""
    loss: float = 0.0
    """The sum of their losses."""
    best_metric: float = -math.inf
    epochs_since_best: int = 0
    """Epochs since the best one."""
    elapsed_seconds: float = 0.0
    history: list[dict[str, Any]] = field(default_factory=list)

    def finish_epoch(self, stage: str, metrics: dict[str, float]) -> None:
        """Record an epoch of `stage`. The first of the validation `metrics` decides whether it is the best."""
        self.epoch += 1
        self.history.append({"stage": stage, "epoch": self.epoch, "loss": self.loss / self.step, **metrics})
        self.step, self.loss = 0, 0.0
        metric = next(iter(metrics.values()))
        # While the metric has only been NaN, the latest weights count as the best.
        self.epochs_since_best = (
            0 if metric > self.best_metric or self.best_metric == -math.inf else self.epochs_since_best + 1
        )
        self.best_metric = max(self.best_metric, metric)


class Checkpoint:
    """Saves and restores `network` and `optimizer` at `path`, with the weights of the best epoch."""

    def __init__(self, path: Path, network: nn.Module, optimizer: torch.optim.Optimizer) -> None:
        self.path, self.network, self.optimizer = path, network, optimizer
        self.best_weights: dict[str, torch.Tensor] = {}

    def save(self, state: TrainerState) -> None:
        frozen_names = {name for name, parameter in self.network.named_parameters() if not parameter.requires_grad}
        weights = {name: value for name, value in self.network.state_dict().items() if name not in frozen_names}
        if state.epochs_since_best == state.step == 0:
            self.best_weights = {name: value.clone() for name, value in weights.items()}
        if not ranks.is_leader():
            return
        groups = {"current": weights, "best": self.best_weights, **self.optimizer.state_dict()["state"]}
        tensors = {
            f"{group}/{name}": torch.as_tensor(value).to("cpu", memory_format=torch.contiguous_format, copy=True)
            for group, values in groups.items()
            for name, value in values.items()
        }
        temporary_path = self.path.with_suffix(".new")
        save_file(tensors, temporary_path, {"state": json.dumps(asdict(state))})
        temporary_path.replace(self.path)

    def restore(self) -> TrainerState | None:
        """Load the checkpoint and return its state, or return None if there is no checkpoint."""
        if not self.path.exists():
            return None
        groups: dict[str, dict[str, torch.Tensor]] = {}
        for key, value in load_file(self.path).items():
            group, name = key.split("/", 1)
            groups.setdefault(group, {})[name] = value
        self.network.load_state_dict(groups.pop("current"), strict=False)
        self.best_weights = groups.pop("best", {})
        optimizer_state = {int(parameter_index): values for parameter_index, values in groups.items()}
        self.optimizer.load_state_dict(self.optimizer.state_dict() | {"state": optimizer_state})
        with safe_open(self.path, "pt") as file:
            return TrainerState(**json.loads(file.metadata()["state"]))

    def restore_best_weights(self) -> None:
        self.network.load_state_dict(self.best_weights, strict=False)
