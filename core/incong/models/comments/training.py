"""Training of the comment network with torch."""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits

from incong.metrics.classification import compute_auroc
from incong.models.comments.network import compute_logits, initialize_weights
from incong.training.run import Run
from incong.training.trainer import create_cosine_warmup_schedule, fit_network

_WEIGHT_DECAY = 2e-5
type Examples = tuple[np.ndarray, np.ndarray]
"""Features and labels."""


def train_network(
    initial_weights: dict[str, np.ndarray], train: Examples, validation: Examples, run: Run
) -> dict[str, np.ndarray]:
    """Return the weights that fit `validation` best. Empty `initial_weights` select a random initialisation."""
    rng = np.random.default_rng(run.settings.seed)
    weights = initial_weights or initialize_weights(train[0].shape[1], rng)
    network = nn.ParameterDict({name: torch.tensor(value).float() for name, value in weights.items()})
    parameters = dict(network.items())
    features, labels, validation_features, validation_labels = (
        torch.tensor(array).float() for array in (*train, *validation)
    )

    def compute_loss(indices: Tensor) -> Tensor:
        logits = compute_logits(parameters, features[indices], torch.tanh)
        penalty = sum(parameters[name].square().sum() for name in ("hidden", "output"))
        return binary_cross_entropy_with_logits(logits, labels[indices]) + (_WEIGHT_DECAY + 0.5 / len(labels)) * penalty

    def compute_validation_metrics() -> dict[str, float]:
        logits = compute_logits(parameters, validation_features, torch.tanh)
        log_likelihood = -binary_cross_entropy_with_logits(logits, validation_labels).item()
        return {"fit": log_likelihood, "auroc": compute_auroc(validation_labels.numpy(), logits.numpy())}

    order = torch.tensor(rng.permutation(len(labels)))
    batches = order.split(min(run.settings.batch_size, max(8, len(order) // 20)))
    schedule = create_cosine_warmup_schedule(run.settings.epochs)
    fit_network(network, batches, compute_loss, compute_validation_metrics, run, schedule=schedule)
    return {name: value.detach().numpy().copy() for name, value in parameters.items()}
