"""Encodes posts and their comments under three similarity measures, and extracts each comment's graph features."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from incong.features.sentence_encoder import load_sentence_encoder
from incong.features.term_statistics import WordStatistics, l2_normalize
from incong.features.tokens import TERM_BITS
from incong.items import Post
from incong.models.comments.comment_distribution import CommentDistribution
from incong.models.comments.overlap_features import TermBags
from incong.models.comments.thread_graph import SIMILARITY_FEATURE_COUNT, Similarities, aggregate_neighbours

CONTEXT_FEATURE_COUNT = 4
"""The first columns: sizes and register, which mean the same in every language."""
ENCODER_FEATURE_COUNT = 5 + SIMILARITY_FEATURE_COUNT
"""The next columns: the sentence encoder's similarities, which also compare texts in different languages."""
THREAD_FEATURE_COUNT = CONTEXT_FEATURE_COUNT + ENCODER_FEATURE_COUNT + 2 * SIMILARITY_FEATURE_COUNT + 3
_MIN_TOKEN_RATE = 0.0005
_THREAD_MIXTURE_WEIGHT = 0.2
_MAX_ALIGNED_POST_TOKENS = 300


@dataclass
class Thread:
    """Normalised texts: a post, the comments to score, and the sampled comments that they are compared with."""

    post: Post
    queries: list[str]
    nodes: list[str]


class ThreadFeatureExtractor:
    """Encodes each distinct text of a batch of threads once."""

    def __init__(
        self, threads: Sequence[Thread], statistics: WordStatistics, distribution: CommentDistribution
    ) -> None:
        """Encode the texts of `threads` with the sentence encoder and with the term vectors in `statistics`."""
        texts = [*dict.fromkeys(text for thread in threads for text in (*thread.post, *thread.queries, *thread.nodes))]
        self._text_indices = {text: index for index, text in enumerate(texts)}
        self._encoder = load_sentence_encoder()
        self._token_ids = [self._encoder.tokenizer.tokenize_text(text) for text in texts]
        sums = self._encoder.sum_token_vectors(self._token_ids).astype(np.float64)
        self._norms, self._sentence_vectors = np.linalg.norm(sums, axis=1), l2_normalize(sums)
        self._distribution = distribution

        bags = TermBags.from_tokens(statistics.lexicon.encode(texts))
        self._topic_vectors = l2_normalize(bags.sum_vectors(statistics, np.ones(len(bags.terms))))
        weights = statistics.get_idf(bags.terms).astype(np.float64) ** 1.5 * np.where(bags.is_subword, 0.5, 1)
        weights /= np.sqrt(np.bincount(bags.text_indices, weights**2) + 1e-9)[bags.text_indices]
        self._term_weights = csr_array((weights, bags.terms, bags.offsets), (len(texts), 1 << TERM_BITS))

    def extract_features(self, thread: Thread) -> np.ndarray:
        """Return `THREAD_FEATURE_COUNT` features for each query of `thread`."""
        post, queries, nodes = (
            np.array([self._text_indices[text] for text in texts], int)
            for texts in (thread.post, thread.queries, thread.nodes)
        )
        query_vectors, node_vectors = self._center_comments(queries), self._center_comments(nodes)
        post_vectors, topics = self._sentence_vectors[post], self._topic_vectors
        post_vector, whitening = l2_normalize(post_vectors.sum(0)), self._distribution.whitening
        edges, blocks = aggregate_neighbours(
            [
                Similarities.from_vectors(query_vectors @ whitening, node_vectors @ whitening, post_vector @ whitening),
                Similarities.from_vectors(topics[queries], topics[nodes], topics[post].sum(0)),
                self._compute_lexical_similarities(queries, nodes, post),
            ]
        )
        register = l2_normalize(self._distribution.mean)
        columns = [
            edges.sum(1) ** 3,
            np.log1p(self._norms[queries]) - 2,
            np.full(len(queries), np.log1p(self._norms[post].sum()) / 2 - 1),
            2 * self._sentence_vectors[queries] @ register,
            *(2 * post_vectors @ query_vectors.T),
            *self._align_tokens(queries, post),
        ]
        return np.column_stack([*columns, *blocks, *self._compute_likelihood_ratios(queries, nodes, edges)])

    def _center_comments(self, indices: np.ndarray) -> np.ndarray:
        return l2_normalize(self._sentence_vectors[indices] - self._distribution.mean) * (
            self._norms[indices, None] > 0
        )

    def _compute_lexical_similarities(self, queries: np.ndarray, nodes: np.ndarray, post: np.ndarray) -> Similarities:
        rows = self._term_weights[np.concatenate([post, nodes, queries])]
        terms, columns = np.unique(rows.indices, return_inverse=True)
        rows = csr_array((rows.data, columns, rows.indptr), (rows.shape[0], len(terms)))
        node_end = len(post) + len(nodes)
        cosines = (rows @ rows[:node_end].T).toarray()
        post_cosines, node_cosines = cosines[:, : len(post)].max(1), cosines[:, len(post) :]
        return Similarities(
            node_cosines[node_end:],
            node_cosines[len(post) : node_end],
            post_cosines[node_end:],
            post_cosines[len(post) : node_end],
        )

    def _compute_likelihood_ratios(self, queries: np.ndarray, nodes: np.ndarray, edges: np.ndarray) -> list[np.ndarray]:
        """Compare the rate of each query token among the neighbours with its rate in comments in general."""
        if not len(nodes):
            return [np.zeros(len(queries))] * 3
        token_ids = [self._token_ids[index] for index in (*queries, *nodes)]
        distinct_ids, columns = np.unique(np.concatenate(token_ids), return_inverse=True)
        lengths = np.array([len(ids) for ids in token_ids])
        rows = np.repeat(np.arange(len(token_ids)), lengths)
        is_query = rows < len(queries)
        node_has_token = np.zeros((len(distinct_ids), len(nodes)), bool)
        node_has_token[columns[~is_query], rows[~is_query] - len(queries)] = True
        rows, columns = rows[is_query], columns[is_query]
        neighbour_weights = edges[rows] * node_has_token[columns]
        general_rates = self._distribution.token_rates[distinct_ids][columns] + _MIN_TOKEN_RATE
        token_weights = np.linalg.norm(self._encoder.get_token_vectors(distinct_ids), axis=1).clip(max=1.5)[columns]
        rates = neighbour_weights.sum(1)
        # One neighbour may share a token by chance, so the second estimate discounts the heaviest neighbour.
        discounted_rates = rates - 0.7 * neighbour_weights.max(1)
        baseline = 1 - _THREAD_MIXTURE_WEIGHT * edges.sum(1)[rows]
        gains = [
            token_weights * np.log(baseline + _THREAD_MIXTURE_WEIGHT * estimate / general_rates)
            for estimate in (rates, discounted_rates)
        ]
        divisors = np.sqrt(lengths[: len(queries)] + 3)
        sums = [np.bincount(rows, gain, len(queries)) / divisors for gain in (*gains, (gains[1] - 1).clip(0))]
        return [np.arcsinh(values) for values in sums]

    def _align_tokens(self, queries: np.ndarray, post: np.ndarray) -> list[np.ndarray]:
        """Match each comment token to its nearest post token, since a sum of vectors dilutes one related word."""
        post_vectors = self._encoder.get_token_vectors(np.union1d(*(self._token_ids[index] for index in post)))
        post_norms = np.linalg.norm(post_vectors, axis=1)
        heaviest = np.argsort(-post_norms, kind="stable")[:_MAX_ALIGNED_POST_TOKENS]
        token_ids = [self._token_ids[index] for index in queries]
        distinct_ids, positions = np.unique(np.concatenate(token_ids), return_inverse=True)
        vectors = self._encoder.get_token_vectors(distinct_ids).astype(np.float64)
        cosines = (l2_normalize(vectors) @ l2_normalize(post_vectors[heaviest]).T).max(1, initial=0)[positions]
        weights = np.linalg.norm(vectors, axis=1)[positions]
        query_indices = np.repeat(np.arange(len(queries)), [len(ids) for ids in token_ids])
        total_weights = np.bincount(query_indices, weights**2, len(queries)) + 1
        matched_weights = [
            np.bincount(query_indices, weights**2 * (cosines - minimum).clip(0, 0.4), len(queries))
            for minimum in (0.2, 0.45)
        ]
        return [5 * matched_weights[0] / total_weights, *(np.log1p(weight) / 2 for weight in matched_weights)]
