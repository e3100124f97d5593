"""Training of the gating network on the experts' out-of-fold logits."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits

from incong.models.style.expert_specs import ExpertSpec
from incong.models.style.mixture import GatingNetwork
from incong.training.run import Run
from incong.training.trainer import create_cosine_warmup_schedule, fit_network

_SHIFT_PENALTY = 0.01
_CUE_EXPERT_WEIGHT = 0.15


def initialize_gating(specs: Sequence[ExpertSpec], has_cue_expert: bool) -> GatingNetwork:
    """Return a default component, and one for each gate expert in `specs`. A cue expert follows those of `specs`."""
    weights = np.array([spec.initial_weight for spec in specs] + [_CUE_EXPERT_WEIGHT] * has_cue_expert)
    gate_indices = np.flatnonzero(weights == 0)
    biases = [specs[index].initial_bias for index in gate_indices.tolist()]
    return GatingNetwork(
        component_weights=np.tile(weights[:, None], 1 + len(biases)),
        component_biases=np.array([-max(biases, default=0.0), *biases], float),
        gate_weights=np.pad(np.eye(len(weights))[:, gate_indices], ((0, 0), (1, 0))),
        gate_biases=np.zeros(1 + len(biases)),
    )


def extend_gating(gating: GatingNetwork, added_expert_count: int) -> GatingNetwork:
    """Return `gating` with zero weights for `added_expert_count` more experts."""
    padding = ((0, added_expert_count), (0, 0))
    return gating._replace(
        component_weights=np.pad(gating.component_weights, padding), gate_weights=np.pad(gating.gate_weights, padding)
    )


def fit_gating(
    initial: GatingNetwork,
    expert_logits: np.ndarray,
    labels: np.ndarray,
    sample_weights: np.ndarray,
    mixed_outlets: Sequence[np.ndarray],
    component_penalty: float,
    run: Run,
) -> GatingNetwork:
    """Fit the network `initial` to `labels`, with an L2 `component_penalty` on the change in its components.

    Each row mask in `mixed_outlets` gets its own slope and shift in the loss, as label noise and thresholds differ.
    """
    parameters = nn.ParameterDict({name: torch.tensor(array).float() for name, array in initial._asdict().items()})
    initial_values = {name: parameter.detach().clone() for name, parameter in parameters.items()}
    parameters["log_slopes"], parameters["shifts"] = torch.zeros(len(mixed_outlets)), torch.zeros(len(mixed_outlets))
    outlet_indicators = np.reshape(mixed_outlets, (-1, len(labels))).T
    inputs, targets, weights, indicators = (
        torch.tensor(array).float()
        for array in (expert_logits, labels, sample_weights / sample_weights.mean(), outlet_indicators)
    )
    # Gate experts stay out of the components, where their effect would be unbounded.
    is_gate_expert = initial.gate_weights.any(1) & ~initial.component_weights.any(1)
    component_mask = torch.tensor(~is_gate_expert[:, None])

    def get_gating() -> GatingNetwork:
        gating = GatingNetwork(*(parameters[name] for name in GatingNetwork._fields))
        return gating._replace(component_weights=gating.component_weights * component_mask)

    def compute_drift(*names: str) -> Tensor:
        return torch.stack([(parameters[name] - initial_values[name]).square().sum() for name in names]).sum()

    def compute_loss(rows: Tensor | slice) -> Tensor:
        slopes, shifts = (indicators[rows] @ parameters["log_slopes"]).exp(), indicators[rows] @ parameters["shifts"]
        logits = get_gating().combine_logits(inputs[rows], torch) * slopes + shifts
        return (
            binary_cross_entropy_with_logits(logits, targets[rows], weights[rows])
            + _SHIFT_PENALTY * (weights[rows] * shifts**2).mean()
            + 10 / len(labels) * compute_drift("component_weights", "gate_weights")
            + component_penalty * compute_drift("component_weights", "component_biases")
        )

    order = torch.tensor(np.random.default_rng(run.settings.seed).permutation(len(labels)))
    fit_network(
        parameters,
        order.split(min(run.settings.batch_size, max(8, len(order) // 20))),
        compute_loss,
        # The inputs are out-of-fold and the parameters are too few to overfit, so the training loss selects the epoch.
        lambda: {"fit": -compute_loss(slice(None)).item()},
        run,
        schedule=create_cosine_warmup_schedule(run.settings.epochs),
        stage="gating",
    )
    return GatingNetwork(*(tensor.detach().numpy().copy() for tensor in get_gating()))
