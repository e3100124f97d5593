"""The one-layer sentence CNN of Zhang and Wallace (2015), over word vectors and token features."""

import math
from dataclasses import dataclass, field
from typing import Annotated, Literal, NamedTuple

import torch
from pydantic import Field, PositiveInt
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy, binary_cross_entropy_with_logits, leaky_relu

from incong.config import STRICT_VALIDATION

DECISION_BOUNDARIES = {"sigmoid": 0.0, "tanh": math.atanh(0.5), "relu": 0.5}
"""The network output that each activation maps to 0.5."""
_EPSILON = 1e-7


@dataclass(frozen=True)
class CnnOptions:
    """The `--set` keys of `--arch cnn`."""

    __pydantic_config__ = STRICT_VALIDATION

    kernels: Annotated[list[PositiveInt], Field(min_length=1)] = field(default_factory=lambda: [2, 3, 4])
    filters: PositiveInt = 64
    dimensions: PositiveInt = 100
    activation: Literal["sigmoid", "tanh", "relu"] = "sigmoid"
    dropout: Annotated[float, Field(ge=0, lt=1)] = 0.3
    tune_vectors: bool = True
    min_count: PositiveInt = 2


class PaddedBatch(NamedTuple):
    """Headlines padded to one length. `lengths` holds their token counts."""

    word_ids: Tensor
    features: Tensor
    lengths: Tensor
    labels: Tensor


class TextCnn(nn.Module):
    """Convolutions over tokens, max pooling, and one linear output."""

    def __init__(self, word_vectors: Tensor, feature_count: int, options: CnnOptions) -> None:
        """`word_vectors` has one row for each word id, and each token has `feature_count` further inputs."""
        super().__init__()
        self.activation = options.activation
        self.words = nn.Embedding.from_pretrained(word_vectors, freeze=not options.tune_vectors)
        self.convolutions = nn.ModuleList(
            nn.Conv1d(word_vectors.shape[1] + feature_count, options.filters, kernel_size, padding=kernel_size - 1)
            for kernel_size in options.kernels
        )
        self.dropout = nn.Dropout(options.dropout)
        self.output = nn.Linear(len(options.kernels) * options.filters, 1)
        # The initial output lies where every activation has a non-zero gradient.
        nn.init.constant_(self.output.bias, 0.5)
        self.output.weight.data *= 0.1

    def embed_tokens(self, batch: PaddedBatch) -> Tensor:
        """Return each token's word vector and features, concatenated, for `batch`."""
        return torch.cat([self.words(batch.word_ids), batch.features], -1)

    def forward(self, batch: PaddedBatch, inputs: Tensor | None = None) -> Tensor:
        """Return one output per headline of `batch`, before the activation. `inputs` replaces `embed_tokens(batch)`."""
        inputs = self.embed_tokens(batch) if inputs is None else inputs
        channels = (inputs * _create_length_mask(batch.lengths, inputs.shape[1])[..., None]).transpose(1, 2)
        pooled = []
        for convolution in self.convolutions:
            # With as few as two filters per kernel size, as in the content-farm preset, plain ReLU units can all die.
            feature_maps = leaky_relu(convolution(channels), 0.2)
            # Windows that cover only padding are masked, so that an output does not depend on its batch.
            window_count = feature_maps.shape[2]
            window_mask = _create_length_mask(batch.lengths + window_count - inputs.shape[1], window_count)
            pooled.append(feature_maps.masked_fill(~window_mask[:, None], -math.inf).amax(2))
        return self.output(self.dropout(torch.cat(pooled, 1)))[:, 0]

    def compute_loss(self, outputs: Tensor, labels: Tensor) -> Tensor:
        """Return the cross-entropy of `outputs` against `labels`. tanh and ReLU are clipped to the interval (0, 1)."""
        if self.activation == "sigmoid":
            return binary_cross_entropy_with_logits(outputs, labels)
        return binary_cross_entropy(getattr(torch, self.activation)(outputs).clamp(_EPSILON, 1 - _EPSILON), labels)


def _create_length_mask(lengths: Tensor, size: int) -> Tensor:
    return torch.arange(size, device=lengths.device) < lengths[:, None]
