"""The base class of the paper's networks: disk-backed batches, training, validation and the weights file."""

from abc import abstractmethod
from collections.abc import Sequence
from itertools import batched
from pathlib import Path
from typing import Any

import numpy as np
import torch
from safetensors.torch import load_file, save_file
from torch import Tensor, nn

from incong.items import Article
from incong.metrics.classification import compute_auroc
from incong.models.estimator import Dataset, Estimator, Signals
from incong.models.ghde.batch import UNLABELLED, Batch
from incong.models.ghde.network import Logits, compute_ghde_loss
from incong.training.devices import select_device
from incong.training.run import Run
from incong.training.trainer import count_trainable_parameters, fit_network
from incong.utils.disk_list import DiskBackedList
from incong.utils.progress import track_progress

_WEIGHTS_FILE = "weights.safetensors"


class NeuralEstimator(Estimator[Article, Signals]):
    """A subclass creates batches, and a network that maps a batch to `Logits`."""

    network: nn.Module

    @property
    def device(self) -> torch.device:
        return select_device(self.settings.device)

    @abstractmethod
    def initialize_network(self, data: Dataset[Article], run: Run) -> nn.Module:
        """Return a new network for `data`, and record its provenance in `run`."""

    @abstractmethod
    def restore_network(self, directory: Path, weights: dict[str, Tensor]) -> nn.Module:
        """Return a network whose shapes match the `weights` saved in `directory`."""

    @abstractmethod
    def create_batch(self, articles: Sequence[Article]) -> Batch:
        """Convert `articles` to network inputs."""

    def compute_loss(self, logits: Logits, batch: Batch) -> Tensor:
        """Return the mean loss of `logits` against the labels of `batch`."""
        return compute_ghde_loss(logits, batch)

    def create_optimizer(self, parameters: list[nn.Parameter]) -> torch.optim.Optimizer:
        """Return the optimiser for `parameters`."""
        return torch.optim.Adam(parameters, lr=self.settings.learning_rate)

    def compute_learning_rate_factor(self, completed_epochs: float) -> float:
        """Return the multiplier of the learning rate after `completed_epochs`."""
        return 1.0

    def fit(self, data: Dataset[Article], run: Run) -> None:
        if not hasattr(self, "network"):
            self.network = self.initialize_network(data, run).to(self.device)
        # A labelled file may be sorted by class.
        order = np.random.default_rng(self.settings.seed).permutation(len(data.train)).tolist()
        index_groups = track_progress(list(batched(order, self.settings.batch_size)), "Batching")
        training = DiskBackedList(
            self.create_batch([data.train[index] for index in indices]) for indices in index_groups
        )
        validation = DiskBackedList(map(self.create_batch, batched(data.validation, self.settings.batch_size)))
        fit_network(
            self.network,
            training,
            lambda batch: self.compute_loss(self.network(batch), batch),
            lambda: self._compute_metrics(validation),
            run,
            optimizer=self.create_optimizer([weight for weight in self.network.parameters() if weight.requires_grad]),
            schedule=self.compute_learning_rate_factor,
        )

    @torch.no_grad()
    def predict(self, items: Sequence[Article]) -> list[Signals]:
        signals = []
        for articles in batched(items, 256):
            batch = self.create_batch(articles)
            logits = self.network(batch)
            paragraph_logits: list[Any] = [None] * len(articles)
            if logits.paragraphs is not None:
                paragraph_logits = [
                    values.tolist() for values in logits.paragraphs.split(batch.paragraph_counts.tolist())
                ]
            signals += [
                Signals({"off_topic_paragraph": logit}, paragraphs)
                for logit, paragraphs in zip(logits.articles.tolist(), paragraph_logits, strict=True)
            ]
        return signals

    def save(self, directory: Path) -> None:
        weights = {name: value.cpu().clone() for name, value in self.network.state_dict().items()}
        save_file(weights, directory / _WEIGHTS_FILE)

    def load(self, directory: Path) -> None:
        weights = load_file(directory / _WEIGHTS_FILE)
        network = self.restore_network(directory, weights)
        network.load_state_dict(weights)
        self.network = network.to(self.device).eval()

    @property
    def trainable_parameters(self) -> int:
        return count_trainable_parameters(self.network)

    def _compute_metrics(self, batches: Sequence[Batch]) -> dict[str, float]:
        articles, paragraphs, total_loss = [], [], 0.0
        for batch in batches:
            logits = self.network(batch)
            total_loss += self.compute_loss(logits, batch).item() * len(batch.labels)
            articles.append([batch.labels, logits.articles.cpu().numpy()])
            if logits.paragraphs is not None:
                pairs = np.array([batch.paragraph_labels, logits.paragraphs.cpu().numpy()])
                paragraphs.append(pairs[:, pairs[0] != UNLABELLED])
        labels, scores = np.concatenate(articles, axis=1)
        metrics = {"auroc": compute_auroc(labels, scores), "validation_loss": total_loss / len(labels)}
        if paragraphs:
            metrics["paragraph_auroc"] = compute_auroc(*np.concatenate(paragraphs, axis=1))
        return metrics
