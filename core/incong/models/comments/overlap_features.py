"""Term overlap and topic similarity between a comment and its post. Each post is analysed once and cached."""

import threading
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from incong.features.term_statistics import WordStatistics, l2_normalize
from incong.features.tokens import PUNCTUATION, STOP, SUBWORD, TERM_BITS, Tokens, lengths_to_offsets
from incong.items import Post

OVERLAP_FEATURE_COUNT = 21
_MAX_CACHE_BYTES = 30_000_000


@dataclass
class TermBags:
    """The distinct terms of several texts, sorted by text and then by term id."""

    text_indices: np.ndarray
    terms: np.ndarray
    counts: np.ndarray
    is_subword: np.ndarray
    offsets: np.ndarray

    @classmethod
    def from_tokens(cls, tokens: Tokens, texts_per_bag: int = 1) -> TermBags:
        """Merge each run of `texts_per_bag` texts of `tokens` into one bag, without stop words or punctuation."""
        content = tokens.exclude_flags(PUNCTUATION | STOP)
        text_indices = content.text_indices // texts_per_bag
        keys, firsts, counts = np.unique(
            text_indices << TERM_BITS | content.terms, return_index=True, return_counts=True
        )
        offsets = lengths_to_offsets(np.bincount(keys >> TERM_BITS, minlength=len(tokens) // texts_per_bag))
        return cls(text_indices[firsts], content.terms[firsts], counts, content.has_flags(SUBWORD)[firsts], offsets)

    def sum_vectors(self, statistics: WordStatistics, weights: np.ndarray) -> np.ndarray:
        """Return, for each bag, the sum of its terms' vectors in `statistics`, multiplied by `weights`."""
        vectors = statistics.vectors
        arrays = (weights.astype(np.float32), np.minimum(self.terms, len(vectors) - 1), self.offsets)
        return csr_array(arrays, (len(self.offsets) - 1, len(vectors))) @ vectors


@dataclass
class _PostAnalysis:
    terms: np.ndarray
    """Sorted, with a final sentinel that matches no term."""
    term_values: np.ndarray
    """For each term: its weight in the post's unit TF-IDF vector, and whether the title has it."""
    vectors: np.ndarray
    """The vectors of the whole post and of its title."""


class OverlapFeatureExtractor:
    def __init__(self, statistics: WordStatistics) -> None:
        self.statistics = statistics
        self._cache: dict[Post, _PostAnalysis] = {}
        self._cache_bytes = 0
        self._lock = threading.Lock()

    def extract_features(self, posts: Sequence[Post], comments: Sequence[str]) -> np.ndarray:
        """Return `OVERLAP_FEATURE_COUNT` features for each of `comments` and the corresponding item of `posts`."""
        distinct_posts: dict[Post, int] = {}
        post_indices = np.array([distinct_posts.setdefault(post, len(distinct_posts)) for post in posts])
        analyses, statistics = self._get_analyses(list(distinct_posts)), self.statistics
        bags = TermBags.from_tokens(statistics.lexicon.encode(comments))
        keys = np.concatenate([post.terms + (index << (TERM_BITS + 1)) for index, post in enumerate(analyses)])
        query_keys = bags.terms + (post_indices[bags.text_indices] << (TERM_BITS + 1))
        positions = np.searchsorted(keys, query_keys)
        term_values = np.concatenate([post.term_values for post in analyses])[positions]
        post_weights, in_title = term_values.T * (keys[positions] == query_keys)

        def sum_by_comment(values: np.ndarray) -> np.ndarray:
            return np.bincount(bags.text_indices, values, len(comments))

        def maximize_by_comment(values: np.ndarray) -> np.ndarray:
            maxima = np.zeros(len(comments))
            np.maximum.at(maxima, bags.text_indices, values)
            return maxima

        columns = []
        for term_mask in (~bags.is_subword, bags.is_subword):
            idf = statistics.get_idf(bags.terms) * term_mask
            shared_idf, squared_norms = idf * (post_weights > 0), sum_by_comment(idf**2)
            columns += [
                np.sqrt(sum_by_comment(idf * post_weights) / np.sqrt(squared_norms + 0.1)),
                sum_by_comment(shared_idf**2) / (squared_norms + 0.1),
                np.log1p(sum_by_comment(shared_idf**2) * 4) / 2,
                maximize_by_comment(shared_idf),
                np.log1p(sum_by_comment(idf * in_title) * 4) / 2,
                np.log1p(squared_norms) / 2,
            ]
        post_vectors, title_vectors = np.stack([post.vectors for post in analyses], 1)[:, post_indices]
        comment_vectors = bags.sum_vectors(statistics, np.ones(len(bags.terms)))
        post_directions, comment_directions = l2_normalize(post_vectors), l2_normalize(comment_vectors)
        term_directions = statistics.unit_vectors.take(bags.terms, 0, mode="clip")
        term_cosines = np.einsum("td,td->t", term_directions, post_directions[bags.text_indices])
        weighted_cosines = term_cosines * statistics.get_idf(bags.terms)
        columns += [
            np.einsum("cd,cd->c", comment_directions, post_directions),
            np.einsum("cd,cd->c", comment_directions, l2_normalize(title_vectors)),
            maximize_by_comment(term_cosines * ~bags.is_subword),
            maximize_by_comment(weighted_cosines),
            np.arcsinh(sum_by_comment(weighted_cosines)) / 2,
            np.log1p(np.linalg.norm(comment_vectors, axis=1)) / 2,
            np.log1p(np.linalg.norm(post_vectors, axis=1)) / 4,
            np.log([len(post.terms) for post in analyses])[post_indices] / 5,
            title_vectors.any(1),
        ]
        return np.stack(columns, 1)

    def _get_analyses(self, posts: list[Post]) -> list[_PostAnalysis]:
        with self._lock:
            if self._cache_bytes > _MAX_CACHE_BYTES:
                self._cache, self._cache_bytes = {}, 0
            if new_posts := [post for post in posts if post not in self._cache]:
                self._cache.update(zip(new_posts, self._analyse_posts(new_posts), strict=True))
                self._cache_bytes += sum(1000 + 8 * (len(title) + len(body)) for title, body in new_posts)
            return [self._cache[post] for post in posts]

    def _analyse_posts(self, posts: list[Post]) -> list[_PostAnalysis]:
        tokens = self.statistics.lexicon.encode([text for post in posts for text in post])
        bags = TermBags.from_tokens(tokens, texts_per_bag=2)
        titles = TermBags.from_tokens(tokens.take(np.arange(0, len(tokens), 2)))
        in_title = np.isin(bags.text_indices << TERM_BITS | bags.terms, titles.text_indices << TERM_BITS | titles.terms)
        frequencies = 1 + np.log(bags.counts + in_title)
        weights = frequencies * (self.statistics.get_idf(bags.terms) + 0.01)
        # Words and sub-words are normalised separately.
        groups = 2 * bags.text_indices + bags.is_subword
        values = np.stack([weights / np.sqrt(np.bincount(groups, weights**2))[groups], in_title], 1).astype(np.float32)
        vectors = np.stack([bags.sum_vectors(self.statistics, factors) for factors in (frequencies, in_title)], 1)
        sentinel_values = np.zeros((1, 2), np.float32)
        return [
            _PostAnalysis(
                np.append(bags.terms[start:stop], 1 << TERM_BITS),
                np.concatenate([values[start:stop], sentinel_values]),
                post_vectors,
            )
            for start, stop, post_vectors in zip(bags.offsets, bags.offsets[1:], vectors, strict=False)
        ]
