"""A mixture of experts: linear models over hashed n-grams, and a gating network. Inference needs only numpy."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from types import ModuleType
from typing import Any, NamedTuple, Self

import numpy as np
from safetensors.numpy import load_file, save_file

from incong.models.style.hashing import BUCKET_BITS, BUCKET_COUNT, TextBatch

_WEIGHTS_FILE = "weights.safetensors"
_EXPERT_TENSOR_KEYS = ("slots", "weights", "scales", "biases", "classes")
_GATING_TENSOR_KEYS = ("sums", "sum_biases", "gates", "gate_biases")
"""The stored names of the fields of `LinearExperts` and `GatingNetwork`, in field order."""


@dataclass
class LinearExperts:
    """Quantised linear models that share one set of hash buckets."""

    buckets: np.ndarray
    """The sorted buckets that have weights."""
    weights: np.ndarray
    """int8, of shape (buckets, experts)."""
    scales: np.ndarray
    biases: np.ndarray
    clusters: np.ndarray
    """The `clusters` argument of `TextBatch`."""

    @classmethod
    def quantize(cls, buckets: np.ndarray, weights: np.ndarray, biases: np.ndarray, clusters: np.ndarray) -> Self:
        """Create experts from floating-point `weights`, with one scale per expert."""
        scales = np.abs(weights).max(0, initial=1e-6) / 127
        quantized = np.ascontiguousarray(np.rint(weights / scales), np.int8)
        return cls(buckets.astype(np.int32), quantized, scales.astype(np.float32), biases.astype(np.float32), clusters)

    def concatenate(self, other: LinearExperts) -> LinearExperts:
        """Return these experts followed by `other`, which must have the same clusters."""
        buckets = np.union1d(self.buckets, other.buckets)
        weights = np.hstack([self._look_up_weights(buckets), other._look_up_weights(buckets)])
        scales, biases = np.append(self.scales, other.scales), np.append(self.biases, other.biases)
        return LinearExperts(buckets, weights, scales, biases, self.clusters)

    def compute_logits(self, batch: TextBatch) -> np.ndarray:
        """Return the logits for `batch`, of shape (texts, experts)."""
        buckets, offsets, row_scales = batch.extract_ngrams().compute_sparse_rows()
        # Integer sums are exact, so they do not depend on the batch.
        sums = np.add.reduceat(self._look_up_weights(buckets), offsets[:-1], dtype=np.int32)
        return sums * row_scales[:, None] * self.scales + self.biases

    def compute_character_attributions(self, batch: TextBatch, expert_weights: np.ndarray) -> np.ndarray:
        """Return the contribution of each character of `batch` to the logits' sum, weighted by `expert_weights`."""
        ngrams, size = batch.extract_ngrams(), len(batch.code_points) + 1
        keys, key_indices, key_counts = np.unique(ngrams.keys, return_inverse=True, return_counts=True)
        ngram_weights = self._look_up_weights(ngrams.buckets) @ (self.scales * expert_weights).astype(np.float32)
        densities = ngram_weights / ((ngrams.ends - ngrams.starts) * key_counts[key_indices])
        densities *= (np.bincount(keys >> BUCKET_BITS) ** -0.5)[ngrams.text_indices]
        differences = np.bincount(ngrams.starts, densities, size) - np.bincount(ngrams.ends, densities, size)
        return np.cumsum(differences)[:-1]

    def _look_up_weights(self, buckets: np.ndarray) -> np.ndarray:
        row_indices, padded_weights = self._lookup_table
        return padded_weights.take(row_indices.take(buckets), axis=0)

    @cached_property
    def _lookup_table(self) -> tuple[np.ndarray, np.ndarray]:
        """Each bucket's row index, and the weights with a row 0 of zeros for unused buckets."""
        row_indices = np.zeros(BUCKET_COUNT, np.int32)
        row_indices[self.buckets] = np.arange(1, len(self.buckets) + 1)
        return row_indices, np.pad(self.weights, ((1, 0), (0, 0)))


class GatingNetwork(NamedTuple):
    """A softmax mixture of linear components over the experts' logits. Weights have shape (experts, components).

    The fields are numpy arrays, or torch tensors during training.
    """

    component_weights: Any
    component_biases: Any
    gate_weights: Any
    gate_biases: Any

    def combine_logits(self, expert_logits: Any, array_module: ModuleType = np) -> Any:
        """Return one logit for each row of `expert_logits`. `array_module` is numpy or torch, to match the fields."""
        gate_logits = expert_logits @ self.gate_weights + self.gate_biases
        gates = array_module.exp(gate_logits - array_module.amax(gate_logits, 1)[:, None])
        return (gates * (expert_logits @ self.component_weights + self.component_biases)).sum(1) / gates.sum(1)


def save_mixture(directory: Path, experts: LinearExperts, gating: GatingNetwork) -> None:
    """Write `experts` and `gating` to `directory`."""
    arrays = (experts.buckets, experts.weights, experts.scales, experts.biases, experts.clusters, *gating)
    save_file(dict(zip(_EXPERT_TENSOR_KEYS + _GATING_TENSOR_KEYS, arrays, strict=True)), directory / _WEIGHTS_FILE)


def load_mixture(directory: Path) -> tuple[LinearExperts, GatingNetwork]:
    """Read the arrays that `save_mixture` wrote to `directory`."""
    tensors = load_file(directory / _WEIGHTS_FILE)
    experts = LinearExperts(*(tensors[key] for key in _EXPERT_TENSOR_KEYS))
    return experts, GatingNetwork(*(tensors[key] for key in _GATING_TENSOR_KEYS))
