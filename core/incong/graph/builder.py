"""Node and edge features of article graphs. An edge holds the weighted term overlap of two texts.

The column order of the features is part of the model format.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csc_array

from incong.features.term_statistics import (
    ADVERT,
    BOILERPLATE,
    EARLIER_RATE,
    IDF,
    LEAD_RATE,
    NAME_RATE,
    REPEAT_RATE,
    WordStatistics,
    l2_normalize,
)
from incong.features.tokens import (
    NAME,
    PUNCTUATION,
    STOP,
    SUBWORD,
    TERM_BITS,
    Tokens,
    concatenate_ranges,
    find_run_starts,
    lengths_to_offsets,
)

MAX_SECTION_PARAGRAPHS = 44
"""The edge count is quadratic, so a longer story is split into sections, each with its own graph."""
LEAD_PARAGRAPH_COUNT = 4
"""Every section repeats this many opening paragraphs, which establish the topic."""
OVERLAP_FEATURE_COUNT, COSINE_FEATURE_COUNT, NODE_FEATURE_COUNT = 8, 2, 55
_NODE_BITS = 6
_TERM_MASK = (1 << TERM_BITS) - 1
_BIGRAM_HASH_MULTIPLIER = 40503
_MIN_STOPWORD_IDF = 0.025


@dataclass
class Graphs:
    """The features of graphs with equal node counts. Node 0 is the headline."""

    nodes: np.ndarray
    overlaps: np.ndarray
    """For each pair of nodes, the square root of the weight of their shared terms, under several weightings."""
    totals: np.ndarray
    """The square root of each node's total term weight, under the same weightings."""
    cosines: np.ndarray


def split_sections(paragraph_count: int) -> list[np.ndarray]:
    """Return the node indices of each section of a story with `paragraph_count` paragraphs."""
    if paragraph_count <= MAX_SECTION_PARAGRAPHS:
        return [np.arange(paragraph_count + 1)]
    remaining_nodes = np.arange(LEAD_PARAGRAPH_COUNT + 1, paragraph_count + 1)
    section_count = -(-len(remaining_nodes) // (MAX_SECTION_PARAGRAPHS - LEAD_PARAGRAPH_COUNT))
    shared_nodes = np.arange(LEAD_PARAGRAPH_COUNT + 1)
    return [np.concatenate([shared_nodes, nodes]) for nodes in np.array_split(remaining_nodes, section_count)]


def build_graphs(tokens: Tokens, shapes: list[tuple[int, int]], statistics: WordStatistics) -> Iterator[Graphs]:
    """Yield `Graphs` for each (graph count, node count) in `shapes`. `tokens` has one text for each node, in order."""
    graph_counts, node_counts = np.array(shapes).T
    node_counts = np.repeat(node_counts, graph_counts)
    graph_indices = np.repeat(np.arange(len(node_counts)), node_counts)
    local_indices = np.arange(len(graph_indices)) - lengths_to_offsets(node_counts)[graph_indices]
    node_keys = (graph_indices << (TERM_BITS + _NODE_BITS)) | local_indices

    def build_index(text_indices: np.ndarray, term_ids: np.ndarray) -> _TermNodeIndex:
        return _TermNodeIndex(node_keys[text_indices] | term_ids << _NODE_BITS, node_counts)

    words, subwords = tokens.exclude_flags(PUNCTUATION | SUBWORD), tokens.where(tokens.has_flags(SUBWORD))
    words = words.where(~(words.has_flags(STOP) & (statistics.get_idf(words.terms) < _MIN_STOPWORD_IDF)))
    content = tokens.content
    is_bigram = content.text_indices[1:] == content.text_indices[:-1]
    bigram_ids = (content.terms[:-1] * _BIGRAM_HASH_MULTIPLIER + content.terms[1:]) & _TERM_MASK
    word_index, subword_index = (
        build_index(words.text_indices, words.terms),
        build_index(subwords.text_indices, subwords.terms),
    )
    bigram_index = build_index(content.text_indices[1:][is_bigram], bigram_ids[is_bigram])

    properties = statistics.get_properties(word_index.term_ids).T
    idf, subword_idf = properties[IDF], statistics.get_idf(subword_index.term_ids)
    exclusive_idf = idf / np.maximum(word_index.posting_counts - 1, 1).astype(np.float32)
    weighted_sums = (
        word_index.sum_overlaps(idf, 3 * idf**2, 6 * idf**4, 3 * idf * properties[REPEAT_RATE] ** 2, exclusive_idf),
        subword_index.sum_overlaps(subword_idf, 3 * subword_idf**2),
        bigram_index.sum_overlaps(np.full(len(bigram_index.term_ids), 0.5, np.float32)),
    )
    overlaps, totals = (np.sqrt(np.concatenate(arrays, 1)) for arrays in zip(*weighted_sums, strict=True))
    embeddings = statistics.embed_texts(tokens)
    nodes = _compute_node_features(
        tokens, word_index, properties, local_indices, node_counts[graph_indices], embeddings
    )
    embeddings = l2_normalize(embeddings)

    node_offset = edge_offset = 0
    for graph_count, node_count in shapes:
        shape = (graph_count, node_count, -1)
        rows = slice(node_offset, node_offset := node_offset + graph_count * node_count)
        edge_rows = slice(edge_offset, edge_offset := edge_offset + graph_count * node_count**2)
        upper_triangle = overlaps[edge_rows].reshape(graph_count, node_count, node_count, -1)
        vectors = embeddings[rows].reshape(shape)
        # Centring removes the story's common topic, which exposes the differences within it.
        centered = vectors - vectors.mean(1, keepdims=True)
        cosines = np.stack([matrix @ matrix.swapaxes(1, 2) for matrix in (vectors, centered)], -1)
        symmetric = upper_triangle + upper_triangle.swapaxes(1, 2)
        yield Graphs(nodes[rows].reshape(shape), symmetric, totals[rows].reshape(shape), cosines)


class _TermNodeIndex:
    """An inverted index with one posting list for each (graph, term), and one posting for each node with that term.

    `keys` packs the graph, term and node of each token, and `node_counts` has the size of each graph.
    """

    def __init__(self, keys: np.ndarray, node_counts: np.ndarray) -> None:
        keys.sort()
        postings = keys[find_run_starts(keys)]
        list_keys = postings >> _NODE_BITS
        self.is_list_start = find_run_starts(list_keys)
        self.list_offsets = np.append(np.flatnonzero(self.is_list_start), len(postings))
        self.posting_counts = np.diff(self.list_offsets)
        self.term_ids = list_keys[self.list_offsets[:-1]] & _TERM_MASK
        self._node_counts, self._graph_indices = node_counts, list_keys >> TERM_BITS
        self._local_indices = postings & (1 << _NODE_BITS) - 1
        self.node_indices = lengths_to_offsets(node_counts)[self._graph_indices] + self._local_indices
        self.successor_counts = np.repeat(self.list_offsets[1:] - 1, self.posting_counts) - np.arange(len(postings))

    def sum_overlaps(self, *term_weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the weight that each node shares with each later node, and each node's total weight."""
        weights, edge_offsets = np.stack(term_weights, 1), lengths_to_offsets(self._node_counts**2)
        sources = np.flatnonzero(self.successor_counts)
        graphs, successor_counts = self._graph_indices[sources], self.successor_counts[sources]
        row_offsets = edge_offsets[graphs] + self._local_indices[sources] * self._node_counts[graphs]
        targets = concatenate_ranges(sources + 1, successor_counts)
        edge_indices = np.repeat(row_offsets, successor_counts) + self._local_indices[targets]
        pair_offsets = lengths_to_offsets(self.posting_counts * (self.posting_counts - 1) // 2)
        return (
            _scatter_add(edge_indices, pair_offsets, edge_offsets[-1], weights),
            _scatter_add(self.node_indices, self.list_offsets, self._node_counts.sum(), weights),
        )


def _scatter_add(row_indices: np.ndarray, offsets: np.ndarray, row_count: int, values: np.ndarray) -> np.ndarray:
    """Return `row_count` sums, with `values[i]` added to the rows in `row_indices[offsets[i] : offsets[i + 1]]`."""
    return csc_array((np.ones(len(row_indices), np.float32), row_indices, offsets), (row_count, len(values))) @ values


def _compute_node_features(
    tokens: Tokens,
    index: _TermNodeIndex,
    properties: np.ndarray,
    local_indices: np.ndarray,
    graph_sizes: np.ndarray,
    embeddings: np.ndarray,
) -> np.ndarray:
    idf, node_count = properties[IDF], len(local_indices)
    # The surprisal of a term's absence from the other paragraphs, and from the earlier ones.
    surprisals = -np.log(1.02 - properties[[REPEAT_RATE, EARLIER_RATE]])
    weights = [np.ones_like(idf), idf, 4 * idf**4, *surprisals, 2 * idf * properties[NAME_RATE]]
    genre_weights = [4 * properties[LEAD_RATE], *(8 * np.maximum(properties[[BOILERPLATE, ADVERT]] - 0.5, 0))]
    values = np.stack([*weights, *genre_weights], 1).clip(0)
    # Four categories: whether an earlier node has the term, and whether a later node has it.
    categories = 2 * ~index.is_list_start + (index.successor_counts > 0)
    sums = _scatter_add(4 * index.node_indices + categories, index.list_offsets, 4 * node_count, values)
    sums = sums.reshape(node_count, 4, -1)
    totals = sums[:, 0] + sums[:, 1] + sums[:, 2] + sums[:, 3]
    name_counts = np.diff(tokens.where(tokens.has_flags(NAME)).starts) * (local_indices > 0)
    lengths = totals[:, 0] + 1
    scalar_features = [
        np.log(lengths) / 2,
        np.minimum(name_counts / lengths, 1),
        np.log1p(np.linalg.norm(embeddings, axis=1)) / 2,
        local_indices == 0,
        local_indices == 1,
        local_indices == graph_sizes - 1,
        1 / (1 + local_indices),
        local_indices / graph_sizes,
        np.log(graph_sizes) / 2,
    ]
    blocks = (
        np.log1p(sums[:, :, : len(weights)]).reshape(node_count, -1),
        (sums[:, :, 1:5] / (totals[:, None, 1:5] + 0.1)).reshape(node_count, -1),
        totals[:, len(weights) :] / lengths[:, None],
        np.log1p(totals[:, len(weights) :]) / 2,
        np.stack(scalar_features, 1),
    )
    return np.concatenate(blocks, 1, dtype=np.float32)
