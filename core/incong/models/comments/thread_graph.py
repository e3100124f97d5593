"""Features of a comment in the similarity graph whose nodes are its post and the comments of its thread."""

from dataclasses import dataclass

import numpy as np

from incong.features.term_statistics import l2_normalize

SIMILARITY_FEATURE_COUNT = 7
"""Features for each similarity measure."""
_PRIOR_WEIGHT = 2.0
"""Shrinks each mean over the neighbours towards zero, so that the post decides in a small thread."""
_DUPLICATE_RANGE = (0.55, 0.8)
"""Between these cosines, an edge fades out: a comment's near-duplicates are no evidence for it."""
_CLUSTER_RANGE = (0.4, 0.7)
"""Between these cosines, nodes start to share one unit of weight, so that a flood counts as one comment."""


@dataclass
class Similarities:
    """Cosines under one measure, for the scored comments (queries) and the sampled comments (nodes)."""

    query_node: np.ndarray
    node_node: np.ndarray
    query_post: np.ndarray
    node_post: np.ndarray

    @classmethod
    def from_vectors(cls, queries: np.ndarray, nodes: np.ndarray, post: np.ndarray) -> Similarities:
        """Compute the cosines of the rows of `queries` and `nodes` with `nodes` and `post`."""
        queries, nodes, post = (l2_normalize(vectors.astype(np.float64)) for vectors in (queries, nodes, post))
        return cls(queries @ nodes.T, nodes @ nodes.T, queries @ post, nodes @ post)


def _ramp(values: np.ndarray, bounds: tuple[float, float]) -> np.ndarray:
    return ((values - bounds[0]) / (bounds[1] - bounds[0])).clip(0, 1)


def aggregate_neighbours(measures: list[Similarities]) -> tuple[np.ndarray, list[np.ndarray]]:
    """Return the edge weights from queries to nodes, and `SIMILARITY_FEATURE_COUNT` columns for each of `measures`.

    A query's weights sum to less than 1, and approach 1 in a large thread.
    The first measure is the sentence encoder's and the last is lexical; these two identify near-duplicates.
    """
    semantic, lexical = measures[0], measures[-1]
    query_node = np.maximum(semantic.query_node, lexical.query_node)
    node_node = np.maximum(semantic.node_node, lexical.node_node)
    node_weights = 1 / np.maximum(1, _ramp(node_node, _CLUSTER_RANGE).sum(1))
    edges = (1 - _ramp(query_node, _DUPLICATE_RANGE)) * node_weights
    edges /= (edges.sum(1) + _PRIOR_WEIGHT)[:, None]
    node_edges = (1 - _ramp(node_node, _DUPLICATE_RANGE)) * node_weights
    node_edges /= (node_edges.sum(1) + _PRIOR_WEIGHT)[:, None]
    # A neighbour that matches the post is better evidence than one that does not.
    post_trust = _ramp(np.maximum(semantic.node_post, 2 * lexical.node_post), (0.02, 0.25))

    blocks = []
    for measure in measures:
        messages = edges * measure.query_node
        support, node_support = messages.sum(1), (node_edges * measure.node_node).sum(1)
        cohesion = edges @ node_support
        columns = [
            2 * measure.query_post,
            3 * edges @ measure.node_post,
            np.arcsinh(20 * support) / 2,
            np.arcsinh(30 * messages @ post_trust) / 2,
            4 * np.sqrt((edges * measure.query_node.clip(0) ** 2).sum(1) + 1e-4),
            np.arcsinh(20 * cohesion) / 2,
            np.arcsinh(3 * (messages @ node_support.clip(0)) / (cohesion.clip(0) + 0.01) ** 1.5) / 2,
        ]
        blocks.append(np.stack(columns, 1))
    return edges, blocks
