"""The edge list of a batch of articles. Each article's nodes are its headline, then its paragraphs."""

from collections.abc import Sequence

import numpy as np

from incong.errors import create_unknown_name_error

MAX_EDGE_DISTANCE = 200
"""Paragraphs further apart than this are not connected, which keeps a long article's edge count linear."""
_MAX_DISTANCE_BY_STRUCTURE = {"headline": 0, "neighbour": 1, "all": MAX_EDGE_DISTANCE}
STRUCTURES = tuple(_MAX_DISTANCE_BY_STRUCTURE)


def build_edges(paragraph_counts: Sequence[int] | np.ndarray, structure: str = "headline") -> np.ndarray:
    """Return each undirected edge of articles with `paragraph_counts` as a column, with the lower node index first.

    The headline edges come first, one for each paragraph in order. The `structure` "neighbour" adds an edge between
    consecutive paragraphs, and "all" adds one between every pair.

    >>> build_edges([2, 1], "neighbour").tolist()
    [[0, 0, 3, 1], [1, 2, 4, 2]]
    """
    if structure not in STRUCTURES:
        raise create_unknown_name_error("graph structure", structure, STRUCTURES)
    counts = np.asarray(paragraph_counts, dtype=np.int64)
    end_offsets = np.cumsum(counts + 1)
    article_indices = np.repeat(np.arange(len(counts)), counts)
    paragraph_nodes = np.arange(len(article_indices)) + article_indices + 1
    edges = [np.stack([(end_offsets - counts - 1)[article_indices], paragraph_nodes])]
    successor_counts = end_offsets[article_indices] - paragraph_nodes - 1
    for distance in range(1, min(_MAX_DISTANCE_BY_STRUCTURE[structure], int(successor_counts.max(initial=0))) + 1):
        sources = paragraph_nodes[successor_counts >= distance]
        edges.append(np.stack([sources, sources + distance]))
    return np.concatenate(edges, axis=1)
