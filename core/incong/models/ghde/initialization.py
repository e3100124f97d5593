"""Weight initialisation, which the paper does not specify.

From torch's default initialisation the network needs about a million examples to learn to compare words. From this one
it starts as a comparison: each text is a sum of its word vectors, and the edge weights and scores are dot products of
those sums. Every vector holds a projection and its negation, so that the ReLUs lose no information.
"""

import math

import numpy as np
import torch
from torch import Tensor, nn

HIDDEN_SIZE = 200
HALF_SIZE = HIDDEN_SIZE // 2
_NOISE_SCALE = 0.1
"""The fraction of the default random initialisation that is kept, to break symmetry."""


def apply_sif_weighting(vectors: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """Centre `vectors` and scale each by the smooth inverse frequency (Arora et al., 2017) of its word's `counts`."""
    frequencies = counts / counts.sum()
    weights = 1e-3 / (1e-3 + frequencies)
    unit_vectors = vectors / np.linalg.norm(vectors, axis=1, keepdims=True).clip(1e-9)
    weighted = (unit_vectors - np.average(unit_vectors, axis=0, weights=weights * frequencies)) * weights[:, None]
    return (0.4 * weighted / (weighted.std() or 1)).astype(np.float32)


def fit_mirrored_projection(vectors: Tensor, counts: Tensor) -> tuple[Tensor, Tensor]:
    """Return the weight and bias of a partly whitened PCA of `vectors`, weighted by `counts`, and of its negation."""
    frequencies = (counts / counts.sum()).float()
    mean = frequencies @ vectors
    deviations = (vectors - mean) * frequencies.sqrt()[:, None]
    variances, axes = (tensor[..., -HALF_SIZE:] for tensor in torch.linalg.eigh(deviations.T @ deviations))
    components = (axes / (variances.clamp(min=0) + 1e-3 * variances[-1] + 1e-12) ** 0.35).T
    weight = nn.init.orthogonal_(torch.empty(HALF_SIZE, len(components))) @ components
    weight /= ((deviations @ weight.T).square().sum() / HALF_SIZE).sqrt().clamp(min=1e-6)
    weight = torch.cat([weight, -weight])
    return weight, -weight @ mean


@torch.no_grad()
def initialize_as_sum(gru: nn.GRU, weight: Tensor, bias: Tensor, word_count: int) -> None:
    """Make `gru` sum its inputs' projections by `weight` and `bias`, saturating after about `word_count` words."""
    _scale_parameters(gru)
    input_weight, hidden_weight, input_bias, _ = map(torch.as_tensor, gru.all_weights[0])
    input_weight[2 * HIDDEN_SIZE :, : weight.shape[1]] = weight / 2
    input_bias[2 * HIDDEN_SIZE :] = bias / 2
    input_bias[HIDDEN_SIZE : 2 * HIDDEN_SIZE] = math.log(word_count)
    # The reset gate starts at 0.5, so a gain slightly above 2 offsets the decay through the update gate.
    hidden_weight[2 * HIDDEN_SIZE :] += 2.4 * torch.eye(HIDDEN_SIZE)


@torch.no_grad()
def initialize_as_copy(gru: nn.GRU) -> None:
    """Make each direction of the bidirectional `gru` output its half of the input, with little recurrent state."""
    _scale_parameters(gru)
    for weights, selector in zip(gru.all_weights, torch.eye(HIDDEN_SIZE).split(HALF_SIZE), strict=True):
        input_weight, _, input_bias, _ = map(torch.as_tensor, weights)
        input_weight[2 * HALF_SIZE :] += 3 * selector
        input_bias[HALF_SIZE : 2 * HALF_SIZE] = -3


@torch.no_grad()
def initialize_as_identity(layers: nn.Module, fusion: nn.Linear, hidden: nn.Linear, last: nn.Linear) -> None:
    """Make the graph `layers`, `fusion`, `hidden` and `last` pass each node through, ignoring the pooled features."""
    _scale_parameters(layers, fusion, hidden, last)
    identity, layer_count = torch.eye(HIDDEN_SIZE), fusion.in_features // HIDDEN_SIZE
    fusion.weight += identity.repeat(1, layer_count) / layer_count
    hidden.weight[:, :HIDDEN_SIZE] += identity
    hidden.weight[:, HIDDEN_SIZE:] = 0
    last.weight += identity[:HALF_SIZE] - identity[HALF_SIZE:]


def _scale_parameters(*modules: nn.Module) -> None:
    for module in modules:
        for parameter in module.parameters():
            parameter.mul_(_NOISE_SCALE)
