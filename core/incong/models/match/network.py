"""The network, defined once for two array libraries: torch for training, and numpy for scoring.

Every matrix product is computed per graph, in shapes that depend only on that graph, so that a score is bit-identical
in any batch.
"""

from collections.abc import Mapping
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from incong.graph.builder import COSINE_FEATURE_COUNT, NODE_FEATURE_COUNT, OVERLAP_FEATURE_COUNT
from incong.models.match.claim_features import WORD_FEATURE_COUNT

type Array = Any
"""A numpy array or a torch tensor."""

KINDS = ("off_topic_paragraph", "unrelated_headline", "unsupported_claim")
_NODE_SIZE, _EDGE_SIZE, _WORD_SIZE, _HIDDEN_SIZE, _MESSAGE_SIZE = 48, 20, 32, 64, 8
_LAYER_COUNT, _CLUSTER_COUNT, _HEAD_COUNT = 3, 3, 6
_MAX_RELATIVE_DISTANCE = 4
_MASKED_LOGIT = -30.0


class Inputs(NamedTuple):
    """The fields of `Graphs`, and each graph's headline `words`. A word's last feature is 1; padding is all 0."""

    nodes: Array
    overlaps: Array
    totals: Array
    cosines: Array
    words: Array


class Logits(NamedTuple):
    kinds: Array
    """The log odds of each of `KINDS` against a congruent article."""
    paragraphs: Array
    words: Array


def initialize_weights(plugin_feature_count: int, seed: int) -> dict[str, np.ndarray]:
    """Return random weights from `seed`, for nodes with `plugin_feature_count` extra features. The keys are stored."""
    aggregate_size = _NODE_SIZE + _CLUSTER_COUNT * _EDGE_SIZE + _HEAD_COUNT * (_MESSAGE_SIZE + 1)
    shapes = {
        "word": (WORD_FEATURE_COUNT + 1, _HIDDEN_SIZE),
        "word_narrow": (_HIDDEN_SIZE, _WORD_SIZE),
        "word_beside": (3 * _WORD_SIZE, _HIDDEN_SIZE),
        "word_whole": (2 * _WORD_SIZE, _HIDDEN_SIZE),
        "word_out": (_HIDDEN_SIZE, _WORD_SIZE),
        "doubt": (_WORD_SIZE, 1),
        "edge": (4 * OVERLAP_FEATURE_COUNT + COSINE_FEATURE_COUNT, _EDGE_SIZE),
        "gate": (_EDGE_SIZE, _HEAD_COUNT),
        "node": (NODE_FEATURE_COUNT + plugin_feature_count + 2 * _EDGE_SIZE, _NODE_SIZE),
        "headline": (2 * _WORD_SIZE, _NODE_SIZE),
        "paragraph": (_NODE_SIZE, 1),
        "fusion": (3 * _NODE_SIZE + 2 * _WORD_SIZE + 2, _HIDDEN_SIZE),
        "kinds": (_HIDDEN_SIZE, 2),
    }
    for layer in range(_LAYER_COUNT):
        shapes[f"send{layer}"] = (_NODE_SIZE, _CLUSTER_COUNT + _HEAD_COUNT * (_MESSAGE_SIZE + 1))
        shapes[f"local{layer}"] = (aggregate_size, _HIDDEN_SIZE)
        shapes[f"global{layer}"] = (2 * _NODE_SIZE, _HIDDEN_SIZE)
        shapes[f"update{layer}"] = (_HIDDEN_SIZE, _NODE_SIZE)
    rng = np.random.default_rng(seed)
    weights: dict[str, np.ndarray] = {"distance": rng.normal(0, 0.3, (2 * _MAX_RELATIVE_DISTANCE + 3, _EDGE_SIZE))}
    for name, (input_size, output_size) in shapes.items():
        scale = 0.2 if name.startswith(("update", "kinds", "doubt", "paragraph")) else 1
        weights[name] = rng.normal(0, scale / input_size**0.5, (input_size, output_size))
        weights[f"{name}_bias"] = np.zeros(output_size)
    return {name: values.astype(np.float32) for name, values in weights.items()}


@cache
def _get_distance_ids(node_count: int) -> np.ndarray:
    """Return each edge's row of the `distance` embedding: its clipped paragraph offset, or its headline direction."""
    limit, indices = _MAX_RELATIVE_DISTANCE, np.arange(node_count)
    ids = np.subtract.outer(indices, indices).clip(-limit, limit) + limit
    ids[0, 1:], ids[1:, 0] = 2 * limit + 1, 2 * limit + 2
    return ids


def _apply_relu_in_place(values: np.ndarray) -> np.ndarray:
    return np.maximum(values, 0, out=values)


class Network:
    """Applies `weights` with the array library `xp`, numpy or torch. Edge axes are graph, source and target."""

    def __init__(self, weights: Mapping[str, Array], xp: Any = np) -> None:
        self._weights, self._xp = weights, xp
        self._apply_relu = _apply_relu_in_place if xp is np else xp.relu
        self._edge_biases: dict[int, Array] = {}

    def __call__(self, inputs: Inputs) -> Logits:
        xp = self._xp
        word_logits, headline = self._encode_words(inputs.words)
        edges = self._encode_edges(inputs)
        graph_count, node_count = edges.shape[:2]
        nodes = self._apply_relu(self._apply_linear("node", inputs.nodes, xp.amax(edges[:, 1:], 1), edges[:, 0]))
        nodes = self._concatenate(nodes[:, :1] + self._apply_linear("headline", headline), nodes[:, 1:], axis=1)
        attention = self._apply_linear("gate", edges.reshape(graph_count, node_count**2, -1)).clip(-12, 6)
        attention = xp.exp(attention.swapaxes(1, 2).reshape(graph_count, _HEAD_COUNT, -1))
        attention = attention.reshape(graph_count, _HEAD_COUNT, node_count, node_count)
        for layer in range(_LAYER_COUNT):
            nodes = nodes + self._pass_messages(layer, nodes, edges, attention)

        body = nodes[:, 1:]
        paragraph_logits = self._apply_linear("paragraph", body)
        pooled_logit = self._compute_logsumexp(paragraph_logits) - float(np.log(node_count))
        mean_probability = self._apply_sigmoid(paragraph_logits).mean(1)[:, None]
        pooled_nodes = (nodes[:, :1], body.mean(1)[:, None], xp.amax(body, 1)[:, None])
        fused = self._apply_linear("fusion", *pooled_nodes, headline, pooled_logit / 4, mean_probability)
        kinds = self._apply_linear("kinds", self._apply_relu(fused))
        kinds = self._concatenate(kinds[..., :1] + pooled_logit, kinds[..., 1:], self._compute_logsumexp(word_logits))
        return Logits(kinds[:, 0], paragraph_logits[..., 0], word_logits[..., 0])

    def _encode_words(self, features: Array) -> tuple[Array, Array]:
        """Return each word's logit of being unsupported, and the pooled headline."""
        linear, relu, mask = self._apply_linear, self._apply_relu, features[..., -1:]
        words = relu(linear("word_narrow", relu(linear("word", features)))) * mask
        context = linear("word_beside", words, self._xp.roll(words, 1, 1), self._xp.roll(words, -1, 1))
        hidden = relu(context + linear("word_whole", self._pool_words(words, mask)))
        words = relu(words + linear("word_out", hidden)) * mask
        return (linear("doubt", words) - 3) * mask + (1 - mask) * _MASKED_LOGIT, self._pool_words(words, mask)

    def _pool_words(self, words: Array, mask: Array) -> Array:
        return self._concatenate(words.sum(1) / (mask.sum(1) + 1), self._xp.amax(words, 1))[:, None]

    def _encode_edges(self, inputs: Inputs) -> Array:
        graph_count, node_count = inputs.nodes.shape[:2]
        target_coverage = inputs.overlaps / (inputs.totals[:, None] + 0.2)
        source_coverage = target_coverage.swapaxes(1, 2)
        features = self._concatenate(
            inputs.overlaps, target_coverage, source_coverage, target_coverage * source_coverage, inputs.cosines
        )
        edges = features.reshape(graph_count, node_count**2, -1) @ self._weights["edge"]
        edges = edges.reshape(graph_count, node_count, node_count, -1)
        if node_count not in self._edge_biases:
            self_loop_mask = self._xp.eye(node_count, dtype=edges.dtype, device=edges.device)[..., None] * _MASKED_LOGIT
            distances = self._weights["distance"][_get_distance_ids(node_count)]
            self._edge_biases[node_count] = distances + self._weights["edge_bias"] + self_loop_mask
        edges += self._edge_biases[node_count]
        return self._apply_relu(edges)

    def _pass_messages(self, layer: int, nodes: Array, edges: Array, attention: Array) -> Array:
        """Return the residual update of `nodes` in `layer`."""
        graph_count, node_count = nodes.shape[:2]
        projections = self._apply_linear(f"send{layer}", nodes)
        gates = self._apply_sigmoid(projections[..., : _CLUSTER_COUNT + _HEAD_COUNT])
        # Nodes form soft clusters, such as on-topic and off-topic, and each node gets its mean edge to each cluster.
        memberships = gates[..., :_CLUSTER_COUNT] / (gates[..., :_CLUSTER_COUNT].sum(1)[:, None] + 0.5)
        cluster_edges = memberships.swapaxes(1, 2) @ edges.reshape(graph_count, node_count, -1)
        cluster_edges = cluster_edges.reshape(graph_count, _CLUSTER_COUNT, node_count, -1)
        source_gates = gates[..., _CLUSTER_COUNT:, None]
        values = projections[..., _CLUSTER_COUNT + _HEAD_COUNT :].reshape(graph_count, node_count, _HEAD_COUNT, -1)
        messages = attention.swapaxes(2, 3) @ self._concatenate(values * source_gates, source_gates).swapaxes(1, 2)
        degrees = messages[..., -1:] + 1
        messages = self._concatenate(messages[..., :-1] / degrees, self._xp.log(degrees))
        aggregates = (array.swapaxes(1, 2).reshape(graph_count, node_count, -1) for array in (cluster_edges, messages))
        hidden = self._apply_linear(f"local{layer}", nodes, *aggregates)
        hidden += self._apply_linear(f"global{layer}", nodes[:, :1], nodes.mean(1)[:, None])
        return self._apply_linear(f"update{layer}", self._apply_relu(hidden))

    def _apply_linear(self, name: str, *inputs: Array) -> Array:
        outputs = (self._concatenate(*inputs) if inputs[1:] else inputs[0]) @ self._weights[name]
        outputs += self._weights[f"{name}_bias"]
        return outputs

    def _concatenate(self, *arrays: Array, axis: int = -1) -> Array:
        return self._xp.concatenate(arrays, axis=axis)

    def _apply_sigmoid(self, values: Array) -> Array:
        return 0.5 + 0.5 * self._xp.tanh(0.5 * values)

    def _compute_logsumexp(self, values: Array) -> Array:
        maximum = self._xp.amax(values, 1)[:, None]
        return maximum + self._xp.log(self._xp.exp(values - maximum).sum(1)[:, None])
