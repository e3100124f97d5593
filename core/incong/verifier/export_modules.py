"""Equivalents of torch modules that export to a small, fast and quantisable ONNX graph."""

from typing import Any

import torch
from torch import Tensor, nn
from transformers.models.deberta_v2.modeling_deberta_v2 import DisentangledSelfAttention, make_log_bucket_position

from incong.verifier.encoding import MAX_TOKENS


class QuantizedEmbedding(nn.Module):
    """Word embeddings stored as int8, with a scale for each row."""

    def __init__(self, weight: Tensor) -> None:
        super().__init__()
        self.scales = nn.Buffer(weight.abs().amax(1, keepdim=True).clamp(min=1e-8) / 127)
        self.codes = nn.Buffer((weight / self.scales).round().to(torch.int8))

    def forward(self, token_ids: Tensor) -> Tensor:
        return self.codes[token_ids].float() * self.scales[token_ids]


class SmoothedLinear(nn.Module):
    """A linear layer whose input has no outliers, so that one int8 scale fits all of it.

    Large input channels are scaled into the weights (SmoothQuant, Xiao et al., 2023). A feed-forward output layer
    also has a few tokens with huge activations, so it scales each token as well.
    """

    def __init__(self, linear: nn.Linear, input_maxima: Tensor) -> None:
        super().__init__()
        scales = (input_maxima.clamp(min=1e-3) / linear.weight.abs().amax(0).clamp(min=1e-3)).sqrt()
        self.input_scales = nn.Buffer(1 / scales)
        self.weight = nn.Buffer((linear.weight * scales).T.contiguous())
        self.bias = nn.Buffer(torch.zeros(linear.out_features) if linear.bias is None else linear.bias.detach())
        self.scales_tokens = linear.in_features > linear.out_features

    def forward(self, inputs: Tensor) -> Tensor:
        inputs = inputs * self.input_scales
        if not self.scales_tokens:
            return inputs @ self.weight + self.bias
        token_scales = inputs.amax(-1, keepdim=True).clamp(min=1e-2)
        return (inputs / token_scales) @ self.weight * token_scales + self.bias


class SingleSequenceAttention(nn.Module):
    """DeBERTa-v3's attention for one unpadded sequence. Slices replace its gathers, which are slow in ONNX Runtime."""

    def __init__(self, attention: Any) -> None:
        super().__init__()
        self.query, self.key, self.value = attention.query_proj, attention.key_proj, attention.value_proj
        self.head_count, self.head_size = attention.num_attention_heads, attention.attention_head_size
        span = attention.position_buckets
        buckets = make_log_bucket_position(
            torch.arange(-MAX_TOKENS, MAX_TOKENS + 1), span, attention.max_relative_positions
        )
        self.buckets = nn.Buffer((buckets.long() + span).clamp(0, 2 * span - 1))
        self.reversed_buckets = nn.Buffer(self.buckets.flip(0))

    @staticmethod
    def can_replace(module: nn.Module) -> bool:
        return (
            isinstance(module, DisentangledSelfAttention)
            and module.relative_attention
            and module.share_att_key
            and module.position_buckets > 0
            and sorted(module.pos_att_type) == ["c2p", "p2c"]
        )

    def forward(self, states: Tensor, *_: Any, rel_embeddings: Tensor, **__: Any) -> tuple[Tensor, None]:
        length, scale = states.shape[1], (3 * self.head_size) ** -0.5
        query, key, value = (self._split_heads(layer(states)) for layer in (self.query, self.key, self.value))
        query = query * scale
        window = slice(MAX_TOKENS + 1 - length, MAX_TOKENS + length)
        position_keys = self._split_heads(self.key(rel_embeddings)).index_select(1, self.reversed_buckets[window])
        position_queries = (self._split_heads(self.query(rel_embeddings)) * scale).index_select(1, self.buckets[window])
        scores = query @ key.transpose(1, 2) + self._skew(query @ position_keys.transpose(1, 2), length)
        scores = scores + self._skew(key @ position_queries.transpose(1, 2), length).transpose(1, 2)
        context = scores.softmax(-1) @ value
        return context.transpose(0, 1).reshape(1, -1, self.head_count * self.head_size), None

    def _split_heads(self, states: Tensor) -> Tensor:
        return states.reshape(-1, self.head_count, self.head_size).transpose(0, 1)

    def _skew(self, scores: Tensor, length: int) -> Tensor:
        """Convert (head, token, distance) to (head, token, other token): each row starts one column further left."""
        flat = scores.reshape(self.head_count, -1)[:, length - 1 : -1]
        return flat.reshape(self.head_count, length, -1)[:, :, :length]
